// The list of experiments. Each is defined in the directory of its name.
#pragma once

#include <tuple>

#include "experiments/descriptor.hpp"
#include "ludyn/rates.hpp"
#include "ludyn/section.hpp"
#include "ludyn/survey.hpp"
#include "ludyn/sweep.hpp"
#include "report/report.hpp"

namespace ludyn::experiment {

extern const Descriptor<SimulateOptions, SimulateResult> kSimulate;
extern const Descriptor<RecurrenceOptions, RecurrenceResult> kRecurrence;
extern const Descriptor<VolumeOptions, VolumeResult> kVolume;
extern const Descriptor<ConvergeOptions, ConvergeResult> kConverge;
extern const Descriptor<RatesOptions, RatesResult> kRates;
extern const Descriptor<LyapunovOptions, LyapunovResult> kLyapunov;
extern const Descriptor<SectionOptions, SectionResult> kSection;

template <class Visit>
void for_each_descriptor(const Visit& visit) {
  std::apply([&](const auto&... descriptor) { (visit(descriptor), ...); },
             std::tie(kSimulate, kRecurrence, kVolume, kConverge, kRates, kLyapunov, kSection));
}

/// Calls visit(descriptor) for the experiment of this name.
template <class Visit>
void visit_descriptor(std::string_view name, const Visit& visit) {
  for_each_descriptor([&](const auto& descriptor) {
    if (descriptor.name == name) visit(descriptor);
  });
}

/// Whether `SweepOptions` can hold the options of this descriptor type.
template <class Descriptor>
concept Sweepable =
    std::is_constructible_v<decltype(SweepOptions::experiment), typename Descriptor::Options>;

// `sweep` runs the experiments above, and `survey` runs no trajectories, so neither has a
// descriptor.
SweepResult sweep(const Games& games, const SweepOptions& options, Context context);
SurveyResult survey(const Games& games, const Batch& batch, const Context& context);

}  // namespace ludyn::experiment

// Each experiment's report.cpp defines its overloads.
namespace ludyn::report {

Json to_json(const RunLabels& labels, const SimulateResult& result);
Json to_json(const RunLabels& labels, const RecurrenceResult& result);
Json to_json(const RunLabels& labels, const VolumeResult& result);
Json to_json(const RunLabels& labels, const ConvergeResult& result);
Json to_json(const RunLabels& labels, const RatesResult& result);
Json to_json(const RunLabels& labels, const LyapunovResult& result);
Json to_json(const RunLabels& labels, const SectionResult& result);
Json to_json(const RunLabels& labels, const SurveyResult& result);
Json to_json(const RunLabels& labels, const SweepResult& result);
/// A sweep's rows, which `to_json` omits because there may be a million.
Json encode_rows(const SweepResult& result);

std::string to_text(const RunLabels& labels, const SimulateResult& result);
std::string to_text(const RunLabels& labels, const RecurrenceResult& result);
std::string to_text(const RunLabels& labels, const VolumeResult& result);
std::string to_text(const RunLabels& labels, const ConvergeResult& result);
std::string to_text(const RunLabels& labels, const RatesResult& result);
std::string to_text(const RunLabels& labels, const LyapunovResult& result);
std::string to_text(const RunLabels& labels, const SectionResult& result);
std::string to_text(const RunLabels& labels, const SurveyResult& result);
std::string to_text(const RunLabels& labels, const SweepResult& result);

}  // namespace ludyn::report

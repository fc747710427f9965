#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/output_layout.hpp"
#include "support/binary_serializer.hpp"

namespace ludyn::engine {

/// The settings that determine a batch's results, keyed by option name. A checkpoint or another
/// rank must have an equal signature.
class RunSignature {
 public:
  RunSignature() = default;
  RunSignature(const KernelConfig& config, const OutputLayout& output_layout,
               const std::string& game_fingerprint, std::int64_t first, std::int64_t trajectories);

  /// Returns text such as "--seed was 1 there and is 2 here", or nullopt if the signatures match.
  std::optional<std::string> describe_differences(const RunSignature& other) const;

  /// Whether the settings are the same, but the stored rows lack what this version measures.
  bool supersedes(RunSignature stored) const;

  void serialize(BinarySerializer& serializer) { serializer(names_, values_, layout_); }

 private:
  void add(const std::string& name, const std::string& value);
  void add_learning(const Learning& learning);
  void add_starts(const RunSpec& spec);
  void add_outputs(const RunSpec& spec, const OutputLayout& output_layout);

  std::vector<std::string> names_, values_;
  /// The step size, block length, rule and table widths. Comparison tolerates rounding.
  std::vector<double> layout_;
};

}  // namespace ludyn::engine

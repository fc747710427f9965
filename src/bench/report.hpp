// The results of bench and kernel, as JSON and as text.
#pragma once

#include "ludyn/bench.hpp"
#include "ludyn/kernel.hpp"
#include "report/report.hpp"

namespace ludyn::report {

Json to_json(const BenchResult& result);
Json to_json(const BenchComparison& comparison);
Json to_json(const RunLabels& labels, const KernelResult& result);

std::string to_text(const BenchResult& result);
std::string to_text(const BenchComparison& comparison);
std::string to_text(const KernelResult& result);

}  // namespace ludyn::report

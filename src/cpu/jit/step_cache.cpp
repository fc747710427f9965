#include "cpu/jit/step_cache.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "cpu/jit/assembler.hpp"
#include "cpu/jit/autotuner.hpp"
#include "cpu/jit/schedule.hpp"
#include "cpu/jit/unroll.hpp"

namespace ludyn::cpu::jit {
namespace {

// The capacity of a core's decoded-instruction cache.
constexpr std::size_t kMaxInterleavedInstructions = 1500;
// Above this, generic loops that share each payoff load among the vectors are faster.
constexpr std::size_t kMaxNodes = 3000;
// The number of calls over which loop iterations are counted before unrolling.
constexpr int kProfilingCalls = 4096;
// The number of calls before autotuning, which take several times as long as its compilations.
constexpr int kCallsBeforeTuning = 32768;
// A loop is unrolled once more if its guard would otherwise fail at a higher rate.
constexpr double kMaxGuardFailureRate = 0.08;

std::size_t count_instructions(const std::vector<Node>& nodes) {
  return std::ranges::count(nodes, false, &Node::is_in_memory);
}

int choose_copy_count(const std::vector<Node>& nodes, const Target& target) {
  int copy_count = target.vectors;
  while (copy_count > 1 && count_instructions(nodes) * copy_count > kMaxInterleavedInstructions)
    copy_count /= 2;
  return copy_count;
}

}  // namespace

// A step is recompiled as it accumulates calls: first with its loops unrolled, and then with the
// fastest copy count. That count depends on the processor, since interleaving hides latency but
// adds spills and code. Every version computes identical results.
struct CompiledStepCache::Entry {
  const void* step;
  std::vector<Node> trace;
  bool is_f32;
  Target target;
  Routine routine = nullptr;
  std::int64_t call_count = 0;
  std::int64_t next_update = kProfilingCalls;  ///< the `call_count` at which `update` is due
  std::vector<Node> speculative{};             ///< the unrolled trace, if any
  std::vector<std::unique_ptr<Code>> versions{};
  std::optional<Autotuner> autotuner{};

  const std::vector<Node>& get_fast_path() const {
    return speculative.empty() ? trace : speculative;
  }

  /// Compiles a version, and selects it if it is executable.
  void add_version(int copy_count) {
    auto code =
        assemble({copy_count, schedule(trace, copy_count), schedule(speculative, copy_count)},
                 is_f32, target);
    if (code->routine() != nullptr) routine = versions.emplace_back(std::move(code))->routine();
  }

  void update() {
    if (call_count == kProfilingCalls) {
      unroll_loops();
      next_update = kCallsBeforeTuning;
      return;
    }
    if (autotuner) {
      routine = versions[autotuner->end_window(Autotuner::Clock::now())]->routine();
      if (autotuner->is_finished()) return;
    } else {
      start_tuning();
    }
    next_update += Autotuner::kCallsPerWindow;
  }

  void unroll_loops() {
    const int round_count = kProfilingCalls * target.vectors / choose_copy_count(trace, target);
    std::vector<int> iteration_counts;
    for (const std::int64_t total : versions.back()->iterations()) {
      const double mean = static_cast<double>(total) / round_count;
      iteration_counts.push_back(static_cast<int>(std::ceil(mean - kMaxGuardFailureRate)));
    }
    if (iteration_counts.empty()) return;
    std::vector<Node> unrolled = unroll(trace, iteration_counts);
    if (count_instructions(unrolled) > kMaxNodes) return;
    speculative = std::move(unrolled);
    add_version(choose_copy_count(speculative, target));
  }

  void start_tuning() {
    versions.erase(versions.begin(), versions.end() - 1);
    for (int count = choose_copy_count(get_fast_path(), target) / 2; count > 0; count /= 2)
      add_version(count);
    routine = versions.front()->routine();
    autotuner.emplace(static_cast<int>(versions.size()), Autotuner::Clock::now());
  }
};

CompiledStepCache::CompiledStepCache() = default;
CompiledStepCache::~CompiledStepCache() = default;

CompiledStepCache::Status CompiledStepCache::run(const void* step, const void* const* arrays) {
  for (Entry& entry : entries_) {
    if (entry.step != step) continue;
    if (entry.routine == nullptr) return Status::not_compiled;
    entry.routine(arrays);
    if (++entry.call_count == entry.next_update) entry.update();
    return Status::executed;
  }
  return Status::not_found;
}

void CompiledStepCache::add(const void* step, const Trace& trace, const Target& target) {
  Entry& entry = entries_.emplace_back(Entry{step, trace.live_nodes(), trace.is_f32(), target});
  if (count_instructions(entry.trace) > kMaxNodes) return;
  entry.add_version(choose_copy_count(entry.trace, target));
}

}  // namespace ludyn::cpu::jit

// NVRTC needs no GPU, so these run wherever the module was built.

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "cuda/f64_instructions.hpp"
#include "ludyn/math/rules/registry.hpp"
#include "rules/support.hpp"
#include "settings/resolve.hpp"
#include "support/nvrtc.hpp"

namespace ludyn::test {
namespace {

const std::array kShapes{"2x2", "2x3", "3x3", "4x4", "2x2x2", "40x30"};
constexpr int kSmall = 1;
constexpr int kLarge = 5;
const std::vector<std::vector<double>> kRegularizers{{1.0}, {2.0}, {0.0}, {0.45}, {0.5, 1.0, 1.1}};
const std::array kArchitectures{80, 86, 90, 120};

/// The general rule's feature under test, and the dimension along which a batch varies.
enum RuleVariant {
  kPlain,
  kDiscount,
  kAlternate,
  kAdapt,
  kNoise,
  kSample,
  kBanditFeedback,
  kRuleVariantCount
};
enum BatchKind { kOneCase, kGames, kPoints, kBatchKindCount };

enum Axis {
  kShape,
  kRule,
  kRegularizer,
  kObserver,
  kPrecision,
  kArchitecture,
  kRuleVariant,
  kBatchKind,
  kAxisCount
};
using Variant = std::array<int, kAxisCount>;
constexpr Variant kSizes{
    6, math::Rules::kCount, 5, math::kObserverCount, 2, 4, kRuleVariantCount, kBatchKindCount};

bool is_valid_variant(const Variant& v) {
  if (!math::Rules::supports_observer(v[kRule], v[kObserver])) return false;
  const bool has_tangents = v[kObserver] == math::kTangents;
  if (v[kRule] == math::Rules::find_index<math::GeneralRule>())
    return v[kRuleVariant] == kPlain ? v[kObserver] > math::kReturns
                                     : v[kRuleVariant] < kAdapt || !has_tangents;
  if (v[kRule] == math::Rules::find_index<math::WrittenRule>())
    return v[kRuleVariant] != kDiscount && v[kRuleVariant] != kAdapt &&
           (v[kRuleVariant] < kAdapt || !has_tangents);
  if (v[kRule] == math::Rules::find_index<math::WrittenFlow>()) return v[kRuleVariant] == kPlain;
  const bool is_splitting = v[kRule] == math::kFlow || v[kRule] == math::kAdaptiveFlow;
  if (v[kRuleVariant] != kPlain && !(v[kRuleVariant] == kDiscount && is_splitting)) return false;
  const bool is_nonsmooth = v[kRegularizer] == 1;
  if (v[kRule] == math::kRungeKuttaFlow) {
    return v[kRegularizer] == 0 && v[kShape] != kLarge && v[kObserver] <= math::kReturns &&
           v[kPrecision] == static_cast<int>(Precision::f64);
  }
  const bool supports_taylor = v[kRegularizer] <= 1 && v[kShape] != kLarge &&
                               v[kPrecision] == static_cast<int>(Precision::f64) && !has_tangents &&
                               v[kRuleVariant] == kPlain;
  if (v[kRule] == math::kTaylorFlow) return supports_taylor;
  const bool supports_embedded = !is_nonsmooth && v[kShape] == kLarge &&
                                 v[kPrecision] == static_cast<int>(Precision::f64) &&
                                 v[kObserver] <= math::kRegret && v[kRuleVariant] == kPlain;
  if (v[kRule] == math::kEmbeddedFlow) return supports_embedded;
  if (v[kRule] == math::kAdaptiveFlow && (supports_taylor || supports_embedded)) return false;
  return !(is_nonsmooth && v[kRule] == math::kFlow);
}

bool is_basic(const Variant& v) {
  return v[kRuleVariant] == kPlain && v[kObserver] <= math::kReturns;
}

std::vector<Variant> list_all_variants() {
  std::vector<Variant> all{{}};
  for (int axis = 0; axis < kAxisCount; ++axis) {
    for (Variant v : std::exchange(all, {})) {
      for (v[axis] = 0; v[axis] < kSizes[axis]; ++v[axis]) all.push_back(v);
    }
  }
  std::erase_if(all, std::not_fn(is_valid_variant));
  return all;
}

/// Greedily extends `chosen` until it has every option value that `candidates` have, and in a full
/// run every pair of them.
std::vector<Variant> cover_options(const std::vector<Variant>& candidates,
                                   std::vector<Variant> chosen = {}) {
  const bool covers_pairs = is_full_run();
  constexpr int kMaxSize = std::ranges::max(kSizes);
  bool is_covered[kAxisCount][kMaxSize][kAxisCount][kMaxSize] = {};
  const auto count_uncovered = [&](const Variant& v, bool marks_covered) {
    int count = 0;
    for (int a = 0; a < kAxisCount; ++a) {
      for (int b = covers_pairs ? 0 : a; b <= a; ++b) {
        bool& pair = is_covered[a][v[a]][b][v[b]];
        count += pair ? 0 : 1;
        pair = pair || marks_covered;
      }
    }
    return count;
  };
  for (const Variant& v : chosen) count_uncovered(v, true);
  while (true) {
    const Variant best = std::ranges::max(
        candidates, {}, [&](const Variant& v) { return count_uncovered(v, false); });
    if (count_uncovered(best, true) == 0) return chosen;
    chosen.push_back(best);
  }
}

/// The two kernels that need the most registers: for each architecture in a full run, else sm_90.
std::vector<Variant> list_register_bound_variants() {
  std::vector<Variant> variants;
  for (int index = 0; index < kSizes[kArchitecture]; ++index) {
    if (!is_full_run() && kArchitectures[index] != 90) continue;
    variants.push_back({3, math::kAdaptiveFlow, 3, math::kReturns, 0, index});
    variants.push_back({3, math::kRungeKuttaFlow, 0, math::kRegret + index % 2, 0, index});
  }
  return variants;
}

/// The f32 variants: every rule, observer and RuleVariant, rotating through the regularizers and
/// alternating between a small and a large game.
std::vector<Variant> list_f32_variants() {
  std::vector<Variant> variants = list_all_variants();
  std::erase_if(variants, [](const Variant& v) {
    const int rotation = v[kRule] + v[kObserver] + v[kRuleVariant];

    const bool is_small = (rotation + v[kRegularizer]) % 2 == 0;
    return v[kPrecision] != static_cast<int>(Precision::f32) || v[kArchitecture] != 0 ||
           v[kShape] != (is_small ? kSmall : kLarge) ||
           v[kBatchKind] != (is_basic(v) ? kOneCase : rotation % kBatchKindCount) ||
           (!is_basic(v) && v[kRegularizer] != std::array{0, 2, 3}[rotation / 2 % 3]) ||
           (v[kRuleVariant] != kPlain && v[kObserver] != math::kRegret &&
            v[kObserver] != math::kTangents);
  });
  return is_full_run() ? variants : cover_options(variants);
}

class Kernels : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without_nvrtc(); }
};

constexpr int kShardCount = 4;
INSTANTIATE_TEST_SUITE_P(Nvrtc, Kernels, testing::Range(0, kShardCount));

// A long flow keeps a constant step only if play cannot settle.
Game make_game(const Variant& v) {
  return load_game(std::string(v[kRule] == math::kFlow ? "harmonic:" : "random:") +
                   kShapes[v[kShape]]);
}

engine::CompiledKernel compile(const Variant& v, int architecture) {
  Game game = make_game(v);
  if (v[kRule] == math::kAdaptiveFlow || v[kRule] == math::kTaylorFlow) {
    std::vector<double> payoffs = game.payoffs();
    for (std::size_t k = 0; k < game.stride(0); ++k) payoffs[k] -= 1000;  // a dominated action
    game = Game(game.shape(), payoffs);
  }
  Learning learning = std::array{
      make_ftrl(9, 0.1),
      make_ftrl_plus(9, 0.1, 1),
      make_ftrl_plus(9, 0.1, 0),
      make_ftrl_plus(9, 0.1, 0.5),
      v[kRuleVariant] == kAlternate ? make_ftrl(9, 0.1) : make_ftrl_plus(9, 0.1, 0.5),
      make_flow(1e9),
      make_flow(9),
      make_flow(9),
      make_flow(9),
      make_written(kMirrorProxText, 9),
      make_written(kScoreFlowText, 9),
      make_flow(9),
      Learning{
          .time = 9,
          .noise = {0.1}}}.at(v[kRule]);
  const std::vector<double>& q = kRegularizers[v[kRegularizer]];
  learning.regularizer.resize(game.players());
  for (int i = 0; i < game.players(); ++i) learning.regularizer[i].q = q[i % q.size()];

  if (v[kRuleVariant] == kDiscount) learning.discount = {0.1};
  learning.alternating = v[kRuleVariant] == kAlternate;
  learning.adaptive = v[kRuleVariant] == kAdapt;
  if (v[kRuleVariant] == kNoise || v[kRuleVariant] == kBanditFeedback) learning.noise = {0.1};
  if (v[kRuleVariant] >= kSample)
    learning.feedback = v[kRuleVariant] == kSample ? Feedback::sampled : Feedback::bandit;

  engine::RunSpec spec;
  spec.game = &game;
  spec.precision = static_cast<Precision>(v[kPrecision]);
  spec.learning = resolve(learning, game.players(), spec.precision);
  for (const engine::ObserverSpec& observer : std::initializer_list<engine::ObserverSpec>{
           engine::NullSpec{}, engine::RegretSpec{}, engine::ReturnsSpec{},
           engine::ConvergenceSpec{1e-3}, engine::SectionSpec{barycenter(game.shape())},
           engine::TangentsSpec{}}) {
    spec.observer = observer;
    if (spec.get_observer_kind() == v[kObserver]) break;
  }
  const Games games = v[kBatchKind] == kGames ? stack_games({game}) : game;
  const std::vector<Point> points(v[kBatchKind] == kPoints ? 2 : 0, {spec.learning});
  if (v[kBatchKind] != kOneCase) spec.cases = {&games, points};
  const engine::KernelConfig config(spec);
  EXPECT_EQ(config.rule(), v[kRule]);
  return engine::load_cuda_module().compile(config, architecture);
}

/// Calls check(variant) for this shard's part of the variants.
template <class Check>
void check_each(const std::vector<Variant>& variants, int shard, const Check& check) {
  for (std::size_t k = shard; k < variants.size(); k += kShardCount) {
    SCOPED_TRACE(fmt::format(
        "shape, rule, regularizer, observer, precision, architecture, variant, batch: {}",
        fmt::join(variants[k], " ")));
    check(variants[k]);
  }
}

TEST_P(Kernels, CompileWithoutSpills) {
  check_each(
      cover_options(list_all_variants(), list_register_bound_variants()), GetParam(),
      [](const Variant& v) {
        const engine::CompiledKernel kernel = compile(v, kArchitectures[v[kArchitecture]]);
        EXPECT_THAT(kernel.log, testing::HasSubstr(fmt::format("'advance_states' for 'sm_{}'",
                                                               kArchitectures[v[kArchitecture]])));
        EXPECT_THAT(kernel.log, testing::Not(testing::HasSubstr("warning")));
        // The Taylor series alone exceed the registers from 2x3 on, as do a written flow's stages.
        if (make_game(v).total_actions() > 8 || v[kRule] == math::kTaylorFlow ||
            v[kRule] == math::Rules::find_index<math::WrittenFlow>())
          return;
        if (is_basic(v) && v[kBatchKind] == kOneCase) {
          EXPECT_THAT(kernel.log,
                      testing::HasSubstr(
                          " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
        }
        // Other kernels may spill under 200 bytes. A vector in local memory would exceed that.
        EXPECT_THAT(kernel.log, testing::ContainsRegex(" (1?[0-9])?[0-9] bytes stack frame"));
      });
}

TEST_P(Kernels, StepInF32WithNoF64Instruction) {
  check_each(list_f32_variants(), GetParam(), [](const Variant& v) {
    // For an unknown architecture NVRTC stops at PTX, which is faster.
    constexpr int kUnknownArchitecture = 85;
    const engine::CompiledKernel kernel = compile(v, kUnknownArchitecture);
    const bool stores_events = v[kObserver] >= math::kReturns && v[kObserver] != math::kTangents;
    EXPECT_THAT(find_f64_instructions(kernel.ptx, stores_events), testing::IsEmpty());

    // Positive control: insert an f64 instruction before each f32 multiply-add.
    const std::string mutated_ptx = boost::replace_all_copy(
        kernel.ptx, "\tfma.rn.f32", "\tmul.rn.f64 %fd1, %fd1, %fd1;\n\tfma.rn.f32");
    EXPECT_THAT(find_f64_instructions(mutated_ptx, stores_events), testing::Contains("mul.rn.f64"));
  });
}

/// PTX with a block loop around a step loop, which contains the conditional code `branch`.
std::string make_loop_ptx(const std::string& every_step, const std::string& branch) {
  return fmt::format(R"(.visible .entry advance()
{{
$blocks:
  ld.global.f64 %fd1, [%rd1];
  cvt.rn.f32.f64 %f1, %fd1;
$steps:
  fma.rn.f32 %f1, %f1, %f2, %f3;
  {}
  @%p1 bra $step_end;
  {}
$step_end:
  @!%p2 bra $commit;
  bra.uni $steps;
$commit:
  cvt.f64.f32 %fd2, %f1;
  add.rn.f64 %fd1, %fd1, %fd2;
  st.global.f64 [%rd1], %fd1;
  @%p3 bra $blocks;
  ret;
}}
)",
                     every_step, branch);
}

TEST(F64Instructions, AreFoundOnEveryLoopPathExceptEventStores) {
  using testing::ElementsAre;
  // The code that `x * 0.1` generates for a float x.
  const std::string promotion =
      "cvt.f64.f32 %fd3, %f1;\n mul.rn.f64 %fd3, %fd3, %fd4;\n cvt.rn.f32.f64 %f1, %fd3;";
  const std::string event_store = "add.rn.f64 %fd3, %fd3, %fd4;\n st.global.f64 [%rd2], %fd3;";
  for (const bool stores_events : {false, true}) {
    EXPECT_THAT(find_f64_instructions(make_loop_ptx("", ""), stores_events), testing::IsEmpty());
    for (const std::string& ptx : {make_loop_ptx(promotion, ""), make_loop_ptx("", promotion)}) {
      EXPECT_THAT(find_f64_instructions(ptx, stores_events),
                  ElementsAre("cvt.f64.f32", "mul.rn.f64", "cvt.rn.f32.f64"));
    }
  }
  EXPECT_THAT(find_f64_instructions(make_loop_ptx("", event_store), true), testing::IsEmpty());
  EXPECT_THAT(find_f64_instructions(make_loop_ptx("", event_store), false),
              ElementsAre("add.rn.f64"));
  EXPECT_THAT(find_f64_instructions(make_loop_ptx(promotion, event_store), true),
              testing::SizeIs(3));
  EXPECT_THAT(find_f64_instructions(make_loop_ptx(event_store, ""), true),
              ElementsAre("the state is accessed at every step"));
  const std::string loopless_ptx =
      boost::replace_all_copy(make_loop_ptx("", ""), "bra.uni $steps;", "");
  EXPECT_THAT(find_f64_instructions(loopless_ptx, false), ElementsAre("no step loop"));
}

}  // namespace
}  // namespace ludyn::test

// f64 initialization, measurement, reduction and probes for the instruction set LUDYN_ISA.

#include "cpu/kernels.hpp"

#include "cpu/pack.hpp"
#include "ludyn/math/kernel/initialize.hpp"
#include "ludyn/math/kernel/measure.hpp"

namespace ludyn::cpu::LUDYN_ISA {
namespace {

using Number = Pack<double, LUDYN_VECTORS>;
constexpr int kLanes = Number::kLanes;

/// Calls body(lane, table, state, scratch) for each pack in a tile.
template <class Body>
void for_each_pack(const Tile& tile, int lanes, const Body& body) {
  for (int lane = 0; lane < lanes; lane += kLanes) {
    body(lane,
         math::Columns<Number>{reinterpret_cast<Number*>(tile.table + lane),
                               tile.table_stride / kLanes},
         math::Columns<Number>{reinterpret_cast<Number*>(tile.state + lane), tile.lanes / kLanes},
         math::Arena<Number, Number*>(static_cast<Number*>(tile.scratch)));
  }
}

[[gnu::flatten]] void initialize(const math::KernelParams& params,
                                 const math::InitialColumns& columns, const math::RowStride& rows,
                                 const Tile& tile) {
  for_each_pack(tile, tile.lanes, [&](int lane, auto table, auto state, auto scratch) {
    math::initialize_state(params, columns, {rows.first + lane * rows.stride, rows.stride}, table,
                           state, scratch);
  });
}

[[gnu::flatten]] void measure(const math::KernelParams& params, const math::OutputColumns& columns,
                              const Tile& tile) {
  for_each_pack(tile, tile.active_lanes, [&](int, auto table, auto state, auto scratch) {
    math::measure_state(params, columns, table, state, scratch);
  });
}

class Group {
 public:
  Group(const double* values, int count) : values_(values), full_count_(count / kLanes * kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      tail_[lane] = full_count_ + lane < count ? values[full_count_ + lane] : math::not_a_number();
    }
  }

  template <class Function>
  double sum(const Function& f) const {
    return reduce(f, [](const auto& a, const auto& b) { return a + b; });
  }
  template <class Function>
  double max(const Function& f) const {
    return reduce(f, [](const auto& a, const auto& b) {
      using math::select;
      return select(a < b, b, a);
    });
  }

 private:
  template <class Function, class Combine>
  double reduce(const Function& f, const Combine& combine) const {
    Number total = f(Number::load(tail_));
    for (int k = 0; k < full_count_; k += kLanes)
      total = combine(total, f(Number::load(values_ + k)));
    double lanes[kLanes];
    total.store(lanes);
    for (int half = kLanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane)
        lanes[lane] = combine(lanes[lane], lanes[lane + half]);
    }
    return lanes[0];
  }

  const double* values_;
  int full_count_;
  double tail_[kLanes];
};

[[gnu::flatten]] math::Summary summarize(const double* values, int count,
                                         math::ReductionKind kind) {
  return math::summarize<Number>(Group(values, count), kind);
}

// Two pipelines with a latency of 4 or 5 cycles need 10 vectors; AVX2's registers fit 12.
template <class Real>
struct Chains {
  using Chain = Pack<Real, 4>;
  static constexpr int kChains = 3;
  static constexpr int kWidth = kChains * Chain::kLanes;

  [[gnu::flatten]] static double run(math::Operation operation, int round_count,
                                     const double* starts) {
    Real lanes[kWidth];
    for (int k = 0; k < kWidth; ++k) lanes[k] = static_cast<Real>(starts[k]);
    const auto load = [&](int k) { return Chain::load(lanes + k * Chain::kLanes); };
    math::run_chains<kChains>(operation, round_count, load).store(lanes);
    double sum = 0;
    for (int k = 0; k < Chain::kLanes; ++k) sum += lanes[k];
    return sum / Chain::kLanes;
  }
};

template <class Real>
constexpr ChainProbe kProbe{Chains<Real>::run, Chains<Real>::kWidth};

[[gnu::flatten]] void increment(double* values, math::Index count) {
  for (math::Index k = 0; k < count; k += kLanes) {
    (Number::load(values + k) + Number(1)).store(values + k);
  }
}

}  // namespace

template <>
Stepper find_stepper<float>(const math::KernelParams&, math::Rule, math::ObserverKind);
template <>
Stepper find_stepper<double>(const math::KernelParams&, math::Rule, math::ObserverKind);

const Kernels kKernels{
    LUDYN_ISA_NAME,      sizeof(Number::Batch), initialize,    measure,        summarize,
    find_stepper<float>, find_stepper<double>,  kProbe<float>, kProbe<double>, increment};

}  // namespace ludyn::cpu::LUDYN_ISA

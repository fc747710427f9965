// Runs a written rule's initializer, in f64.
#pragma once

#include "ludyn/math/program/transfers.hpp"

namespace ludyn::math {

/// The initializer reads the start from the state's strategies, and continued states from theirs.
template <class T, class Pointer>
class Initializer {
  using InitialModel = Model<T, DynamicShape, DynamicChoices, Pointer>;

 public:
  LUDYN_FN Initializer(const KernelParams& params, const Cases<T>& cases, const Columns<T>& state,
                       Arena<T, Pointer> scratch)
      : cases_(cases),
        model_(params, params.coefficients, scratch),
        evaluator_(model_, params.written.initializer, scratch),
        transfers_(evaluator_, state, params.prior_elapsed_time),
        scratch_(scratch) {
    model_.load_lane_coefficients(state);
  }

  LUDYN_OUT_OF_LINE void run() {
    const KernelParams& params = model_.params();
    const RandomStream<T> stream = cases_.make_stream(Purpose::rule_noise);
    transfers_.select_noise(stream, 0);
    evaluator_.set_scalar(kTimeSlot, T(params.prior_elapsed_time + (params.is_continuous ? 0 : 1)));
    evaluator_.run_section(evaluator_.program.get_section(kStepSection), *this, scratch_);
  }

  LUDYN_FN void execute(const DynamicCursor& cursor, int i) {
    if (cursor.get_opcode() != kInput) return transfers_.execute(cursor, i);
    const KernelParams& params = model_.params();
    const int count = params.written.input_count;
    evaluator_.get_entry(cursor.decode().result, i) = cases_.read_point_value(
        params.written.inputs + i * count + cursor.decode().index, params.player_count * count);
  }

  LUDYN_OUT_OF_LINE void compute_payoffs(const Instruction& call) {
    Pointer x{};
    Pointer v{};
    evaluator_.open_slot(call.a, x);
    evaluator_.open_slot(call.result, v);
    for (int i = 0; i < model_.player_count(); ++i) {
      model_.compute_payoffs(i, x, StorePayoff<T, Pointer>{v}, scratch_);
      v[model_.pivot_index(i)] = T(0);
      if (call.b.is_present())
        evaluator_.get_entry(call.b, i) = model_.compute_baseline(i, x, scratch_);
    }
  }

 private:
  const Cases<T>& cases_;
  InitialModel model_;
  Evaluator<InitialModel, DynamicProgram> evaluator_;
  Transfers<InitialModel, DynamicProgram> transfers_;
  Arena<T, Pointer> scratch_;
};

}  // namespace ludyn::math

#pragma once

#include "ludyn/settings.hpp"
#include "plan/output_layout.hpp"

namespace ludyn::experiment {

/// Stores crossings without padding, since trajectories often have far fewer than the limit. It
/// consumes the fields `crossings`, `times` and `points`.
class CrossingStore : public engine::RowConsumer {
 public:
  CrossingStore(std::int64_t trajectory_count, std::int64_t limit, int action_count,
                const Storage& storage);

  void consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) override;
  void serialize(BinarySerializer& serializer) override;

  /// Adds `times` and `points` to arrays that have the counts as `crossings`.
  void add_arrays(Arrays& arrays) const;

 private:
  double compute_padded_bytes(std::int64_t crossing_count) const;
  Array make_padded_array(const Array& counts, std::size_t first,
                          std::vector<std::size_t> shape) const;

  std::int64_t trajectory_count_;
  int action_count_;
  std::optional<std::filesystem::path> output_directory_;
  std::int64_t max_crossing_count_ = 0;  // maximum crossing count of any trajectory so far
  Array crossings_;                      // a row per crossing: its time, and its point
};

}  // namespace ludyn::experiment

#pragma once

#include <string>
#include <vector>

#include "ludyn/math/kernel/summary.hpp"
#include "plan/kernel_config.hpp"
#include "support/binary_serializer.hpp"

namespace ludyn::engine {

/// A field of every layout: 1 if the trajectory has not overflowed, and 0 otherwise.
inline constexpr const char* kFinite = "finite";
/// The next field under a written rule; see math::OutputColumns::failed_at.
inline constexpr const char* kFailedAt = "failed at";

/// Consecutive columns of the result table.
struct Field {
  std::string name;
  std::vector<std::size_t> shape;  ///< of one trajectory's entry
  int offset = 0;
  int width = 0;
  math::ReductionKind reduction = math::ReductionKind::none;
  bool keeps_rows = false;   ///< whether its rows are returned
  bool by_case = false;      ///< whether statistics are computed per case
  bool is_consumed = false;  ///< whether the RowConsumer reads it

  /// Excludes the field from the returned arrays, and returns its first column.
  int discard_rows() {
    keeps_rows = false;
    return offset;
  }
  /// Whether the host needs its rows.
  bool is_fetched() const { return keeps_rows || by_case || is_consumed || name == kFailedAt; }
};

/// Columns that the host fills before a chunk runs. `rows` holds `case_count` equal groups, each
/// with one row per trajectory or one shared row.
struct Input {
  const Array* rows;
  int offset;
  std::int64_t case_count = 1;
};

/// A measurement of every trajectory, at a time or after a number of steps.
struct SamplePoint {
  double time = 0;
  math::OutputColumns columns;
};

/// A strided view of one field in a chunk.
struct FieldView {
  const double* first;
  std::int64_t stride;

  double operator()(std::int64_t row, int column = 0) const { return first[column * stride + row]; }
};

/// Receives all rows of selected fields on the host, in row order.
class RowConsumer {
 public:
  virtual ~RowConsumer() = default;
  /// Receives the next rows. `fields` are in the order of the output layout.
  virtual void consume_rows(std::span<const FieldView> fields, std::int64_t row_count) = 0;
  virtual void serialize(BinarySerializer& serializer) = 0;
  /// Increment it if only the serialized state changes, so that older checkpoints are recomputed.
  virtual int get_state_version() const { return 0; }
};

/// What to measure and when: the layout of a run's result table, which has a row per trajectory.
class OutputLayout {
 public:
  /// `times` must be ascending. `keeps_rows` applies to every field that is added later.
  OutputLayout(const KernelConfig& config, const std::vector<double>& times, bool keeps_rows);

  /// Adds a field that is measured at initialization, at the last sample point, or at each of the
  /// first `sample_count` sample points.
  Field& add(int math::InitialColumns::* column, const std::string& name,
             std::vector<std::size_t> shape, math::ReductionKind reduction = {});
  Field& add(int math::OutputColumns::* column, const std::string& name,
             const std::vector<std::size_t>& shape, math::ReductionKind reduction = {});
  Field& add_series(int math::OutputColumns::* column, const std::string& name,
                    std::size_t sample_count, std::vector<std::size_t> shape,
                    math::ReductionKind reduction = {});

  /// Adds a field that is measured at one sample point.
  Field& add_at(std::size_t sample_index, int math::OutputColumns::* column,
                const std::string& name, std::vector<std::size_t> shape,
                math::ReductionKind reduction = {});
  math::OutputColumns& get_sample_columns(std::size_t sample_index) {
    return sample_points_[sample_index].columns;
  }

  /// In a batch of several cases, computes per-case statistics for the reduced fields added so far.
  /// Without `keep_each`, only each point's summary over games is stored.
  void enable_per_case_statistics(bool keep_each);
  /// For a RowConsumer that stores per-case results itself.
  void set_keeps_case_results(bool keep_each) { keeps_case_results_ = keep_each; }
  void set_consumer(const std::vector<std::string>& names, RowConsumer& consumer);

  /// Adds an option and its value, which a checkpoint or another rank must match. Both are stored.
  void add_signature_entry(std::string name, std::string value) {
    signature_.emplace_back(std::move(name), std::move(value));
  }
  const std::vector<std::pair<std::string, std::string>>& get_signature() const {
    return signature_;
  }

  bool keeps_case_results() const { return keeps_case_results_; }
  RowConsumer* consumer() const { return consumer_; }
  const math::InitialColumns& initial_columns() const { return initial_columns_; }
  const std::vector<SamplePoint>& sample_points() const { return sample_points_; }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Field>& fields() const { return fields_; }
  int width() const { return width_; }

 private:
  Field& allocate(const std::string& name, std::vector<std::size_t> shape,
                  math::ReductionKind reduction);

  bool keeps_rows_ = false;
  bool has_cases_ = false;
  bool keeps_case_results_ = false;
  RowConsumer* consumer_ = nullptr;
  int width_ = 0;
  math::InitialColumns initial_columns_;
  std::vector<SamplePoint> sample_points_;
  std::vector<Input> inputs_;
  std::vector<Field> fields_;
  std::vector<std::pair<std::string, std::string>> signature_;
};

}  // namespace ludyn::engine

#include "plan/output_layout.hpp"

#include <numeric>

namespace ludyn::engine {

OutputLayout::OutputLayout(const KernelConfig& config, const std::vector<double>& times,
                           bool keeps_rows) {
  const RunSpec& spec = config.spec();
  for (const double time : times)
    sample_points_.push_back({time, math::make_output_columns(spec.prior_elapsed_time + time)});
  const auto add_input = [&](const Array* rows, int& column, std::int64_t case_count) {
    if (rows == nullptr) return;
    column = std::exchange(width_, width_ + static_cast<int>(rows->row(0).size()));
    inputs_.push_back({rows, column, case_count});
  };
  const GivenStarts& given = spec.given;
  const math::CaseParams& cases = config.params().cases;
  for (const auto& [rows, column] : {std::pair{given.points, &initial_columns_.given},
                                     {given.memory, &initial_columns_.given_memory},
                                     {given.regret, &initial_columns_.given_regret},
                                     {given.average, &initial_columns_.given_average},
                                     {given.realized, &initial_columns_.given_realized},
                                     {given.frequencies, &initial_columns_.given_frequencies},
                                     {given.signal, &initial_columns_.given_signal},
                                     {given.state, &initial_columns_.given_state},
                                     {given.observed, &initial_columns_.given_observed}}) {
    add_input(rows, *column, given.by_game ? cases.games : 1);
  }
  if (config.ties())
    add_input(&*config.ties(), initial_columns_.given_tie, cases.games * cases.points);
  has_cases_ = spec.cases.has_value();
  add(&math::OutputColumns::finite, kFinite, {}, math::ReductionKind::moments);
  if (spec.is_written()) add(&math::OutputColumns::failed_at, kFailedAt, {});
  keeps_rows_ = keeps_rows;
}

Field& OutputLayout::allocate(const std::string& name, std::vector<std::size_t> shape,
                              math::ReductionKind reduction) {
  constexpr std::size_t kMaxColumnCount = std::size_t{1} << 30;
  const auto width = std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
  require(width_ + width <= kMaxColumnCount,
          "each trajectory would have {} results, but the limit is {}; record fewer times",
          width_ + width, kMaxColumnCount);
  const int offset = std::exchange(width_, width_ + static_cast<int>(width));
  return fields_.emplace_back(name, std::move(shape), offset, width_ - offset, reduction,
                              keeps_rows_);
}

Field& OutputLayout::add(int math::InitialColumns::* column, const std::string& name,
                         std::vector<std::size_t> shape, math::ReductionKind reduction) {
  initial_columns_.*column = width_;
  return allocate(name, std::move(shape), reduction);
}

Field& OutputLayout::add(int math::OutputColumns::* column, const std::string& name,
                         const std::vector<std::size_t>& shape, math::ReductionKind reduction) {
  return add_at(sample_points_.size() - 1, column, name, shape, reduction);
}

Field& OutputLayout::add_at(std::size_t sample_index, int math::OutputColumns::* column,
                            const std::string& name, std::vector<std::size_t> shape,
                            math::ReductionKind reduction) {
  sample_points_[sample_index].columns.*column = width_;
  return allocate(name, std::move(shape), reduction);
}

void OutputLayout::enable_per_case_statistics(bool keep_each) {
  keeps_case_results_ = keep_each;
  for (Field& field : fields_)
    field.by_case =
        has_cases_ && field.reduction != math::ReductionKind::none && field.name != kFinite;
}

void OutputLayout::set_consumer(const std::vector<std::string>& names, RowConsumer& consumer) {
  for (Field& field : fields_) field.is_consumed = std::ranges::contains(names, field.name);
  consumer_ = &consumer;
}

Field& OutputLayout::add_series(int math::OutputColumns::* column, const std::string& name,
                                std::size_t sample_count, std::vector<std::size_t> shape,
                                math::ReductionKind reduction) {
  shape.insert(shape.begin(), sample_count);
  Field& field = allocate(name, std::move(shape), reduction);
  const int width = field.width / static_cast<int>(sample_count);
  for (int k = 0; k < static_cast<int>(sample_count); ++k)
    sample_points_[k].columns.*column = field.offset + k * width;
  return field;
}

}  // namespace ludyn::engine

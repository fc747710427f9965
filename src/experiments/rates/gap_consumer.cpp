#include "experiments/rates/gap_consumer.hpp"

#include "statistics/intervals.hpp"

namespace ludyn::experiment {
namespace {

constexpr std::int64_t kMaxSampledRows = 4096;
constexpr std::size_t kMaxSectionCount = 16;

}  // namespace

Estimate get_rate_estimate(const std::optional<RateFit>& fit) {
  return fit ? Estimate{fit->rate, fit->low, fit->high} : kMissingEstimate;
}

GapConsumer::GapConsumer(const RateFitter& fitter, const Layout& layout)
    : fitter_(fitter),
      layout_(layout),
      sampled_per_game_(std::clamp(kMaxSampledRows / layout.game_count, std::int64_t{1},
                                   layout.trajectory_count)) {}

void GapConsumer::consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) {
  for (std::int64_t row = 0; row < row_count; ++row, ++consumed_row_count_) {
    const auto append_to = [&](std::vector<double>& values) {
      for (const engine::FieldView& curve : fields) {
        for (std::size_t t = 0; t < layout_.time_count; ++t)
          values.push_back(curve(row, static_cast<int>(t)));
      }
    };
    const std::int64_t trajectory = consumed_row_count_ % layout_.trajectory_count;
    if (trajectory < sampled_per_game_ &&
        consumed_row_count_ / layout_.trajectory_count < kMaxSampledRows)
      append_to(sample_);
    if (layout_.game_count == 1 && !layout_.keeps_game_fits) continue;
    if (trajectory < kMaxSampledRows) append_to(game_rows_);
    if (trajectory + 1 == layout_.trajectory_count) fit_game();
  }
}

void GapConsumer::serialize(BinarySerializer& serializer) {
  serializer(consumed_row_count_, sample_, game_rows_, law_counts, game_fits[0], game_fits[1]);
  const auto is_valid = [&](const std::vector<GameFit>& fits) {
    return std::ssize(fits) ==
           (layout_.keeps_game_fits ? consumed_row_count_ / layout_.trajectory_count : 0);
  };
  BinarySerializer::require(std::ranges::all_of(game_fits, is_valid));
}

void GapConsumer::compute_medians(std::span<const double> rows, int curve_index,
                                  std::size_t unit_size, std::size_t stride, std::size_t offset,
                                  std::vector<double>& medians) const {
  const std::size_t width = 2 * layout_.time_count;
  const std::size_t unit_count = rows.size() / width / unit_size;
  medians.resize(layout_.time_count);
  for (std::size_t t = 0; t < layout_.time_count; ++t) {
    column_.clear();
    for (std::size_t unit = offset; unit < unit_count; unit += stride) {
      for (std::size_t k = unit * unit_size; k < (unit + 1) * unit_size; ++k)
        column_.push_back(rows[k * width + curve_index * layout_.time_count + t]);
    }
    const auto middle = column_.begin() + (std::ssize(column_) - 1) / 2;
    std::ranges::nth_element(column_, middle);
    medians[t] = *middle;
  }
}

std::vector<std::vector<double>> GapConsumer::compute_sections(std::span<const double> rows,
                                                               int curve_index,
                                                               std::size_t unit_size) const {
  const std::size_t unit_count = rows.size() / (2 * layout_.time_count) / unit_size;
  std::vector<std::vector<double>> sections(std::min(unit_count, kMaxSectionCount));
  for (std::size_t k = 0; k < sections.size(); ++k)
    compute_medians(rows, curve_index, unit_size, sections.size(), k, sections[k]);
  return sections;
}

void GapConsumer::fit_game() {
  for (const int index : {0, 1}) {
    compute_medians(game_rows_, index, 1, 1, 0, medians_);
    fitter_.fit(medians_, curve_);
    ++law_counts[index][static_cast<int>(curve_.law)];
    if (!layout_.keeps_game_fits) continue;
    if (layout_.is_sampled)
      fitter_.set_intervals(medians_, compute_sections(game_rows_, index, 1), 1, curve_);
    game_fits[index].push_back(
        {get_rate_estimate(curve_.geometric), get_rate_estimate(curve_.polynomial),
         curve_.plateau.value_or(kMissingEstimate), static_cast<int>(curve_.law)});
  }
  game_rows_.clear();
}

void GapConsumer::set_intervals(int curve_index, std::span<const double> medians,
                                GapCurve& curve) const {
  const bool is_population = layout_.game_count > 1;
  if (!is_population && !layout_.is_sampled) return;
  const auto unit_count =
      static_cast<double>(is_population ? layout_.game_count : layout_.trajectory_count);
  fitter_.set_intervals(
      medians, compute_sections(sample_, curve_index, is_population ? sampled_per_game_ : 1),
      std::min(kMaxSampledRows / unit_count, 1.0), curve);
}

}  // namespace ludyn::experiment

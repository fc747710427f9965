// Retains the data that `rates` needs besides the pooled medians: each game's curves, and a bounded
// sample of rows for the confidence intervals.
#pragma once

#include <array>

#include "experiments/rates/rate_fitter.hpp"
#include "plan/output_layout.hpp"

namespace ludyn::experiment {

Estimate get_rate_estimate(const std::optional<RateFit>& fit);

/// Consumes the fields `last_gap` (curve 0) and `average_gap` (curve 1).
class GapConsumer : public engine::RowConsumer {
 public:
  static constexpr std::size_t kLawCount = 4;

  struct GameFit {
    Estimate geometric_rate, polynomial_rate, plateau;
    std::int64_t law;
  };

  struct Layout {
    std::size_t time_count;
    std::int64_t game_count, trajectory_count;
    bool is_sampled;  ///< whether a game's trajectories differ
    bool keeps_game_fits;
  };

  GapConsumer(const RateFitter& fitter, const Layout& layout);

  void consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) override;
  void serialize(BinarySerializer& serializer) override;
  int get_state_version() const override { return 1; }

  /// Sets the curve's intervals, over the games of a population or else over the trajectories.
  void set_intervals(int curve_index, std::span<const double> medians, GapCurve& curve) const;

  std::array<std::array<double, kLawCount>, 2> law_counts{};
  std::array<std::vector<GameFit>, 2> game_fits;

 private:
  /// The medians at each time of the rows k with k / unit_size % stride == offset.
  void compute_medians(std::span<const double> rows, int curve_index, std::size_t unit_size,
                       std::size_t stride, std::size_t offset, std::vector<double>& medians) const;
  std::vector<std::vector<double>> compute_sections(std::span<const double> rows, int curve_index,
                                                    std::size_t unit_size) const;
  void fit_game();

  const RateFitter& fitter_;
  Layout layout_;
  std::int64_t sampled_per_game_;
  std::int64_t consumed_row_count_ = 0;
  std::vector<double> sample_, game_rows_;  // each row holds both curves
  std::vector<double> medians_;
  mutable std::vector<double> column_;
  GapCurve curve_;
};

}  // namespace ludyn::experiment

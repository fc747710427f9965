#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace ludyn::detail {

/// The solutions w of a growing set of equations <row, w> = 0.
///
/// The equations are stored in reduced form, w[basic] = T w[free], so T is small if either the rank
/// or the nullity is.
class NullSpace {
 public:
  explicit NullSpace(std::size_t variable_count);

  std::size_t get_dimension() const { return free_.size(); }

  /// Adds the row-major equations `rows` by elimination with complete pivoting. An equation with no
  /// pivot above `min_pivot` is skipped.
  void add_equations(std::span<const double> rows, double min_pivot);

  /// The positive solution that maximizes sum log w - <cost, w>, for costs in (0, 1]. Returns
  /// nullopt if some entry is provably below min_fraction <cost, w> in every solution w >= 0.
  std::optional<std::vector<double>> find_analytic_center(std::span<const double> cost,
                                                          double min_fraction) const;

 private:
  /// The orthogonal projection of (1, ..., 1) onto the null space, scaled entrywise by `scale`.
  std::vector<double> project_ones(std::span<const double> scale) const;

  std::vector<std::ptrdiff_t> basic_;
  std::vector<std::ptrdiff_t> free_;
  /// T, in row-major order.
  std::vector<double> dependence_;
};

}  // namespace ludyn::detail

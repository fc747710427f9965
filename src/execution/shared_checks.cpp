#include <algorithm>

#include "analysis/option_checks.hpp"
#include "execution/experiment.hpp"
#include "execution/starts.hpp"
#include "settings/learning_table.hpp"

namespace ludyn::experiment {
namespace {

/// For an unknown player count: pads the per-player lists to one length, and returns it.
int pad_player_lists(Learning& learning) {
  const auto for_each_list = [&](const auto& visit) {
    for_each_learning_setting([&]<class Value>(const LearningSetting&, Value Learning::* member) {
      if constexpr (requires(Value list) { list.resize(0); }) visit(learning.*member);
    });
    visit(learning.rules);
    for (auto& [name, values] : learning.parameters) visit(values);
  };
  std::size_t length = 1;
  for_each_list([&](const auto& list) { length = std::max(length, list.size()); });
  for_each_list([&](auto& list) {
    if (list.size() > 1) list.resize(length, auto(list.back()));
  });
  return static_cast<int>(length);
}

}  // namespace

void check_sweep_start(const Start& start, std::span<const SweepAxis> axes) {
  require(
      axes.empty() || !std::holds_alternative<Continuation>(start),
      "a sweep cannot continue a run; save its 'final' array as a .npy file and start from that");
}

std::vector<Point> check_shared_options(const Learning& learning, const Start& start,
                                        const Batch& batch, const Shape* shape,
                                        std::span<const SweepAxis> axes) {
  resolve(batch);
  check_sweep_start(start, axes);
  Learning inherited = inherit_settings(learning, start);
  const Shape assumed_shape = shape != nullptr ? *shape : Shape(pad_player_lists(inherited), 1);
  const auto player_count = static_cast<int>(assumed_shape.size());
  std::vector<Point> points = resolve_points(axes, player_count, inherited, batch.precision);
  for (const Point& point : points) check_random_feedback(point.learning, assumed_shape, 0);
  if (const auto* profile = std::get_if<Profile>(&start))
    validate_strategies(*profile, detail::get_expected_shape(*profile, shape), "--start");
  if (shape != nullptr) check_start_rows(start, *shape, batch);
  return points;
}

}  // namespace ludyn::experiment

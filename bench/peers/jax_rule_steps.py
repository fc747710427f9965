"""The shipped discrete rules by hand in JAX, with their default parameters.

Arrays are [action, trajectory] in reduced coordinates, and every list has one item per player.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from harness.workload import ETA, MAGNET_STRENGTH, Task
from peers import algebra, jax_choice
from peers.jax_tuned import WARM_UP_ITERATIONS, Arrays, make_field

MUTATION_RATE = 0.1

Field = Callable[[Arrays], Arrays]
State = Any  # a tree of arrays


@dataclass(frozen=True)
class Operations:
    """The implementations of the payoff field and the reductions that a variant selects."""

    task: Task
    field_method: str
    reduction_method: str
    method: str  # an integrator, or a projection: "sorted" or "newton:ITERATIONS"

    def make_gain_field(self, scale: float = 1) -> Field:
        tables = algebra.make_gain_tables(scale * self.task.payoffs)
        return make_field(self.task, tables, self.field_method)

    def compute_sum(self, rows: jax.Array) -> jax.Array:
        return jax_choice.REDUCTIONS[self.reduction_method](rows)

    def compute_maximum(self, rows: jax.Array) -> jax.Array:
        is_unrolled = self.reduction_method == "unrolled"
        return reduce(jnp.maximum, list(rows)) if is_unrolled else rows.max(axis=0)


@dataclass(frozen=True)
class Stepper:
    make_state: Callable[[Arrays], State]  # from the full starting strategies
    run_step: Callable[[jax.Array, State], State]  # the step index is 0-based
    compute_strategies: Callable[[State], Arrays]


def map_players(function: Callable[..., Any], *arguments: list[Any]) -> list[Any]:
    return [function(*values) for values in zip(*arguments, strict=True)]


def get_first_items(states: list[Any]) -> Arrays:
    return [state[0] for state in states]


def reduce_strategies(strategies: Arrays) -> Arrays:
    return [x[:-1] for x in strategies]


def make_gradient_stepper(operations: Operations, forecast: str | None) -> Stepper:
    """`forecast` is the gain of the extrapolation: "previous", "current", or None to omit it."""
    field, is_sorted = operations.make_gain_field(ETA), operations.method == "sorted"

    def project(point: State, gain: jax.Array) -> State:
        """A point is (reduced strategy, unused) if sorted, and otherwise (strategy, shift)."""
        x, shift = point
        if is_sorted:
            scores = x + gain + (operations.compute_sum(x) - 1)
            return jax_choice.SortedProjection().compute_strategy(scores), shift
        iteration_count = int(operations.method.partition(":")[2])
        newton = jax_choice.IterativeMap(1, "newton", iteration_count, operations.compute_sum)
        bases, shift = newton.apply_gain(x, gain, shift)
        return jnp.maximum(bases, 0), shift

    def get_strategies(points: list[State]) -> Arrays:
        strategies = get_first_items(points)
        return strategies if is_sorted else reduce_strategies(strategies)

    def replace_shift(point: State, source: State) -> State:
        return point[0], source[1]

    def make_state(starts: Arrays) -> State:
        gains = field(reduce_strategies(starts))
        points = [(x[:-1], None) if is_sorted else (x, jnp.zeros_like(x[0])) for x in starts]

        def refine_shifts(_: jax.Array, points: list[State]) -> list[State]:
            return map_players(replace_shift, points, map_players(project, points, gains))

        if not is_sorted:
            points = jax.lax.fori_loop(0, WARM_UP_ITERATIONS, refine_shifts, points)
        return points, gains if forecast == "previous" else None

    def run_step(_: jax.Array, state: State) -> State:
        points, gains = state
        if forecast != "previous":
            gains = field(get_strategies(points))
        if forecast:
            leading = map_players(project, points, gains)
            gains = field(get_strategies(leading))
            points = map_players(replace_shift, points, leading)
        return map_players(project, points, gains), gains if forecast == "previous" else None

    return Stepper(make_state, run_step, lambda state: get_strategies(state[0]))


def make_regret_stepper(operations: Operations, is_clipped: bool, is_predictive: bool) -> Stepper:
    field = operations.make_gain_field()

    def update_player(state: State, gain: jax.Array) -> State:
        x, *regrets = state  # of the leading actions, and of the last action
        mean_gain = operations.compute_sum(gain * x)
        increments = [gain - mean_gain, -mean_gain]
        regrets = [total + r for total, r in zip(regrets, increments, strict=True)]
        weights = [jnp.maximum(total, 0) for total in regrets]
        if is_clipped:
            regrets = weights
        if is_predictive:
            weights = [jnp.maximum(w + r, 0) for w, r in zip(weights, increments, strict=True)]
        weight_sum = operations.compute_sum(weights[0]) + weights[1]
        return jnp.where(weight_sum > 0, weights[0] * (1 / weight_sum), 1 / (len(x) + 1)), *regrets

    return Stepper(
        lambda starts: [(x[:-1], jnp.zeros_like(x[:-1]), jnp.zeros_like(x[0])) for x in starts],
        lambda _, states: map_players(update_player, states, field(get_first_items(states))),
        get_first_items,
    )


def make_fictitious_play_stepper(operations: Operations) -> Stepper:
    field = operations.make_gain_field()

    def update_player(index: jax.Array, x: jax.Array, gain: jax.Array) -> jax.Array:
        is_best = gain >= jnp.maximum(operations.compute_maximum(gain), 0)  # ties are not broken
        return x + (is_best.astype(x.dtype) - x) * (1 / (index + 2).astype(x.dtype))

    return Stepper(
        reduce_strategies,
        lambda index, x: map_players(partial(update_player, index), x, field(x)),
        list,
    )


def make_mutant_stepper(operations: Operations) -> Stepper:
    field = operations.make_gain_field(ETA)

    def update_player(state: State, gain: jax.Array) -> State:
        # softmax(log x + u) is proportional to x exp(u), so no logarithm is needed.
        x, last = state
        weights = x * jnp.exp(gain + ETA * MUTATION_RATE / (len(x) + 1) * (1 / x - 1 / last))
        scale = 1 / (operations.compute_sum(weights) + last)
        return weights * scale, last * scale

    return Stepper(
        lambda starts: [(x[:-1], x[-1]) for x in starts],
        lambda _, states: map_players(update_player, states, field(get_first_items(states))),
        get_first_items,
    )


def make_magnetic_stepper(operations: Operations) -> Stepper:
    decay = 1 / (1 + ETA * MAGNET_STRENGTH)
    field = operations.make_gain_field(ETA * decay)
    softmax = jax_choice.Softmax(operations.compute_sum)
    compute_strategies = partial(map_players, softmax.compute_strategy)

    def run_step(_: jax.Array, scores: Arrays) -> Arrays:
        return map_players(lambda y, g: decay * y + g, scores, field(compute_strategies(scores)))

    return Stepper(partial(map_players, softmax.make_state), run_step, compute_strategies)


def make_dual_averaging_stepper(operations: Operations) -> Stepper:
    task, field = operations.task, operations.make_gain_field()
    # The maximum norm is not invariant under shifts, so it also needs the last action's payoff.
    last_rows = [np.moveaxis(table, i, -1)[..., -1:] for i, table in enumerate(task.payoffs)]
    last_tables = [algebra.reduce_opponent_axes(row) for row in last_rows]
    last_field = make_field(task, last_tables, operations.field_method)
    softmax = jax_choice.Softmax(operations.compute_sum)

    def make_player_state(x: jax.Array) -> State:
        y = softmax.make_state(x)
        return x[:-1], y, jnp.zeros_like(y), jnp.zeros_like(x[:1]), jnp.ones_like(x[0])

    def update_player(state: State, gain: jax.Array, last_payoff: jax.Array) -> State:
        _, y, previous_gain, previous_last_payoff, error_sum = state
        last_error = last_payoff - previous_last_payoff
        norm = operations.compute_maximum(jnp.abs(gain - previous_gain + last_error))
        error_sum += jnp.maximum(norm, jnp.abs(last_error[0])) ** 2
        y += gain
        x = softmax.compute_strategy((y + gain) * jax.lax.rsqrt(error_sum))
        return x, y, gain, last_payoff, error_sum

    def run_step(_: jax.Array, states: list[State]) -> list[State]:
        x = get_first_items(states)
        return map_players(update_player, states, field(x), last_field(x))

    return Stepper(partial(map_players, make_player_state), run_step, get_first_items)


GRADIENT_STEPPERS = {
    "projected-gradient": partial(make_gradient_stepper, forecast=None),
    "optimistic-gradient": partial(make_gradient_stepper, forecast="previous"),
    "extragradient": partial(make_gradient_stepper, forecast="current"),
}
STEPPERS: dict[str, Callable[[Operations], Stepper]] = {
    **GRADIENT_STEPPERS,
    "regret-matching": partial(make_regret_stepper, is_clipped=False, is_predictive=False),
    "regret-matching+": partial(make_regret_stepper, is_clipped=True, is_predictive=False),
    "predictive-regret-matching+": partial(
        make_regret_stepper, is_clipped=True, is_predictive=True
    ),
    "fictitious-play": make_fictitious_play_stepper,
    "mutant-mwu": make_mutant_stepper,
    "magnetic-mirror-descent": make_magnetic_stepper,
    "adaptive-dual-averaging": make_dual_averaging_stepper,
}

"""The shipped flows by hand in JAX, and two integrators. Arrays are as in jax_rule_steps.py."""

from collections.abc import Sequence
from functools import partial, reduce

import jax
import jax.numpy as jnp

from peers import algebra
from peers.jax_rule_steps import Field, Operations, State, map_players
from peers.jax_tuned import Arrays

TEMPERATURE = 0.1
MAX_STEPS = 4000
# Dormand and Prince (1980). The last row is the solution, whose slope begins the next step.
DOPRI5_ROWS = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
DOPRI5_ERROR_WEIGHTS = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]


def _compute_smith_slope(operations: Operations, x: jax.Array, gain: jax.Array) -> jax.Array:
    def compute_net_inflow(source: jax.Array, difference: jax.Array) -> jax.Array:
        return difference * jnp.where(difference > 0, source, x)

    inflows = compute_net_inflow(x[:, None], gain - gain[:, None])  # [from, to, trajectory]
    return operations.compute_sum(inflows) + compute_net_inflow(1 - operations.compute_sum(x), gain)


def _compute_bnn_slope(operations: Operations, x: jax.Array, gain: jax.Array) -> jax.Array:
    mean_gain = operations.compute_sum(gain * x)
    excess = jnp.maximum(gain - mean_gain, 0)
    return excess - x * (operations.compute_sum(excess) + jnp.maximum(-mean_gain, 0))


def _compute_logit_slope(operations: Operations, x: jax.Array, gain: jax.Array) -> jax.Array:
    weights = jnp.exp(gain)
    return weights * (1 / (1 + operations.compute_sum(weights))) - x


SLOPES = {"smith": _compute_smith_slope, "bnn": _compute_bnn_slope, "logit": _compute_logit_slope}


def make_vector_field(rule: str, operations: Operations) -> Field:
    field = operations.make_gain_field(1 / TEMPERATURE if rule == "logit" else 1)
    return lambda x: map_players(partial(SLOPES[rule], operations), x, field(x))


def _combine_slopes(step_size: jax.Array, weights: Sequence[float], slopes: list[Arrays]) -> Arrays:
    def combine_player(*player_slopes: jax.Array) -> jax.Array:
        terms = [w * slope for w, slope in zip(weights, player_slopes, strict=True) if w]
        return step_size * algebra.sum_terms(terms)

    return map_players(combine_player, *slopes)


def _advance_point(
    x: Arrays, step_size: jax.Array, weights: Sequence[float], slopes: list[Arrays]
) -> Arrays:
    return map_players(jnp.add, x, _combine_slopes(step_size, weights, slopes))


def integrate_rk4(field: Field, x: Arrays, duration: jax.Array, tolerance: jax.Array) -> Arrays:
    """The classical method, with a fixed step size of at most tolerance^(1/4)."""
    step_count = jnp.minimum(jnp.ceil(duration * tolerance**-0.25), MAX_STEPS)
    step_size = duration / step_count

    def run_step(_: jax.Array, x: Arrays) -> Arrays:
        slopes = [field(x)]
        for weight in (0.5, 0.5, 1):
            slopes.append(field(_advance_point(x, step_size, [weight], slopes[-1:])))
        return _advance_point(x, step_size, [1 / 6, 1 / 3, 1 / 3, 1 / 6], slopes)

    final: Arrays = jax.lax.fori_loop(0, step_count.astype(int), run_step, x)
    return final


def integrate_dopri5(field: Field, x: Arrays, duration: jax.Array, tolerance: jax.Array) -> Arrays:
    """Dormand-Prince 5(4), with a step size for each trajectory."""

    def is_running(state: State) -> jax.Array:
        step_count, remaining_time, *_ = state
        return (step_count < MAX_STEPS) & (remaining_time.max() > 0)

    def attempt_step(state: State) -> State:
        step_count, remaining_time, step_size, x, slope = state
        step_size, slopes = jnp.minimum(step_size, remaining_time), [slope]
        for row in DOPRI5_ROWS:
            point = _advance_point(x, step_size, row, slopes)
            slopes.append(field(point))
        errors = _combine_slopes(step_size, DOPRI5_ERROR_WEIGHTS, slopes)
        error = reduce(jnp.maximum, [jnp.abs(e).max(axis=0) for e in errors]) / tolerance
        # The exponent is -1/4 instead of -1/5, because XLA does not vectorize a general power.
        factor = jnp.where(error < 1e4, jnp.clip(0.9 * jax.lax.rsqrt(jnp.sqrt(error)), 0.2, 5), 0.2)
        select = partial(jnp.where, error <= 1)
        return (
            step_count + 1,
            select(remaining_time - step_size, remaining_time),
            step_size * factor,
            map_players(select, point, x),
            map_players(select, slopes[-1], slope),
        )

    ones = jnp.ones_like(x[0][0])
    initial = (0, duration * ones, 0.05 * ones, x, field(x))
    final: Arrays = jax.lax.while_loop(is_running, attempt_step, initial)[3]
    return final


INTEGRATORS = {"rk4": integrate_rk4, "dopri5": integrate_dopri5}

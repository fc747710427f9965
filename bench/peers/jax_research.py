"""Populations, Lyapunov exponents and bandits in JAX. As in jax_tuned, the batch is the last axis,
coordinates are reduced, and the step loop is compiled. Solvers return a row per trajectory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from harness.workload import ETA, STEPS, Floats, Workload
from peers import algebra, jax_runtime

Scores = list[jax.Array]  # [row, trajectory] for each player
Solve = Callable[[], Any]

QR_INTERVAL = 50
EXPLORATION = 0.1


def _make_scores(work: Workload, starts: Floats) -> Scores:
    players = algebra.split_by_player(starts, work.shape)
    return [jax_runtime.to_device(work, np.log(x[:-1] / x[-1])) for x in players]


def _compute_strategies(scores: Scores) -> algebra.Profile:
    return [algebra.softmax(list(y), jnp.exp) for y in scores]


def _compute_finals(scores: Scores) -> jax.Array:
    rows = [row for x in _compute_strategies(scores) for row in (*x, 1 - algebra.sum_terms(x))]
    return jnp.stack(rows, axis=1)


def _apply_mirror_prox(tables: Sequence[Any], scores: Scores) -> Scores:
    def apply_update(point: Scores) -> Scores:
        x = _compute_strategies(point)
        others = partial(algebra.select_opponents, x)
        return [y + algebra.contract_table(tables[i], others(i)) for i, y in enumerate(scores)]

    return apply_update(apply_update(scores))


def make_population_solver(work: Workload, games: Floats, starts: Floats, fast_math: bool) -> Solve:
    """Solve for the final strategies of mirror-prox, with one game per trajectory."""
    by_game = [algebra.make_gain_tables(ETA * payoffs) for payoffs in games]
    by_player = zip(*by_game, strict=True)
    tables = [jax_runtime.to_device(work, np.stack(stack, axis=-1)) for stack in by_player]

    def solve(tables: Scores, scores: Scores) -> jax.Array:
        scores = jax.lax.fori_loop(0, STEPS, lambda _, y: _apply_mirror_prox(tables, y), scores)
        return _compute_finals(scores)

    scores = _make_scores(work, starts)
    return partial(jax_runtime.compile_solver(work, solve, fast_math), tables, scores)


def make_exponents_solver(work: Workload, games: Floats, starts: Floats, fast_math: bool) -> Solve:
    """Compute mirror-prox's full Lyapunov spectrum, and return its basis-independent sum."""
    tables = [t[..., None].astype(work.dtype) for t in algebra.make_gain_tables(ETA * games[0])]
    bounds = np.cumsum([actions - 1 for actions in work.shape])

    def run_step(y: jax.Array) -> jax.Array:
        return jnp.concatenate(_apply_mirror_prox(tables, jnp.split(y, bounds[:-1])))

    def advance_tangents(_: int, state: tuple[jax.Array, Scores]) -> tuple[jax.Array, Scores]:
        y, derivative = jax.linearize(run_step, state[0])
        return y, [derivative(tangent) for tangent in state[1]]

    def run_interval(_: int, state: Any) -> Any:
        y, tangents = jax.lax.fori_loop(0, QR_INTERVAL, advance_tangents, state[0])
        basis: Scores = []
        log_growth = state[1]
        for tangent in tangents:
            residual = tangent
            for direction in basis:
                residual = residual - direction * (residual * direction).sum(axis=0)
            norm = jnp.sqrt((residual * residual).sum(axis=0))
            basis.append(residual / norm)
            log_growth = log_growth + jnp.log(norm)
        return (y, basis), log_growth

    def solve(y: jax.Array) -> jax.Array:
        basis = [jnp.zeros_like(y).at[k].set(1) for k in range(len(y))]
        first = ((y, basis), jnp.zeros_like(y[0]))
        log_growth: jax.Array = jax.lax.fori_loop(0, STEPS // QR_INTERVAL, run_interval, first)[1]
        return log_growth[:, None] / STEPS

    scores = jnp.concatenate(_make_scores(work, starts))
    return partial(jax_runtime.compile_solver(work, solve, fast_math), scores)


def make_bandit_solver(work: Workload, games: Floats, starts: Floats, fast_math: bool) -> Solve:
    """Solve for the final strategies of importance-weighted FTRL, using JAX's generator."""
    payoffs = jnp.asarray(ETA * games[0].reshape(len(work.shape), -1), work.dtype)

    def run_step(scores: Scores, uniforms: jax.Array) -> tuple[Scores, None]:
        one_hot, probabilities, profile = [], [], jnp.zeros(len(starts), jnp.int32)
        for x, u, actions in zip(_compute_strategies(scores), uniforms, work.shape, strict=True):
            mixed = [p + EXPLORATION * (1 / actions - p) for p in (*x, 1 - algebra.sum_terms(x))]
            below = [algebra.sum_terms(mixed[:k]) <= u for k in range(1, actions)]
            action = algebra.sum_terms([is_below.astype(jnp.int32) for is_below in below])
            one_hot.append([(action == a).astype(work.dtype) for a in range(actions)])
            terms = [p * d for p, d in zip(mixed, one_hot[-1], strict=True)]
            probabilities.append(algebra.sum_terms(terms))
            profile = profile * actions + action
        players = zip(scores, one_hot, probabilities, payoffs, strict=True)
        return [y + u[profile] / p * (jnp.stack(d[:-1]) - d[-1]) for y, d, p, u in players], None

    def solve(scores: Scores) -> jax.Array:
        shape = (STEPS, len(work.shape), len(starts))
        uniforms = jax.random.uniform(jax.random.key(0), shape, jnp.float32).astype(work.dtype)
        return _compute_finals(jax.lax.scan(run_step, scores, uniforms)[0])

    return partial(jax_runtime.compile_solver(work, solve, fast_math), _make_scores(work, starts))

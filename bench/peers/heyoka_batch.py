"""The replicator flow by heyoka's Taylor integrator, with trajectories across SIMD lanes."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache

import heyoka
import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, validate_variant
from harness.workload import DURATION, Floats, Task
from peers import algebra
from peers.stack_offset import OFFSETS, bind_stack_offset

System = list[tuple[heyoka.expression, heyoka.expression]]

ORDERS = range(4, 20)
PASS_COUNT = 8  # passes over the sample per run, to amortize call overhead
MAX_EQUATIONS = 24  # larger systems spill Taylor coefficients and compile slowly


@dataclass(frozen=True)
class Variant:
    variables: str = "scores"
    copies: int = 1  # trajectories per SIMD lane, which share the step size selection
    batch: int = 8
    fast_math: bool = True
    compact_mode: bool = False
    stack_offset: int = 0
    extra_order: int = 0  # added to the minimum order that meets the error limit with one copy


@dataclass(frozen=True)
class Formulation:
    """The flow in one choice of variables. Coordinates are [coordinate, trajectory]."""

    system: Callable[[Floats, str], System]
    coordinates: Callable[[Floats, tuple[int, ...]], Floats]
    strategies: Callable[[Floats, tuple[int, ...]], Floats]


def tune_solver(task: Task) -> Candidate:
    @cache
    def find_min_order(variables: str) -> int:
        compact = Variant(variables, compact_mode=True)

        def meets_error_limit(order: int) -> bool:
            return validate_variant(task, _make_job(task, compact, order)).is_accurate

        return ORDERS.start + bisect_left(ORDERS, True, key=meets_error_limit)

    def run_variant(variant: Variant) -> Candidate:
        settings = asdict(variant)
        order = find_min_order(variant.variables) + settings.pop("extra_order")
        candidate = validate_variant(task, _make_job(task, variant, order), order=order, **settings)
        if candidate.is_accurate:
            return candidate
        # Shared step sizes change the error slightly, so a variant may need one more order.
        return validate_variant(
            task, _make_job(task, variant, order + 1), order=order + 1, **settings
        )

    equation_count = sum(actions - 1 for actions in task.work.shape)
    return tune_by_coordinate_search(
        Variant(),
        run_variant,
        variables=FORMULATIONS,
        copies=[count for count in (2, 4, 8) if count * equation_count <= MAX_EQUATIONS],
        batch=[16],
        stack_offset=OFFSETS,
        extra_order=[-1, 1],
        fast_math=[False],
        compact_mode=[True],
    )


def integrate_in_long_double(payoffs: Floats, starts: Floats) -> Floats:
    """Return the reference final strategies, with an error of about 1e-18 per step."""
    integrator = heyoka.taylor_adaptive(
        _make_full_system(payoffs, ""),
        starts[0].astype(np.longdouble),
        fp_type=np.longdouble,
        compact_mode=True,
    )
    finals = np.empty_like(starts)
    for start, final in zip(starts, finals, strict=True):
        integrator.state[:] = start
        integrator.propagate_for(np.longdouble(DURATION))
        final[:] = integrator.state
    return finals


def _make_job(task: Task, variant: Variant, order: int) -> Job:
    variables, shape = FORMULATIONS[variant.variables], task.work.shape
    system = [e for k in range(variant.copies) for e in variables.system(task.payoffs, f"_{k}")]
    integrator = heyoka.taylor_adaptive_batch(
        system,
        np.zeros((len(system), variant.batch)),
        # The tolerance only sets the order, which is ceil(1 - log(tolerance) / 2).
        tol=math.exp(3 - 2 * order),
        fast_math=variant.fast_math,
        compact_mode=variant.compact_mode,
        force_avx512=True,
    )
    coordinates = variables.coordinates(task.starts, shape)
    starts = np.ascontiguousarray(coordinates.T.reshape(-1, *integrator.state.T.shape).mT)
    ends = np.empty_like(starts)
    state, propagate_for = integrator.state, integrator.propagate_for
    batches = list(zip(starts, ends, strict=True)) * PASS_COUNT

    def run() -> None:
        for start, end in batches:
            state[:] = start
            propagate_for(DURATION)  # the system is autonomous, so the clock need not be reset
            end[:] = state

    def compute_finals() -> Floats:
        run()
        return variables.strategies(ends.mT.reshape(coordinates.T.shape).T, shape)

    return Job(
        PASS_COUNT * len(task.starts), bind_stack_offset(run, variant.stack_offset), compute_finals
    )


def _make_symbols(counts: list[int], suffix: str) -> algebra.Profile:
    return [
        [heyoka.expression(f"z{player}_{action}{suffix}") for action in range(count)]
        for player, count in enumerate(counts)
    ]


def _make_replicator(strategy: algebra.Operand, gains: algebra.Operand) -> System:
    """x_a' = x_a (g_a - <x, g>)."""
    if len(strategy) == 1:  # a Taylor series' square costs half as much as a product
        return [(strategy[0], (strategy[0] - strategy[0] ** 2) * gains[0])]
    mean = heyoka.sum([x * gain for x, gain in zip(strategy, gains, strict=True)])
    return [(x, x * (gain - mean)) for x, gain in zip(strategy, gains, strict=True)]


def _make_full_system(payoffs: Floats, suffix: str) -> System:
    """Return the standard replicator equations, independently of the reduced algebra."""
    x = _make_symbols(list(payoffs.shape[1:]), suffix)

    def average_over(table: Floats, others: algebra.Profile) -> heyoka.expression:
        if not others:
            return float(table)
        terms = zip(others[0], table, strict=True)
        return heyoka.sum([p * average_over(subtable, others[1:]) for p, subtable in terms])

    system = []
    for i, table in enumerate(payoffs):
        # Shift payoffs to be nonnegative: a negative mean makes sum(x) = 1 unstable.
        rows = np.moveaxis(table - table.min(), i, 0)
        system += _make_replicator(
            x[i], [average_over(row, algebra.select_opponents(x, i)) for row in rows]
        )
    return system


def _make_reduced_system(payoffs: Floats, suffix: str) -> System:
    x = _make_symbols([actions - 1 for actions in payoffs.shape[1:]], suffix)
    gains = algebra.compute_gains(algebra.make_gain_tables(payoffs), x)
    return [eq for pair in zip(x, gains, strict=True) for eq in _make_replicator(*pair)]


def _make_score_system(payoffs: Floats, suffix: str) -> System:
    scores = _make_symbols([actions - 1 for actions in payoffs.shape[1:]], suffix)

    def make_strategy(y_i: algebra.Operand) -> list[heyoka.expression]:
        # Dividing Taylor series costs no more than multiplying them, so no reciprocal is shared.
        if len(y_i) == 1:
            return [heyoka.sigmoid(y_i[0])]
        weights = [heyoka.exp(y) for y in y_i]
        return [weight / (1.0 + heyoka.sum(weights)) for weight in weights]

    gains = algebra.compute_gains(
        algebra.make_gain_tables(payoffs), [make_strategy(y) for y in scores]
    )
    return list(zip(algebra.flatten_profile(scores), algebra.flatten_profile(gains), strict=True))


FORMULATIONS = {
    "full": Formulation(_make_full_system, lambda x, _: x.T, lambda x, _: x.T),
    "reduced": Formulation(
        _make_reduced_system,
        lambda x, shape: np.concatenate([x_i[:-1] for x_i in algebra.split_by_player(x, shape)]),
        lambda x, shape: algebra.expand_strategies(algebra.group_by_player(list(x), shape)),
    ),
    "scores": Formulation(_make_score_system, algebra.compute_scores, algebra.compute_strategies),
}

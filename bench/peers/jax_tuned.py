"""Mirror-prox in optimized JAX.

The batch is the last axis and stays in cache, coordinates are reduced, and all steps are one
compiled loop.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial

import jax
import jax.numpy as jnp

from harness.tuning import Candidate, tune_by_coordinate_search, validate_variant
from harness.workload import ETA, Floats, MirrorProx, Task
from peers import algebra, jax_choice, jax_runtime
from peers.jax_choice import ChoiceMap, TwoActionMap

Arrays = list[jax.Array]  # one for each player

CONVERGED_ITERATIONS = 5
WARM_UP_ITERATIONS = 8
MAX_SORTED_ACTIONS = 6  # XLA's fusion duplicates work in larger sorting networks
MAX_UNROLLED_TERMS = 256  # per gain; compiling 840 can take tens of gigabytes
MAX_UNROLLED_ACTIONS = 16  # above this, the search starts from the matrix product


@dataclass(frozen=True)
class Variant:
    field: str = "unrolled"
    total: str = "unrolled"
    fast_math: bool = False
    batch: int = 256
    root: str = "closed"  # or METHOD:ITERATIONS, such as "newton:2"


def tune_solver(task: Task) -> Candidate:
    evaluate_cached = cache(partial(run_variant, task))
    shape = task.work.shape
    can_unroll = math.prod(shape) // min(shape) <= MAX_UNROLLED_TERMS
    is_large = max(shape) > MAX_UNROLLED_ACTIONS or not can_unroll
    initial = Variant(field="matmul", batch=128) if is_large else Variant()
    roots = _select_root_finders(task, lambda root: evaluate_cached(replace(initial, root=root)))
    return tune_by_coordinate_search(
        replace(initial, root=roots[0]),
        evaluate_cached,
        root=roots,
        batch=[512] if is_large else [128, 1024],
        field=["unrolled", "matmul"] if can_unroll else [],
        total=jax_choice.REDUCTIONS,
        fast_math=[True],
    )


def run_variant(task: Task, variant: Variant) -> Candidate:
    work = task.work
    assert isinstance(work, MirrorProx)
    maps = [_make_choice_map(task, actions, variant) for actions in work.shape]
    field = make_field(task, algebra.make_gain_tables(ETA * task.payoffs), variant.field)
    solve = jax_runtime.compile_solver(
        work, partial(_compute_finals, maps, field, work.steps), variant.fast_math
    )
    player_starts = algebra.split_by_player(task.tile_starts(variant.batch), work.shape)
    starts = [jax_runtime.to_device(work, x) for x in player_starts]
    job = jax_runtime.make_job(variant.batch, lambda: solve(starts), algebra.expand_strategies)
    return validate_variant(task, job, **asdict(variant))


def _get_power(task: Task) -> int | None:
    assert isinstance(task.work, MirrorProx)
    return jax_choice.POWERS.get(task.work.regularizer)


def _select_root_finders(task: Task, evaluate_root: Callable[[str], Candidate]) -> list[str]:
    """Return each applicable root finder, with the minimum accurate iteration count."""
    power, shape = _get_power(task), task.work.shape
    if power is None or all(TwoActionMap.supports(actions, power) for actions in shape):
        return ["closed"]
    newton = minimize_iterations(task, evaluate_root, "newton")
    if power != 1:
        return [newton, minimize_iterations(task, evaluate_root, "euler")]
    return [newton, "closed"] if max(shape) <= MAX_SORTED_ACTIONS else [newton]


def minimize_iterations(task: Task, evaluate_root: Callable[[str], Candidate], method: str) -> str:
    """Return METHOD:ITERATIONS with the minimum accurate iteration count."""

    def measure_max_error(root: str) -> float:
        return float(task.compute_errors(evaluate_root(root).job.compute_finals()).max())

    # Check the maximum error: too few iterations may affect only paths that change support.
    converged = f"newton:{CONVERGED_ITERATIONS}"
    max_allowed = max(task.work.get_error_limit(), 4 * measure_max_error(converged))

    def is_accurate(root: str) -> bool:
        return evaluate_root(root).is_accurate and measure_max_error(root) <= max_allowed

    roots = (f"{method}:{count}" for count in range(1, CONVERGED_ITERATIONS))
    return next(filter(is_accurate, roots), converged)


def _make_choice_map(task: Task, actions: int, variant: Variant) -> ChoiceMap:
    power, total = _get_power(task), jax_choice.REDUCTIONS[variant.total]
    if power is None:
        return jax_choice.Softmax(total)
    if TwoActionMap.supports(actions, power):
        return TwoActionMap(power)
    if variant.root == "closed":
        return jax_choice.SortedProjection()
    method, iterations = variant.root.split(":")
    return jax_choice.IterativeMap(power, method, int(iterations), total)


def make_field(task: Task, tables: list[Floats], method: str) -> Callable[[Arrays], Arrays]:
    """Return the function that contracts each player's table with the reduced strategies."""
    tables = [table.astype(task.work.dtype) for table in tables]

    def compute_gain(table: Floats, opponents: algebra.Profile) -> jax.Array:
        if method == "matmul":
            return algebra.contract_matrix(algebra.reshape_to_matrix(table), opponents)
        return algebra.contract_table(table[..., None], [list(x) for x in opponents])

    return lambda x: [compute_gain(t, algebra.select_opponents(x, i)) for i, t in enumerate(tables)]


def _compute_finals(
    maps: list[ChoiceMap], field: Callable[[Arrays], Arrays], steps: int, starts: Arrays
) -> Arrays:
    def compute_strategies(states: Arrays) -> Arrays:
        return [choice.compute_strategy(state) for choice, state in zip(maps, states, strict=True)]

    def apply_update(states: Arrays, point: Arrays, shifts: Arrays) -> tuple[Arrays, Arrays]:
        players = zip(maps, states, field(compute_strategies(point)), shifts, strict=True)
        updates = [choice.apply_gain(state, gain, shift) for choice, state, gain, shift in players]
        return [state for state, _ in updates], [shift for _, shift in updates]

    def run_step(_: int, carry: tuple[Arrays, Arrays]) -> tuple[Arrays, Arrays]:
        # Successive shifts differ by O(eta^2), so each is a warm start for the next.
        states, shifts = carry
        return apply_update(states, *apply_update(states, states, shifts))

    states = [choice.make_state(x) for choice, x in zip(maps, starts, strict=True)]
    shifts = [jnp.zeros_like(x[0]) for x in starts]
    if any(isinstance(choice, jax_choice.IterativeMap) for choice in maps):
        shifts = jax.lax.fori_loop(
            0, WARM_UP_ITERATIONS, lambda _, shifts: apply_update(states, states, shifts)[1], shifts
        )
    return compute_strategies(jax.lax.fori_loop(0, steps, run_step, (states, shifts))[0])

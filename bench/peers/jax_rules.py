"""Tuning of the shipped rules in JAX, with the data layout of jax_tuned.py."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial

import jax
import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, tune_tolerance, validate_variant
from harness.workload import Floats, FlowRule, ShippedRule, Task
from peers import algebra, jax_choice, jax_runtime
from peers.jax_rule_flows import INTEGRATORS, make_vector_field
from peers.jax_rule_steps import GRADIENT_STEPPERS, STEPPERS, Operations, reduce_strategies
from peers.jax_tuned import MAX_SORTED_ACTIONS, MAX_UNROLLED_TERMS, Arrays, minimize_iterations


@dataclass(frozen=True)
class Variant:
    method: str  # the integrator of a flow, or the root finder of a projection
    field: str
    total: str = "reduced"
    fast_math: bool = False
    batch: int = 256


def tune_solver(task: Task) -> Candidate:
    evaluate_cached = cache(partial(_run_variant, task))
    shape = task.work.shape
    fields = ["unrolled", "matmul"] if math.prod(shape) // min(shape) <= MAX_UNROLLED_TERMS else []
    initial = Variant("closed", "unrolled" if fields else "matmul")
    methods = _select_methods(task, lambda method: evaluate_cached(replace(initial, method=method)))
    return tune_by_coordinate_search(
        replace(initial, method=methods[0]),
        evaluate_cached,
        method=methods,
        field=fields,
        total=jax_choice.REDUCTIONS,
        batch=[128, 1024],
        fast_math=[True],
    )


def _select_methods(task: Task, evaluate_method: Callable[[str], Candidate]) -> list[str]:
    work = task.work
    assert isinstance(work, ShippedRule)
    if isinstance(work, FlowRule):
        return list(INTEGRATORS)
    if work.rule not in GRADIENT_STEPPERS:
        return ["closed"]
    newton = minimize_iterations(task, evaluate_method, "newton")
    return [newton, "sorted"] if max(work.shape) <= MAX_SORTED_ACTIONS else [newton]


def _run_variant(task: Task, variant: Variant) -> Candidate:
    work = task.work
    assert isinstance(work, ShippedRule)
    operations = Operations(task, variant.field, variant.total, variant.method)
    is_flow = isinstance(work, FlowRule)
    function = partial(_integrate_flow if is_flow else _run_steps, work.rule, operations)
    solve = jax_runtime.compile_solver(work, function, variant.fast_math)
    player_starts = algebra.split_by_player(task.tile_starts(variant.batch), work.shape)
    starts = [jax_runtime.to_device(work, x) for x in player_starts]

    def make_job(*tolerance: float) -> Job:
        def run_until(horizon: int) -> Arrays:
            finals: Arrays = jax.block_until_ready(solve(starts, horizon, *tolerance))
            return finals

        def compute_finals() -> Floats:
            return np.hstack(
                [algebra.expand_strategies(run_until(h)) for h in work.validation_horizons]
            )

        return Job(variant.batch, partial(run_until, work.horizon), compute_finals)

    if not is_flow:
        return validate_variant(task, make_job(), **asdict(variant))
    with np.errstate(invalid="ignore"):  # the loosest tolerances diverge
        return tune_tolerance(task, make_job, **asdict(variant))


def _run_steps(rule: str, operations: Operations, starts: Arrays, step_count: jax.Array) -> Arrays:
    stepper = STEPPERS[rule](operations)
    state = jax.lax.fori_loop(0, step_count, stepper.run_step, stepper.make_state(starts))
    return stepper.compute_strategies(state)


def _integrate_flow(
    rule: str, operations: Operations, starts: Arrays, duration: jax.Array, tolerance: jax.Array
) -> Arrays:
    field, dtype = make_vector_field(rule, operations), starts[0].dtype
    integrate = INTEGRATORS[operations.method]
    return integrate(
        field, reduce_strategies(starts), duration.astype(dtype), tolerance.astype(dtype)
    )

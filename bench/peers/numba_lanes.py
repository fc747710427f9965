"""Entropic mirror-prox in Numba, generated for one game, with trajectories across SIMD lanes.

Numba's exp is a library call, which stops a loop from vectorizing. So the state is the weights
x_a / x_last, and a step multiplies them by exp(gain): a short polynomial, since gains are small.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from textwrap import indent
from typing import Any

import numba
import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, validate_variant
from harness.workload import ETA, STEPS, Floats, Task
from peers import algebra
from peers.algebra import Operand
from peers.codegen import CodeBuilder

# Constant offsets into one flat array let LLVM prove that lanes do not alias.
KERNEL = """
def advance(weights):
    for _ in range({steps}):
        for lane in range({lanes}):
{body}
"""

jit = numba.njit(fastmath=True, error_model="numpy")


@dataclass(frozen=True)
class Variant:
    lanes: int = 64


def tune_solver(task: Task) -> Candidate:
    def run_variant(variant: Variant) -> Candidate:
        return validate_variant(task, _make_job(task, variant.lanes), **asdict(variant))

    return tune_by_coordinate_search(Variant(), run_variant, lanes=[320])


def _make_job(task: Task, lanes: int) -> Job:
    shape, real = task.work.shape, task.work.dtype
    source = _generate_kernel_source(ETA * task.payoffs, lanes)
    namespace: dict[str, Any] = {"real": real, "small_exp": _make_small_exp(task)}
    exec(source, namespace)
    advance = jit(namespace["advance"])
    starts = np.exp(algebra.make_scores(task, lanes)).astype(real)

    def run() -> Floats:
        weights = starts.copy()
        advance(weights.ravel())
        return weights

    return Job(
        lanes, run, lambda: algebra.compute_strategies(np.log(run(), dtype=np.float64), shape)
    )


def _generate_kernel_source(scaled_payoffs: Floats, lanes: int) -> str:
    shape, tables = scaled_payoffs.shape[1:], algebra.make_gain_tables(scaled_payoffs)
    builder = CodeBuilder()
    elements = [f"weights[{row * lanes} + lane]" for row in range(sum(shape) - len(shape))]
    weights = [builder.emit_assignment(element) for element in elements]

    def apply_update(point: Sequence[Operand]) -> list[Operand]:
        strategies = [algebra.normalize_weights(w) for w in algebra.group_by_player(point, shape)]
        field = algebra.flatten_profile(algebra.compute_gains(tables, strategies))
        return [w * gain.call_function("small_exp") for w, gain in zip(weights, field, strict=True)]

    updated = apply_update(apply_update(weights))
    stores = [f"{element} = {w.name}" for element, w in zip(elements, updated, strict=True)]
    body = indent("\n".join(builder.assignments + stores), " " * 12)
    return KERNEL.format(steps=STEPS, lanes=lanes, body=body)


def _make_small_exp(task: Task) -> Callable[[float], float]:
    """Return the lowest-degree Taylor polynomial of exp within one ulp for all of the gains."""
    real = task.work.dtype
    bound = ETA * max(np.ptp(table, axis=player).max() for player, table in enumerate(task.payoffs))
    term_count = 1
    while bound**term_count / math.factorial(term_count) > np.finfo(real).eps:
        term_count += 1
    coefficients = tuple(real(1 / math.factorial(power)) for power in reversed(range(term_count)))

    def small_exp(gain: Operand) -> Operand:
        value = coefficients[0]
        for index in range(1, term_count):
            value = value * gain + coefficients[index]
        return value

    polynomial: Callable[[float], float] = jit(small_exp)
    return polynomial

"""The replicator flow by diffrax's adaptive Runge-Kutta methods, in reduced scores."""

import math
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import diffrax
import jax
import jax.numpy as jnp

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, tune_tolerance
from harness.workload import DURATION, Task
from peers import algebra, jax_runtime

METHODS = {"dopri8": diffrax.Dopri8, "tsit5": diffrax.Tsit5}
BATCHES = {"cpu": [256, 1024], "cuda": [1 << 16, 1 << 19]}
MAX_STEPS = 20_000


@dataclass(frozen=True)
class Variant:
    batch: int
    method: str = "dopri8"
    vmap: bool = False  # True: a step size per trajectory; False: the batch is one ODE system


def tune_solver(task: Task) -> Candidate:
    batches = BATCHES[task.work.backend]
    parameters: dict[str, Any] = {"method": list(METHODS), "vmap": [True], "batch": batches}
    return tune_by_coordinate_search(Variant(batches[0]), partial(_run_variant, task), **parameters)


def _run_variant(task: Task, variant: Variant) -> Candidate:
    work = task.work
    tables = algebra.make_gain_tables(task.payoffs)

    def evaluate_field(_time: jax.Array, scores: jax.Array, _arguments: None) -> jax.Array:
        x = [algebra.softmax(y, jnp.exp) for y in algebra.group_by_player(scores, work.shape)]
        return jnp.stack(algebra.flatten_profile(algebra.compute_gains(tables, x)))

    def integrate(scores: jax.Array, tolerance: jax.Array) -> jax.Array:
        # A score's absolute error is its probability's relative error.
        controller = diffrax.PIDController(rtol=0, atol=tolerance)
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(evaluate_field),
            METHODS[variant.method](),
            t0=0,
            t1=DURATION,
            dt0=0.5,
            y0=scores,
            stepsize_controller=controller,
            adjoint=diffrax.ForwardMode(),  # a plain loop, with no checkpoints for gradients
            max_steps=MAX_STEPS,
            throw=False,
        )
        return jnp.where(solution.result == diffrax.RESULTS.successful, solution.ys[0], math.nan)

    function = jax.vmap(integrate, (1, None), 1) if variant.vmap else integrate
    solve = jax_runtime.compile_solver(work, function)
    starts = jax_runtime.to_device(work, algebra.make_scores(task, variant.batch))

    def make_job(tolerance: float) -> Job:
        to_strategies = partial(algebra.compute_strategies, shape=work.shape)
        return jax_runtime.make_job(variant.batch, lambda: solve(starts, tolerance), to_strategies)

    return tune_tolerance(task, make_job, **asdict(variant))

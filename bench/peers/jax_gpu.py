"""Entropic mirror-prox in JAX on a GPU.

Small games also try one array per score with an unrolled step loop, which lets XLA fuse several
steps into one kernel that keeps the scores in registers.
"""

from dataclasses import asdict, dataclass
from functools import partial

import jax
import jax.numpy as jnp

from harness.tuning import Candidate, select_better, tune_by_coordinate_search, validate_variant
from harness.workload import ETA, STEPS, Task
from peers import algebra, jax_runtime, jax_tuned

MAX_UNROLLED_ACTIONS = 64  # bounds the compilation time of a softmax's unrolled sum


@dataclass(frozen=True)
class Variant:
    batch: int
    unroll: int = 1


def tune_solver(task: Task) -> Candidate:
    is_small, batches = task.work.is_small, task.work.gpu_batch_sizes
    totals = ["reduced"] if max(task.work.shape) > MAX_UNROLLED_ACTIONS else ["unrolled", "reduced"]
    stacked = tune_by_coordinate_search(
        jax_tuned.Variant("unrolled" if is_small else "matmul", totals[0], batch=batches[0]),
        partial(jax_tuned.run_variant, task),
        total=totals,
        batch=batches,
    )
    if not is_small:
        return stacked
    separate = tune_by_coordinate_search(
        Variant(batches[0]), partial(_run_variant, task), unroll=[4, 10], batch=batches
    )
    return select_better(stacked, separate)


def _run_variant(task: Task, variant: Variant) -> Candidate:
    work = task.work
    tables = algebra.make_gain_tables(ETA * task.payoffs)

    def run_step(_: int, scores: list[jax.Array]) -> list[jax.Array]:
        return algebra.run_entropic_step(tables, scores, jnp.exp)

    def advance(scores: jax.Array) -> jax.Array:
        return jnp.stack(jax.lax.fori_loop(0, STEPS, run_step, list(scores), unroll=variant.unroll))

    solve = jax_runtime.compile_solver(work, advance)
    starts = jax_runtime.to_device(work, algebra.make_scores(task, variant.batch))
    to_strategies = partial(algebra.compute_strategies, shape=work.shape)
    job = jax_runtime.make_job(variant.batch, lambda: solve(starts), to_strategies)
    return validate_variant(task, job, **asdict(variant))

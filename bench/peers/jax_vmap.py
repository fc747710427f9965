"""Entropic mirror-prox in straightforward JAX: a single-trajectory function under `vmap`."""

import jax
import jax.numpy as jnp
import numpy as np

from harness.tuning import Candidate, validate_variant
from harness.workload import ETA, STEPS, Task
from peers import jax_runtime

BATCH_SIZE = 256


def tune_solver(task: Task) -> Candidate:
    work = task.work
    payoffs = task.payoffs.astype(work.dtype)
    players = list(range(len(payoffs)))

    def apply_update(scores: list[jax.Array], point: list[jax.Array]) -> list[jax.Array]:
        x = [jax.nn.softmax(y) for y in point]

        def compute_payoff_vector(i: int) -> jax.Array:
            others = [operand for j in players if j != i for operand in (x[j], [j])]
            return jnp.einsum(payoffs[i], players, *others, [i])

        return [y + ETA * compute_payoff_vector(i) for i, y in enumerate(scores)]

    def compute_final(start: jax.Array) -> jax.Array:
        scores = jnp.split(jnp.log(start), np.cumsum(work.shape)[:-1])
        scores = jax.lax.fori_loop(
            0, STEPS, lambda _, y: apply_update(y, apply_update(y, y)), scores
        )
        return jnp.concatenate([jax.nn.softmax(y) for y in scores])

    solve = jax_runtime.compile_solver(work, jax.vmap(compute_final))
    starts = jax_runtime.to_device(work, task.tile_starts(BATCH_SIZE))
    return validate_variant(
        task, jax_runtime.make_job(BATCH_SIZE, lambda: solve(starts), np.asarray), batch=BATCH_SIZE
    )

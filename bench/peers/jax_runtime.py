"""Configuration, device placement and compilation for the JAX-based peers."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from harness.timing import Job
from harness.workload import Floats, Workload

# JAX reads the environment at its first use of a device.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # leave GPU memory to other solvers
# On the CPU, a loop under this size is compiled as one function, not dispatched kernel by kernel.
FUSE_LOOPS_FLAG = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
os.environ["XLA_FLAGS"] = f"{FUSE_LOOPS_FLAG} {os.environ.get('XLA_FLAGS', '')}"
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")  # no TF32


def to_device(work: Workload, array: Floats) -> jax.Array:
    try:
        device = jax.devices(work.backend)[0]
    except RuntimeError as failure:
        raise ModuleNotFoundError(f"JAX cannot use {work.backend}: {failure}") from failure
    return jax.device_put(np.ascontiguousarray(array, work.dtype), device)


def compile_solver(work: Workload, function: Callable[..., Any], fast_math: bool = False) -> Any:
    options = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": fast_math}
    return jax.jit(function, compiler_options=options if work.backend == "cpu" else None)


def make_job(
    trajectory_count: int, solve: Callable[[], Any], to_strategies: Callable[[Any], Floats]
) -> Job:
    """Wrap `solve` in a Job. `to_strategies` converts its output after the copy to the host."""
    return Job(
        trajectory_count,
        run=lambda: jax.block_until_ready(solve()),
        compute_finals=lambda: to_strategies(jax.device_get(solve())),
    )

"""Entropic mirror-prox as a plain CUDA kernel: a thread per trajectory, scores in registers."""

from dataclasses import asdict, dataclass
from textwrap import indent

import cupy
import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, validate_variant
from harness.workload import ETA, STEPS, Floats, Task
from peers import algebra
from peers.codegen import CodeBuilder

TRAJECTORY_COUNT = 1 << 22

KERNEL = """
using real = {real};

extern "C" __global__ void advance(const real* starts, real* finals) {{
  const int count = gridDim.x * blockDim.x;
  const int trajectory = blockIdx.x * blockDim.x + threadIdx.x;
  real y[{rows}];
  for (int row = 0; row < {rows}; ++row) y[row] = starts[row * count + trajectory];
  for (int step = 0; step < {steps}; ++step) {{
{body}
  }}
  for (int row = 0; row < {rows}; ++row) finals[row * count + trajectory] = y[row];
}}
"""


@dataclass(frozen=True)
class Variant:
    fast_math: bool = True
    block: int = 256


def tune_solver(task: Task) -> Candidate:
    shape = task.work.shape
    scores = algebra.make_scores(task, TRAJECTORY_COUNT) / np.log(2)
    starts = cupy.asarray(scores.astype(task.work.dtype))
    ends = cupy.empty_like(starts)
    source = _generate_kernel_source(task)

    def run_variant(variant: Variant) -> Candidate:
        options = ("--use_fast_math",) if variant.fast_math else ()
        kernel = cupy.RawKernel(source, "advance", options=options)

        def run() -> None:
            kernel((TRAJECTORY_COUNT // variant.block,), (variant.block,), (starts, ends))
            cupy.cuda.runtime.deviceSynchronize()

        def compute_finals() -> Floats:
            run()
            return algebra.compute_strategies(ends.get()[:, : task.work.sample] * np.log(2), shape)

        return validate_variant(task, Job(TRAJECTORY_COUNT, run, compute_finals), **asdict(variant))

    return tune_by_coordinate_search(Variant(), run_variant, fast_math=[False], block=[64, 128])


def _generate_kernel_source(task: Task) -> str:
    """Scores are in base 2, because exp2 is one instruction in single precision."""
    tables = algebra.make_gain_tables(ETA / np.log(2) * task.payoffs)
    row_count = sum(table.shape[-1] for table in tables)
    builder = CodeBuilder()
    scores = [builder.emit_assignment(f"y[{row}]") for row in range(row_count)]
    updated = algebra.run_entropic_step(tables, scores, lambda y: y.call_function("exp2"))
    lines = [f"const real {assignment};" for assignment in builder.assignments]
    lines += [f"y[{row}] = {y.name};" for row, y in enumerate(updated)]
    real = {"f32": "float", "f64": "double"}[task.work.precision]
    body = indent("\n".join(lines), " " * 4)
    return KERNEL.format(real=real, rows=row_count, steps=STEPS, body=body)

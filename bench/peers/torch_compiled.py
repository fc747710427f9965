"""Entropic mirror-prox under `torch.compile`, with several steps per compiled call."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from harness.timing import Job
from harness.tuning import Candidate, tune_by_coordinate_search, validate_variant
from harness.workload import ETA, Floats, MirrorProx, Task, Workload
from peers import algebra

Tensors = list[torch.Tensor]
Step = Callable[[Tensors], Tensors]

torch.set_float32_matmul_precision("highest")  # no TF32


@dataclass(frozen=True)
class Variant:
    batch: int
    unroll: int = 2  # divides the number of steps


def tune_solver(task: Task) -> Candidate:
    if task.work.backend == "cuda" and not torch.cuda.is_available():
        raise ModuleNotFoundError("PyTorch cannot use CUDA")
    batches = task.work.gpu_batch_sizes
    return tune_by_coordinate_search(
        Variant(batches[0]), partial(_run_variant, task), batch=batches, unroll=[10]
    )


def _run_variant(task: Task, variant: Variant) -> Candidate:
    work = task.work
    assert isinstance(work, MirrorProx)
    tables = algebra.make_gain_tables(ETA * task.payoffs)
    scores = _to_device(work, algebra.make_scores(task, variant.batch))
    if work.is_small:
        # With a tensor for each score, the steps are one pointwise kernel.
        starts = [row.clone() for row in scores]
        step = _trace_step(partial(algebra.run_entropic_step, tables, exp=torch.exp), starts)
    else:
        starts = [rows.clone() for rows in scores.split([n - 1 for n in work.shape])]
        matrices = [_to_device(work, algebra.reshape_to_matrix(table)) for table in tables]
        step = _trace_step(partial(_run_matrix_step, matrices), starts)

    def run_steps(state: Tensors) -> Tensors:
        for _ in range(variant.unroll):
            state = step(state)
        return state

    torch.compiler.reset()  # variants share one function, whose recompilations are limited
    advance = torch.compile(run_steps, fullgraph=True, dynamic=False)

    def run() -> Tensors:
        state = starts
        for _ in range(work.steps // variant.unroll):
            state = advance(state)
        torch.get_device_module(work.backend).synchronize()
        return state

    def compute_finals() -> Floats:
        return algebra.compute_strategies(
            torch.vstack(run())[:, : work.sample].cpu().numpy(), work.shape
        )

    return validate_variant(task, Job(variant.batch, run, compute_finals), **asdict(variant))


def _to_device(work: Workload, array: Floats) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, work.dtype)).to(work.backend)


def _trace_step(step: Step, example: Tensors) -> Step:
    """Trace `step` into an FX graph, so that the compiler sees no NumPy operations."""
    graph: Step = make_fx(lambda state: step(state))(example)
    return graph


def _run_matrix_step(matrices: Tensors, scores: Tensors) -> Tensors:
    def apply_update(point: Tensors) -> Tensors:
        weights = [torch.exp(y) for y in point]
        x = [w * (1 / (1 + w.sum(dim=0))) for w in weights]
        return [
            y + algebra.contract_matrix(matrix, algebra.select_opponents(x, i))
            for i, (y, matrix) in enumerate(zip(scores, matrices, strict=True))
        ]

    return apply_update(apply_update(scores))

"""The adapter for toolkits that run a discrete rule one trajectory at a time."""

from collections.abc import Callable

import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, validate_variant
from harness.workload import Floats, ShippedRule, Task

# (payoffs, each player's start, step count) -> each player's final strategy
Solver = Callable[[Floats, list[Floats], int], list[Floats]]


def validate_serial_solver(task: Task, solvers: dict[str, Solver]) -> Candidate:
    work = task.work
    assert isinstance(work, ShippedRule)
    solve = solvers[work.rule]
    starts = [np.split(start, np.cumsum(work.shape)[:-1]) for start in task.starts]

    def run_steps(step_count: int) -> Floats:
        return np.array([np.concatenate(solve(task.payoffs, x, step_count)) for x in starts])

    def compute_finals() -> Floats:
        return np.hstack([run_steps(horizon) for horizon in work.validation_horizons])

    return validate_variant(task, Job(len(starts), lambda: run_steps(work.horizon), compute_finals))

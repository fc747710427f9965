"""The replicator flow through Nashpy's public API, with one call per trajectory."""

import nashpy
import numpy as np

from harness.timing import Job
from harness.tuning import Candidate, validate_variant
from harness.workload import DURATION, Floats, Task

# Output times. Nashpy's integrator fails after 500 steps between two of them.
TIMES = np.linspace(0, DURATION, 11)


def tune_solver(task: Task) -> Candidate:
    # Shift payoffs to be nonnegative: a negative mean makes sum(x) = 1 unstable.
    game = nashpy.Game(*(task.payoffs - task.payoffs.min()))

    def compute_final(start: Floats) -> Floats:
        row, column = np.split(start, task.work.shape[:1])
        return np.hstack([x[-1] for x in game.asymmetric_replicator_dynamics(row, column, TIMES)])

    def compute_finals() -> Floats:
        return np.array([compute_final(start) for start in task.starts])

    return validate_variant(task, Job(len(task.starts), compute_finals, compute_finals))

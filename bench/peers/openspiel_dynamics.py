"""The replicator flow by OpenSpiel's vector field and SciPy's `odeint`."""

import warnings

import numpy as np
from open_spiel.python.egt import dynamics
from scipy.integrate import odeint

from harness.timing import Job
from harness.tuning import Candidate, tune_tolerance
from harness.workload import DURATION, Floats, Task

MAX_STEPS = 10_000


def tune_solver(task: Task) -> Candidate:
    # Shift payoffs to be nonnegative: a negative mean makes sum(x) = 1 unstable.
    field = dynamics.MultiPopulationDynamics(task.payoffs - task.payoffs.min(), dynamics.replicator)

    def make_job(tolerance: float) -> Job:
        def compute_finals() -> Floats:
            settings = {"rtol": tolerance, "atol": tolerance, "mxstep": MAX_STEPS}
            return np.array([odeint(field, x, [0, DURATION], **settings)[-1] for x in task.starts])

        return Job(len(task.starts), compute_finals, compute_finals)

    with warnings.catch_warnings(action="ignore"):  # the loosest tolerances diverge
        return tune_tolerance(task, make_job)

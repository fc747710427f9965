"""The replicator flow in SciPy and in game theory toolkits, which integrate one trajectory."""

from functools import partial
from importlib.util import find_spec

import numpy as np

from harness.session import Session
from harness.timing import pin_to_one_core
from harness.workload import DURATION, Flow, parse_shape

SHAPES = ["3x3"]
PEERS = {"openspiel": None, "nashpy": None}
ERROR = 1e-5  # Nashpy has no tolerance parameter, and does not always reach 1e-6
SAMPLE_SIZE = 8  # these peers take tens of milliseconds per trajectory
LARGE_RUN = "simulate random:300x300 -n 1 --backend cpu --threads 1"
LARGE_DURATION = 20


@pin_to_one_core()
def run_section(session: Session) -> None:
    workloads = [
        Flow(game=game, error=ERROR, sample=SAMPLE_SIZE)
        for game in session.selection.select_games(SHAPES, max_actions=4, max_profiles=16)
        if len(parse_shape(game)) == 2
    ]
    title = f"Replicator flow to time {DURATION:g} in the toolkits, one core"
    session.run_table(title, workloads, PEERS)
    if not session.selection.peers and not session.selection.shapes and find_spec("scipy"):
        _compare_large_trajectory(session)


def _compare_large_trajectory(session: Session) -> None:
    """Time the whole command against DOP853 at the loosest tolerance that is as accurate."""
    from peers.scipy_dop853 import integrate_flow

    command = f"{LARGE_RUN} --time {LARGE_DURATION}"
    arrays = session.ludyn.compute_arrays(command)
    integrate = partial(integrate_flow, arrays["payoffs"], arrays["start"][0], LARGE_DURATION)
    expected = integrate(1e-14)
    error = np.abs(arrays["final"][0] - expected).max()
    tolerance = 1e-4
    while tolerance > 1e-13 and np.abs(integrate(tolerance) - expected).max() > error:
        tolerance /= 2
    label = "Speedup over SciPy's DOP853, one 300x300 trajectory"
    times = session.time_runs(partial(integrate, tolerance), command)
    session.report.add_min_target(2, label, session.report.add_ratios(label, *times))

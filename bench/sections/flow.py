"""The replicator flow on one core, at equal measured error."""

from harness.session import Session
from harness.timing import pin_to_one_core
from harness.workload import DURATION, Flow

SHAPES = ["2x2", "2x3", "3x3", "4x4", "2x2x2", "2x3x4", "random:3x3"]
ERRORS = [1e-6, 1e-10]
PEERS = {"heyoka": None, "diffrax": ["3x3", "2x2x2"]}


@pin_to_one_core()
def run_section(session: Session) -> None:
    workloads = [
        Flow(game=game, error=error)
        for game in session.selection.select_games(SHAPES, max_actions=4, max_profiles=24)
        for error in session.selection.errors or ERRORS
    ]
    title = f"Replicator flow to time {DURATION:g} at equal error, one core"
    rows = session.run_table(title, workloads, PEERS)
    session.report.add_ratio_target(2, "Flow vs heyoka, minimum", rows, "heyoka")

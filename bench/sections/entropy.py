"""Entropic mirror-prox on one core."""

from statistics import geometric_mean

from harness.session import Session
from harness.timing import pin_to_one_core
from harness.workload import STEPS

SHAPES = ["2x2", "2x3", "3x3", "5x5", "10x10", "24x24", "64x64"]
SHAPES += ["2x2x2", "2x3x4", "4x4x4", "8x8x8", "2x2x2x2", "4x4x4x4"]
PEERS = {"jax": None, "jax-vmap": ["3x3", "64x64", "2x2x2"], "numba": ["3x3", "10x10", "2x2x2"]}


@pin_to_one_core()
def run_section(session: Session) -> None:
    games = session.selection.select_games(SHAPES, max_actions=64, max_profiles=4096)
    workloads = session.selection.make_mirror_prox_workloads(games)
    title = f"Entropic mirror-prox, {STEPS} steps, one core"
    rows = session.run_table(title, workloads, PEERS)
    session.report.add_ratio_target(2, "Entropy vs JAX, geomean", rows, "jax", geometric_mean)
    session.report.add_ratio_target(1, "Entropy vs Numba, minimum", rows, "numba")

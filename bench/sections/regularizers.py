"""Mirror-prox with the regularizers other than entropy, on one core."""

from statistics import geometric_mean

from harness.report import Row
from harness.session import Session
from harness.timing import pin_to_one_core
from harness.workload import STEPS

NAMES = ["euclidean", "tsallis:0.5", "tsallis:0.8", "tsallis:1.5", "log-barrier"]
SHAPES = ["3x3", "2x2x2", "10x10"]


@pin_to_one_core()
def run_section(session: Session) -> None:
    rows: list[Row] = []
    for regularizer in session.selection.regularizers or NAMES:
        games = session.selection.select_games(SHAPES, max_actions=12, max_profiles=144)
        workloads = session.selection.make_mirror_prox_workloads(games, regularizer=regularizer)
        title = f"Mirror-prox with {regularizer}, {STEPS} steps, one core"
        rows += session.run_table(title, workloads, {"jax": None})
    session.report.add_ratio_target(1, "Regularizers vs JAX, minimum", rows, "jax")
    session.report.add_ratio_target(
        1.5, "Regularizers vs JAX, geomean", rows, "jax", geometric_mean
    )

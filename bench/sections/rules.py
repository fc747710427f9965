"""Written rules on one core: their overhead and latency, and the shipped rules against peers."""

from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from harness.program import BATCH_SECONDS
from harness.session import Session
from harness.timing import pin_to_one_core
from harness.workload import STEPS, DiscreteRule, FlowRule, ShippedRule, parse_shape

GRADIENT_NAMES = ["projected-gradient", "optimistic-gradient", "extragradient"]
REGRET_NAMES = ["regret-matching", "regret-matching+", "predictive-regret-matching+"]
ENTROPIC_NAMES = ["mutant-mwu", "magnetic-mirror-descent", "adaptive-dual-averaging"]
FLOW_NAMES = ["smith", "bnn", "logit"]
NAMES = [*GRADIENT_NAMES, *REGRET_NAMES, "fictitious-play", *ENTROPIC_NAMES, *FLOW_NAMES]
TOOLKIT_RULES = {
    "noregret": ["projected-gradient", *REGRET_NAMES],
    "openspiel-rules": [*REGRET_NAMES[:2], "fictitious-play", "magnetic-mirror-descent"],
}

OVERHEAD_SHAPES = ["2x2", "3x3", "2x2x2", "10x10", "20x20", "64x64"]
JAX_SHAPES = ["3x3", "10x10"]
TOOLKIT_SHAPES = ["zero-sum:3x3", "zero-sum:10x10"]
FLOW_DURATION = 20
FLOW_ERRORS = {"f32": 1e-4, "f64": 1e-6}
TOOLKIT_STEPS = 200
TOOLKIT_SAMPLE_SIZE = 2  # a toolkit takes up to milliseconds per step
MIRROR_PROX_TEXT = """parameter eta = 0.1
state y = log(start)
strategy = softmax(y)
step:
    leading = softmax(y + eta * payoffs(strategy))
    y = y + eta * payoffs(leading)
"""


@pin_to_one_core()
def run_section(session: Session) -> None:
    if not session.selection.peers and not session.selection.rules:
        session.report.print_line("\nWritten rules without peers, one core")
        with TemporaryDirectory() as directory:
            _measure_overhead(session, Path(directory, "mirror-prox.rule"))
            _measure_first_result(session, Path(directory, "new.rule"))
    _compare_with_jax(session)
    _compare_with_toolkits(session)


def _measure_overhead(session: Session, rule_path: Path) -> None:
    rule_path.write_text(MIRROR_PROX_TEXT)
    games = session.selection.select_games(OVERHEAD_SHAPES, max_actions=64, max_profiles=4096)
    label, ratios = "Time of written / built-in mirror-prox", []
    for work in session.selection.make_mirror_prox_workloads(games):
        options = f"--steps {work.steps} --precision {work.precision} --backend cpu --threads 1"
        built_in, written = (
            f"simulate {work.game} {options} --dynamics {rule}" for rule in ("ftrl+", rule_path)
        )
        count = session.ludyn.calibrate_batch_size(built_in, BATCH_SECONDS["cpu"])
        times = session.time_runs(f"{written} -n {count}", f"{built_in} -n {count}")
        ratios.append(session.report.add_ratios(f"{label}, {work.game} {work.precision}", *times))
    session.report.add_max_target(1.3, f"{label}, maximum of {len(ratios)}", max(ratios))


def _measure_first_result(session: Session, rule_path: Path) -> None:
    """Time a whole process with default options. The CPU back end caches nothing on disk."""
    label, latencies = "First result of a new rule, ms", []
    for template, horizon in [("optimistic-gradient", "--steps 100"), ("smith", "--time 1")]:
        rule_path.write_text(session.ludyn.run(f"rules {template}").stdout)
        [times] = session.time_runs(f"simulate harmonic:3x3 --dynamics {rule_path} {horizon}")
        milliseconds = [1e3 * elapsed for elapsed in times]
        latencies.append(session.report.add_measurement(f"{label}, {template}", milliseconds))
    session.report.add_max_target(200, f"{label}, maximum", max(latencies))


def _format_interior_start(game: str) -> str:
    """Return x_a proportional to a + 1. The barycenter is an equilibrium of a harmonic game."""
    strategies = [[2 * a / (n * (n + 1)) for a in range(1, n + 1)] for n in parse_shape(game)]
    return ";".join(",".join(map(str, strategy)) for strategy in strategies)


def _make_workload(rule: str, game: str, precision: str) -> ShippedRule:
    if rule in FLOW_NAMES:
        error = FLOW_ERRORS[precision]
        return FlowRule(
            rule=rule, game=game, precision=precision, horizon=FLOW_DURATION, error=error
        )
    # mutant-mwu is unstable from the random starts that are nearest to the boundary.
    start = _format_interior_start(game) if rule == "mutant-mwu" else "random"
    return DiscreteRule(rule=rule, game=game, precision=precision, horizon=STEPS, start=start)


def _compare_with_jax(session: Session) -> None:
    workloads = [
        _make_workload(rule, game, precision)
        for rule in session.selection.rules or NAMES
        for game in session.selection.select_games(JAX_SHAPES, max_actions=12, max_profiles=144)
        for precision in session.selection.precisions
    ]
    title = f"Shipped rules, {STEPS} steps or time {FLOW_DURATION}, one core"
    rows = session.run_table(title, workloads, {"jax-rules": None})
    label = "Shipped rules vs JAX, geomean"
    session.report.add_ratio_target(2, label, rows, "jax-rules", geometric_mean)


def _compare_with_toolkits(session: Session) -> None:
    # OpenSpiel's magnetic mirror descent requires a two-player zero-sum game.
    games = session.selection.select_games(TOOLKIT_SHAPES, max_actions=10, max_profiles=100)
    games = [f"zero-sum:{game.rpartition(':')[2]}" for game in games if len(parse_shape(game)) == 2]
    make_workload = partial(DiscreteRule, horizon=TOOLKIT_STEPS, sample=TOOLKIT_SAMPLE_SIZE)
    for peer, names in TOOLKIT_RULES.items():
        workloads = [
            make_workload(rule=rule, game=game)
            for rule in names
            if rule in (session.selection.rules or NAMES)
            for game in games
        ]
        title = f"Shipped rules against {peer}, {TOOLKIT_STEPS} steps, one core"
        rows = session.run_table(title, workloads, {peer: None})
        session.report.add_ratio_target(100, f"Shipped rules vs {peer}, minimum", rows, peer)

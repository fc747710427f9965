"""The Python package: call overhead, large calls against the command line, and plot time."""

import io
import tempfile
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from harness.session import Session
from harness.timing import ROUND_SECONDS, collect_samples

Call = tuple[str, Any, dict[str, Any]]

SMALL_CALLS: list[Call] = [
    ("simulate", "siege", {"time": 10, "n": 1}),
    ("simulate", np.arange(24.0).reshape(3, 2, 2, 2) % 5, {"dynamics": "ftrl", "steps": 9, "n": 9}),
    ("simulate", "sato", {"time": 10, "start": [[0.5, 0.3, 0.2]] * 2, "record_every": 0.1}),
    ("recurrence", "sato", {"time": 20, "radius": 0.1, "n": 100}),
    ("analyze", "twins", {}),
]
LARGE_CALLS: list[Call] = [
    ("simulate", "harmonic:3x3", {"dynamics": "ftrl+", "steps": 1000, "n": 1e6}),
    ("simulate", "harmonic:3x3", {"dynamics": "ftrl+", "steps": 10, "n": 1e6}),
    ("recurrence", "harmonic:2x2x2", {"time": 50, "radius": 0.1, "n": 1e6}),
    ("converge", "random:3x3", {"time": 100, "gap": 1e-4, "games": 2e4}),
]
COMPARISONS = ["no arrays / command", "arrays / command with --out", "arrays / command"]
MAX_RATIO = 1.1


def run_section(session: Session) -> None:
    if session.selection.peers:
        return
    if find_spec("ludyn") is None:
        session.report.print_line("\nThe Python package is not installed")
        return
    session.report.print_line("\nThe Python package")
    package = import_module("ludyn")
    overhead = max(_measure_small_call(session, package, call) for call in SMALL_CALLS)
    session.report.add_max_target(1, "Overhead of a small Python call, maximum, ms", overhead)
    ratios = [_measure_large_call(session, package, call) for call in LARGE_CALLS]
    for name, column in zip(COMPARISONS, zip(*ratios, strict=True), strict=True):
        session.report.add_max_target(MAX_RATIO, f"Large call, {name}, maximum", max(column))
    _measure_plots(session, package)


def _format_command(call: Call) -> str:
    command, game, options = call
    arguments = [f"{'-' if key == 'n' else '--'}{key} {value}" for key, value in options.items()]
    return " ".join([command, game, *arguments])


def _measure_small_call(session: Session, package: Any, call: Call) -> float:
    command, game, options = call

    def measure_overhead_ms() -> float:
        start_time = perf_counter()
        result = getattr(package, command)(game, **options)
        return float(1e3 * (perf_counter() - start_time - result.seconds))

    rounds = range(session.selection.round_count)
    medians = [median(collect_samples(measure_overhead_ms, ROUND_SECONDS)) for _ in rounds]
    label = f"Overhead in ms of {command}({', '.join(options)})"
    return session.report.add_measurement(label, medians)


def _measure_large_call(session: Session, package: Any, call: Call) -> list[float]:
    command, game, options = call
    function = partial(getattr(package, command), game, **options, progress=False)
    line = _format_command(call)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        runs = (line, f"{line} --out {file.name}", partial(function, arrays=False), function)
        cli, cli_out, no_arrays, arrays = session.time_runs(*runs)
    session.report.print_line(line)
    pairs = zip(COMPARISONS, [(no_arrays, cli), (arrays, cli_out), (arrays, cli)], strict=True)
    return [session.report.add_ratios(f"  Time ratio, {name}", *pair) for name, pair in pairs]


def _measure_plots(session: Session, package: Any) -> None:
    pyplot = import_module("matplotlib.pyplot")
    result = package.converge("coordination", time=50, gap=1e-4, n=1e6)

    def render_plot(kind: str) -> None:
        result.plot(kind).figure.savefig(io.BytesIO(), format="png")
        pyplot.close()

    runs = {kind: partial(render_plot, kind) for kind in ["portrait", "survival", "basins", "map"]}
    for kind, times in zip(runs, session.time_runs(*runs.values()), strict=True):
        session.report.add_measurement(f"Seconds to plot {kind}, 1e6 trajectories", times)

"""Overhead of MPI ranks and checkpoints, and scaling of time and memory with job size."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from harness.session import Session

RUNS = {
    "one short trajectory": "simulate sato --time 1 -n 1",
    "long trajectories": "recurrence sato --time 1000 --radius 0.1 -n 3e5",
    "trajectories of 100 steps": "simulate harmonic:3x3 --dynamics ftrl+ --steps 100 -n 3e7",
    "a population": "converge random:3x3 --time 100 --gap 1e-4 --games 2e5",
}
# Command template, base size, and ten times the base size. Each runs ten steps of FTRL.
SCALING_RUNS = {
    "games": ("simulate random:3x3 -n 1 --games {}", "1e6", "1e7"),
    "points of a sweep": ("sweep sato -n 10 --over eta=0.1:1:{}", "10000", "100000"),
    "payoffs": ("simulate random:{} -n 256", "500x500", "1581x1581"),
    "rows saved": ("simulate sato --out {directory}/run.npz -n {}", "2e6", "2e7"),
}


def run_section(session: Session) -> None:
    if session.selection.peers:
        return
    session.report.print_line("\nLong runs")
    with tempfile.TemporaryDirectory() as directory:
        for name, command in RUNS.items():
            _measure_overhead(session, name, f"{command} --backend cpu", Path(directory, "state"))
        for name, (command, *sizes) in SCALING_RUNS.items():
            template = f"{command} --dynamics ftrl --steps 10 --backend cpu"
            _measure_scaling(
                session, name, [template.format(n, directory=directory) for n in sizes]
            )


def _measure_overhead(session: Session, name: str, command: str, checkpoint: Path) -> None:
    def run_with_checkpoint() -> None:
        checkpoint.unlink(missing_ok=True)
        session.ludyn.run(f"{command} --threads 2 --checkpoint {checkpoint}")

    modes: dict[str, Callable[[], object]] = {"a checkpoint": run_with_checkpoint}
    if mpirun := shutil.which("mpirun"):
        launcher = [mpirun, "--allow-run-as-root", "--oversubscribe", "-n", "2"]
        modes["two ranks"] = partial(session.ludyn.run, f"{command} --threads 1", launcher)
    baseline, *others = session.time_runs(f"{command} --threads 2", *modes.values())
    for mode, times in zip(modes, others, strict=True):
        if median(baseline) < 0.1:
            overheads = [elapsed - base for elapsed, base in zip(times, baseline, strict=True)]
            session.report.add_measurement(f"Overhead in seconds with {mode}, {name}", overheads)
        else:
            session.report.add_ratios(f"Time with {mode} / two threads, {name}", times, baseline)


def _measure_scaling(session: Session, name: str, commands: Sequence[str]) -> None:
    (base_time, base_peak), (large_time, large_peak) = map(session.ludyn.measure_usage, commands)
    session.report.add_ratios(f"Time ratio for 10x the {name}", [large_time], [base_time])
    for size, peak in [("base size", base_peak), ("10x", large_peak)]:
        if peak is not None:
            session.report.add_measurement(f"  Peak MiB, {size}", [peak])

"""CPU measurements without peers: observer cost, JIT speedup, latency and scaling."""

import os
from functools import partial

from harness.program import BATCH_SECONDS, Ludyn
from harness.report import Report
from harness.session import Session
from harness.timing import pin_to_one_core

SHAPES = ["3x3", "2x3x4"]
OBSERVER_HORIZON = 200
OBSERVERS = {"recurrence": "--radius 0.1", "volume": "--radius 0.5 --method jacobian"}
THREADED_RUNS = {
    "mirror-prox": "simulate harmonic:3x3 --dynamics ftrl+ --steps 1000",
    "flow": "simulate harmonic:3x3 --time 50",
}
TINY_RUN = "simulate harmonic:2x2 --dynamics ftrl --backend cpu"
ONE_THREAD = "--backend cpu --threads 1"
MAX_RATIO = 1.1  # the allowance for constant memory and linear time


def run_section(session: Session) -> None:
    if session.selection.peers:
        return
    session.report.print_line("\nludyn without peers")
    _measure_observers(session)
    _measure_step_compiler(session)
    _measure_thread_scaling(session)
    _measure_latency(session)
    _measure_trajectory_scaling(session.ludyn, session.report)
    _measure_step_scaling(session)


@pin_to_one_core()
def _measure_observers(session: Session) -> None:
    costs: dict[str, list[float]] = {name: [] for name in OBSERVERS}
    for game in session.selection.select_games(SHAPES, max_actions=4, max_profiles=24):
        for precision in session.selection.precisions:
            flow = f"{game} --time {OBSERVER_HORIZON} --precision {precision} {ONE_THREAD}"
            count = session.ludyn.calibrate_batch_size(f"simulate {flow}", BATCH_SECONDS["cpu"])
            commands = [f"{name} {flow} -n {count} {extra}" for name, extra in OBSERVERS.items()]
            baseline, *observed = session.time_runs(f"simulate {flow} -n {count}", *commands)
            for name, times in zip(OBSERVERS, observed, strict=True):
                label = f"Time of {name} / time of simulate, {game} {precision}"
                costs[name].append(session.report.add_ratios(label, times, baseline))
    for name, ratios in costs.items():
        label = f"Time of {name} / time of simulate, maximum of {len(ratios)}"
        session.report.add_max_target(1.3, label, max(ratios))


@pin_to_one_core()
def _measure_step_compiler(session: Session) -> None:
    for name, command in THREADED_RUNS.items():
        for precision in session.selection.precisions:
            compiled = f"{command} --precision {precision} {ONE_THREAD}"
            compiled += f" -n {session.ludyn.calibrate_batch_size(compiled, BATCH_SECONDS['cpu'])}"
            generic = partial(session.ludyn.run, compiled, ["env", "LUDYN_JIT=0"])
            label = f"Speedup of compiled steps over generic loops, {name} {precision}"
            session.report.add_ratios(label, *session.time_runs(generic, compiled))


def _measure_thread_scaling(session: Session) -> None:
    label, speedups = "Speedup on two threads", []
    if len(os.sched_getaffinity(0)) > 1:
        for name, command in THREADED_RUNS.items():
            count = session.ludyn.calibrate_batch_size(f"{command} {ONE_THREAD}", min_seconds=1)
            runs = [f"{command} --backend cpu -n {count} --threads {k}" for k in (1, 2)]
            times = session.time_runs(*runs)
            speedups.append(session.report.add_ratios(f"{label}, {name}", *times))
    session.report.add_min_target(1.9, f"{label}, minimum", min(speedups, default=None))


def _measure_latency(session: Session) -> None:
    [times] = session.time_runs("simulate siege --time 10 --start barycenter")
    label = "Process latency for one short trajectory, ms"
    latency = session.report.add_measurement(label, [1e3 * elapsed for elapsed in times])
    session.report.add_max_target(20, label, latency)


def _measure_trajectory_scaling(ludyn: Ludyn, report: Report) -> None:
    times, peaks = {}, {}
    for count in ("1e6", "1e7", "1e8"):
        times[count], peak = ludyn.measure_usage(f"{TINY_RUN} --steps 10 -n {count}")
        if peak is not None:
            peaks[count] = report.add_measurement(f"Peak MiB of {count} trajectories", [peak])
    if not peaks:
        report.print_line("Peak memory: GNU time is not installed")
    label = "Peak memory ratio, 1e8 / 1e6 trajectories"
    report.add_max_target(MAX_RATIO, label, peaks["1e8"] / peaks["1e6"] if peaks else None)
    label = "Time per trajectory, batch of 1e8 / batch of 1e7"
    ratio = report.add_ratios(label, [times["1e8"] / 10], [times["1e7"]])
    report.add_max_target(MAX_RATIO, label, ratio)


@pin_to_one_core()
def _measure_step_scaling(session: Session) -> None:
    command = f"{TINY_RUN} --threads 1"
    count = session.ludyn.calibrate_batch_size(f"{command} --steps 10000", min_seconds=0.1)
    short, long = session.time_runs(*(f"{command} -n {count} --steps {k}" for k in (10**4, 10**5)))
    label = "Time per step, 1e5 steps / 1e4 steps"
    ratio = session.report.add_ratios(label, [elapsed / 10 for elapsed in long], short)
    session.report.add_max_target(MAX_RATIO, label, ratio)

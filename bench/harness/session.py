"""The state shared by all sections, and the comparison of solvers on one workload."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import peers
from harness.program import Ludyn
from harness.reference import make_task
from harness.report import Report, Row, SolverResult, Status
from harness.selection import PeerShapes, Selection
from harness.timing import Job, Stats, time_interleaved
from harness.tuning import Tuner
from harness.workload import Task, Workload


@dataclass(frozen=True)
class Session:
    ludyn: Ludyn
    selection: Selection
    report: Report

    def time_runs(self, *runs: str | Callable[[], object]) -> list[list[float]]:
        """Return seconds as [run][round]. A string is a ludyn command line."""
        calls = [partial(self.ludyn.run, run) if isinstance(run, str) else run for run in runs]
        return time_interleaved(calls, self.selection.round_count)

    def run_table(self, title: str, workloads: Sequence[Workload], shapes: PeerShapes) -> list[Row]:
        """Compare and report each workload that has a selected peer and precision."""
        pairs = [
            (work, peer_names)
            for work in workloads
            if work.precision in self.selection.precisions
            and (peer_names := self.selection.select_peers(work.game, shapes))
        ]
        if pairs:
            self.report.begin_table(title)
        return [self.report.add_row(self.compare_solvers(*pair)) for pair in pairs]

    def compare_solvers(self, work: Workload, peer_names: Sequence[str]) -> Row:
        task = make_task(self.ludyn, work)
        tuners: dict[str, Tuner] = {"ludyn": self.ludyn.tune_solver}
        tuners |= {name: partial(peers.tune_solver, name) for name in peer_names}
        validated = {name: validate_solver(task, tune) for name, tune in tuners.items()}
        results = {name: result for name, (result, _) in validated.items()}
        jobs = {name: job for name, (_, job) in validated.items() if job}

        times = self.time_runs(*(job.run for job in jobs.values()))
        rates: dict[str, list[float]] = {}
        for (name, job), round_times in zip(jobs.items(), times, strict=True):
            rates[name] = [job.trajectory_count / elapsed for elapsed in round_times]
            results[name].trajectories_per_second = Stats.from_samples(rates[name])
            if name != "ludyn" and "ludyn" in rates:
                results[name].ratio = Stats.from_ratios(rates["ludyn"], rates[name])
        return Row(work, results)


def validate_solver(task: Task, tune: Tuner) -> tuple[SolverResult, Job | None]:
    """Tune a solver. Return its untimed result, and its job if it meets the error limit."""
    try:
        candidate = tune(task)
    except ModuleNotFoundError as missing:
        return SolverResult(Status.NOT_INSTALLED, reason=str(missing)), None
    except Exception as failure:  # a failing library must not abort the other solvers
        return SolverResult(Status.FAILED, reason=f"{type(failure).__name__}: {failure}"), None
    if not candidate.is_accurate:
        reason = f"the error exceeds the limit of {task.work.get_error_limit():.1e}"
        return SolverResult(Status.DISAGREES, candidate.error, candidate.settings, reason), None
    return SolverResult(Status.AGREES, candidate.error, candidate.settings), candidate.job

"""Results and targets, streamed as text or dumped as JSON. Dataclass fields are JSON keys."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any, TextIO

from harness.timing import Stats
from harness.workload import Workload

Aggregate = Callable[[Sequence[float]], float]


class Status(StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    FAILED = "failed"
    NOT_INSTALLED = "not installed"


@dataclass
class SolverResult:
    status: Status
    error: float | None = None
    settings: dict[str, object] = field(default_factory=dict)
    reason: str | None = None
    trajectories_per_second: Stats | None = None
    ratio: Stats | None = None  # ludyn's throughput divided by this solver's


@dataclass(frozen=True)
class Row:
    work: Workload
    solvers: dict[str, SolverResult]


@dataclass(frozen=True)
class Measurement:
    name: str
    figure: Stats


@dataclass(frozen=True)
class Target:
    name: str
    goal: str
    figure: float | None
    met: bool | None


@dataclass
class Report:
    text: TextIO
    devices: dict[str, Any]
    rows: list[Row] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)

    def print_line(self, line: str) -> None:
        print(line.rstrip(), file=self.text, flush=True)

    def begin_table(self, title: str) -> None:
        self.print_line(f"\n{title}")
        self._print_row("work", "solver", "1000 traj/s", "ludyn's speedup", "error", "best variant")

    def _print_row(self, *cells: str) -> None:
        self.print_line("{:47}{:16}{:>11}  {:27}{:9}{}".format(*cells))

    def add_row(self, row: Row) -> Row:
        self.rows.append(row)
        for index, (name, result) in enumerate(row.solvers.items()):
            self._print_row("" if index else row.work.format_label(), name, *_format_cells(result))
        return row

    def add_measurement(self, name: str, samples: Sequence[float]) -> float:
        stats = Stats.from_samples(samples)
        self.measurements.append(Measurement(name, stats))
        self.print_line(f"{name:72}{_format_with_range(stats)}")
        return stats.median

    def add_ratios(self, name: str, times: Sequence[float], baseline: Sequence[float]) -> float:
        return self.add_measurement(name, [a / b for a, b in zip(times, baseline, strict=True)])

    def add_min_target(self, bound: float, name: str, value: float | None) -> None:
        met = None if value is None else value >= bound
        self.targets.append(Target(name, f"at least {bound}", value, met))

    def add_max_target(self, bound: float, name: str, value: float | None) -> None:
        met = None if value is None else value <= bound
        self.targets.append(Target(name, f"at most {bound}", value, met))

    def add_ratio_target(
        self, bound: float, name: str, rows: list[Row], peer: str, aggregate: Aggregate = min
    ) -> None:
        """Add a target on the speedups over `peer`. It is undecided if any row lacks one."""
        ratios = [row.solvers[peer].ratio for row in rows if peer in row.solvers]
        if ratios:
            medians = [ratio.median for ratio in ratios if ratio]
            value = aggregate(medians) if len(medians) == len(ratios) else None
            self.add_min_target(bound, f"{name} of {len(ratios)}", value)

    def print_targets(self) -> None:
        if self.targets:
            self.print_line("\nTargets, evaluated on the rows above")
        for target in self.targets:
            verdict = {True: "met", False: "MISSED", None: "not measured"}[target.met]
            value = "" if target.figure is None else f"{target.figure:.2f}"
            self.print_line(f"{target.name:64}{value:>8}  {target.goal:14}{verdict}")

    def has_passed(self) -> bool:
        statuses = {result.status for row in self.rows for result in row.solvers.values()}
        return not statuses & {Status.DISAGREES, Status.FAILED}

    def to_json(self) -> str:
        to_dict = partial(asdict, dict_factory=_replace_infinities)
        keys = ("rows", "measurements", "targets")
        results = {key: [to_dict(item) for item in getattr(self, key)] for key in keys}
        return json.dumps({"devices": self.devices, "passed": self.has_passed(), **results})


def _replace_infinities(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: None if value == math.inf else value for key, value in pairs}


def _format_cells(result: SolverResult) -> tuple[str, str, str, str]:
    error = "" if result.error is None else f"{result.error:.1e}"
    if result.trajectories_per_second is None:
        return "", result.status, error, result.reason or ""
    return (
        _format_number(result.trajectories_per_second.median / 1000),
        _format_with_range(result.ratio) if result.ratio else "",
        error,
        " ".join(f"{name}={value}" for name, value in result.settings.items()),
    )


def _format_with_range(stats: Stats) -> str:
    median, low, high = map(_format_number, (stats.median, stats.low, stats.high))
    return f"{median} ({low} to {high})" if stats.low < stats.high else median


def _format_number(number: float) -> str:
    """Format `number` in fixed notation with at least three significant digits."""
    magnitude = math.floor(math.log10(abs(number))) if number else 0
    return f"{number:.{max(0, 2 - magnitude)}f}"

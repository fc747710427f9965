"""Timers, interleaved measurement and CPU affinity."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import fmean, median
from typing import TypeVar

from harness.workload import Floats

Result = TypeVar("Result")

ROUND_SECONDS = 0.2


@dataclass(frozen=True)
class Job:
    """A compiled batch whose inputs are on the device."""

    trajectory_count: int
    run: Callable[[], object]  # blocks until the device has finished
    compute_finals: Callable[[], Floats]  # runs, and returns the final strategies


@dataclass(frozen=True)
class Stats:
    median: float
    low: float
    high: float

    @staticmethod
    def from_samples(values: Sequence[float]) -> "Stats":
        return Stats(median(values), min(values), max(values))

    @staticmethod
    def from_ratios(numerators: Sequence[float], denominators: Sequence[float]) -> "Stats":
        """Summarize per-round ratios, in which a varying machine load mostly cancels."""
        return Stats.from_samples([a / b for a, b in zip(numerators, denominators, strict=True)])


def measure_seconds(run: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    run()
    return time.perf_counter() - start_time


def collect_samples(measure: Callable[[], Result], min_seconds: float) -> list[Result]:
    """Call `measure` at least once, and repeatedly until `min_seconds` have elapsed."""
    deadline = time.perf_counter() + min_seconds
    results = [measure()]
    while time.perf_counter() < deadline:
        results.append(measure())
    return results


def time_interleaved(runs: Sequence[Callable[[], object]], round_count: int) -> list[list[float]]:
    """Return mean seconds as [run][round]. A mean includes scheduling delays for short runs."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(round_count):
        for run, run_times in zip(runs, times, strict=True):
            run_times.append(fmean(collect_samples(partial(measure_seconds, run), ROUND_SECONDS)))
    return times


@contextmanager
def pin_to_one_core() -> Iterator[None]:
    """Pin this thread, and the threads and processes that it starts, to one core."""
    original_affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(original_affinity)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, original_affinity)

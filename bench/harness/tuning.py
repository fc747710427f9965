"""Searches for a solver's fastest variant that meets the error limit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import median
from typing import TYPE_CHECKING, TypeVar

from harness.timing import Job, collect_samples, measure_seconds
from harness.workload import Task

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Variant = TypeVar("Variant", bound="DataclassInstance")

TRIAL_SECONDS = 0.08
TOLERANCE_EXPONENTS = range(4, -20, -1)
BISECTION_COUNT = 5


@dataclass(frozen=True)
class Candidate:
    """A solver variant with its measured error."""

    job: Job
    settings: dict[str, object]
    error: float
    is_accurate: bool


Tuner = Callable[[Task], Candidate]


def validate_variant(task: Task, job: Job, **settings: object) -> Candidate:
    error = task.compute_error(job.compute_finals())
    return Candidate(job, settings, error, task.accepts(error))


def select_better(first: Candidate, second: Candidate) -> Candidate:
    """Return the faster candidate if both are accurate, and otherwise the more accurate one."""
    if not (first.is_accurate and second.is_accurate):
        return min(first, second, key=lambda candidate: candidate.error)

    def measure_speedup() -> float:
        a, b = (measure_seconds(job.run) / job.trajectory_count for job in (first.job, second.job))
        return a / b

    # Timings are interleaved, so that a change in machine load affects both candidates.
    speedups = collect_samples(measure_speedup, TRIAL_SECONDS)
    return second if median(speedups) > 1 else first


def tune_by_coordinate_search(
    first: Variant, run_variant: Callable[[Variant], Candidate], **parameters: Iterable[object]
) -> Candidate:
    """Vary one of `parameters` at a time, in the order given, and keep each improvement."""
    variant, best, tried = first, run_variant(first), [first]
    for name, values in parameters.items():
        for value in values:
            neighbor = replace(variant, **{name: value})
            if neighbor in tried:
                continue
            tried.append(neighbor)
            candidate = run_variant(neighbor)
            if select_better(best, candidate) is candidate:
                variant, best = neighbor, candidate
    return best


def find_loosest_tolerance(task: Task, measure_error: Callable[[float], float]) -> float:
    """Return the loosest tolerance that meets the error limit, to within 8%.

    If none does, return the most accurate. `measure_error` must return inf for a rejected value.
    """

    def round_tolerance(exponent: float) -> float:
        return float(f"{10.0**exponent:.3g}")

    errors: dict[float, float] = {}

    def meets_error_limit(exponent: float) -> bool:
        errors[exponent] = measure_error(round_tolerance(exponent))
        return task.accepts(errors[exponent])

    exponent: float | None = next(filter(meets_error_limit, TOLERANCE_EXPONENTS), None)
    if exponent is None:
        return round_tolerance(min(errors, key=errors.__getitem__))
    for depth in range(1, BISECTION_COUNT + 1):
        if meets_error_limit(exponent + 0.5**depth):
            exponent += 0.5**depth
    return round_tolerance(exponent)


def tune_tolerance(task: Task, make_job: Callable[[float], Job], **settings: object) -> Candidate:
    tolerance = find_loosest_tolerance(task, lambda t: validate_variant(task, make_job(t)).error)
    return validate_variant(task, make_job(tolerance), tolerance=tolerance, **settings)

"""A result's JSON report, as dictionaries whose keys are also attributes."""

import json
from typing import TYPE_CHECKING, Any, TypeAlias

from ludyn.values import to_identifier

# A value that is not finite is None. With Any in place of None, callers need not test for that.
Number: TypeAlias = float | Any


class _JsonObject(dict[str, Any]):
    if not TYPE_CHECKING:  # Type checkers accept only the attributes that a subclass declares.

        def __getattr__(self, name: str) -> Any:
            if name.removesuffix("_") not in self:
                raise AttributeError(f"there is no key {name!r}; the keys are {', '.join(self)}")
            return self[name.removesuffix("_")]

    def __dir__(self) -> list[str]:
        return [to_identifier(key) for key in self if key.isidentifier()]


class Record(_JsonObject):
    """An untyped JSON object. A key that Python reserves takes an underscore, as in `lambda_`."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Estimate(_JsonObject):
    """A value and its 95% confidence interval. An unknown value or an unbounded end is None."""

    estimate: Number
    low: Number
    high: Number

    def __float__(self) -> float:
        return float("nan" if self.estimate is None else self.estimate)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"{self.estimate} [{self.low}, {self.high}]"


class Distribution(_JsonObject):
    """The statistics of one quantity over a batch. Quantiles are keyed by level, as "0.5"."""

    mean: Estimate
    deviation: Number
    min: Number
    max: Number
    count: int
    quantiles: dict[str, Number]
    quantile_intervals: dict[str, Estimate]


def _decode_object(members: dict[str, Any]) -> _JsonObject:
    # One key does not identify a type, since users name a rule's parameters and observations.
    if members.keys() >= {"estimate", "low", "high"}:
        return Estimate(members)
    is_distribution = members.keys() >= {"deviation", "quantile_intervals"}
    return Distribution(members) if is_distribution else Record(members)


def parse_report(text: str) -> Record:
    report: Record = json.loads(text, object_hook=_decode_object)
    return report

"""Workload definitions and their error limits. Dataclass fields are JSON keys."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

STEPS = 1000
ETA = 0.1
MAGNET_STRENGTH = 0.1  # the default alpha of magnetic-mirror-descent
DURATION = 50.0
MAX_VALIDATION_HORIZON = 200  # by step 1000, regret matching amplifies f32 rounding to 1e-3
MAX_SMALL_GAME_PROFILES = 100  # the largest game that fits a GPU thread's registers
PRECISIONS: dict[str, type[np.floating]] = {"f32": np.float32, "f64": np.float64}


def parse_shape(game: str) -> tuple[int, ...]:
    """Return the action counts of `game`, such as (2, 3) for `harmonic:2x3`."""
    return tuple(int(actions) for actions in game.rpartition(":")[2].split("x"))


@dataclass(frozen=True, kw_only=True)
class Workload(ABC):
    game: str
    sample: int  # number of uniformly drawn starts used for validation
    precision: str = "f64"
    backend: str = "cpu"

    @property
    def shape(self) -> tuple[int, ...]:
        return parse_shape(self.game)

    @property
    def dtype(self) -> type[np.floating]:
        return PRECISIONS[self.precision]

    @property
    def is_small(self) -> bool:
        return math.prod(self.shape) <= MAX_SMALL_GAME_PROFILES

    @property
    def gpu_batch_sizes(self) -> list[int]:
        """Batch sizes that amortize a kernel launch and still fit in cache."""
        if self.is_small:
            return [1 << 20, 1 << 18]
        row_count = math.prod(self.shape) // min(self.shape)  # of the largest intermediate array
        return [128 * math.ceil(size / row_count / 128) for size in (1 << 23, 1 << 21)]

    @abstractmethod
    def format_label(self) -> str: ...

    @abstractmethod
    def format_command(self) -> str:
        """Return the ludyn arguments that define this workload."""

    def format_validation_commands(self) -> list[str]:
        """Return the commands whose final strategies are concatenated and validated."""
        return [self.format_command()]

    @abstractmethod
    def aggregate_errors(self, errors: Floats) -> float:
        """Reduce the per-trajectory errors to the value that is compared with the limit."""

    @abstractmethod
    def get_error_limit(self) -> float: ...


@dataclass(frozen=True, kw_only=True)
class MirrorProx(Workload):
    sample: int = 32
    regularizer: str = "entropy"
    steps: int = STEPS

    def format_label(self) -> str:
        return f"{self.game} {self.precision} {self.regularizer}"

    def format_command(self) -> str:
        rule = f"--dynamics ftrl+ --eta {ETA} --regularizer {self.regularizer}"
        return f"simulate {self.game} {rule} --steps {self.steps}"

    def aggregate_errors(self, errors: Floats) -> float:
        # Upper quartile: chaos amplifies rounding error in a few trajectories of any solver.
        return float(np.quantile(errors, 0.75))

    def get_error_limit(self) -> float:
        # A few ulps per step, accumulated as a random walk.
        return float(8 * np.sqrt(self.steps) * np.finfo(self.dtype).eps)


@dataclass(frozen=True, kw_only=True)
class Flow(Workload):
    error: float
    sample: int = 256

    def format_label(self) -> str:
        return f"{self.game} {self.precision} flow to {self.error:.0e}"

    def format_command(self) -> str:
        return f"simulate {self.game} --time {DURATION}"

    def aggregate_errors(self, errors: Floats) -> float:
        return float(errors.max())

    def get_error_limit(self) -> float:
        return self.error


@dataclass(frozen=True, kw_only=True)
class ShippedRule(Workload):
    """A rule with its default parameters, for `horizon` steps or units of time."""

    rule: str
    horizon: int
    start: str = "random"

    @property
    def validation_horizons(self) -> tuple[int, int]:
        """Two horizons, because a rule's limit does not validate the path that reaches it."""
        long_horizon = min(self.horizon, MAX_VALIDATION_HORIZON)
        return long_horizon // 10, long_horizon

    def format_label(self) -> str:
        return f"{self.game} {self.precision} {self.rule}"

    def format_command(self) -> str:
        return self._format_simulation(self.horizon)

    def format_validation_commands(self) -> list[str]:
        return [self._format_simulation(horizon) for horizon in self.validation_horizons]

    def _format_simulation(self, horizon: int) -> str:
        option = "--time" if isinstance(self, Flow) else "--steps"
        return (
            f"simulate {self.game} --dynamics {self.rule} --start {self.start} {option} {horizon}"
        )


@dataclass(frozen=True, kw_only=True)
class DiscreteRule(ShippedRule):
    sample: int = 32

    def aggregate_errors(self, errors: Floats) -> float:
        return float(np.quantile(errors, 0.75))

    def get_error_limit(self) -> float:
        # Half of the digits: regret matching and projected gradient amplify rounding errors.
        return float(np.sqrt(np.finfo(self.dtype).eps))


@dataclass(frozen=True, kw_only=True)
class FlowRule(ShippedRule, Flow):
    sample: int = 32


@dataclass(frozen=True)
class Task:
    """A workload's data. Strategy arrays are [trajectory, action], with players concatenated."""

    work: Workload
    payoffs: Floats  # [player, a_1, ..., a_N]
    starts: Floats
    reference_finals: Floats

    def tile_starts(self, trajectory_count: int) -> Floats:
        """Repeat the starts cyclically to fill `trajectory_count` rows."""
        return self.starts[np.arange(trajectory_count) % len(self.starts)]

    def compute_errors(self, finals: Floats) -> Floats:
        """Return each sample trajectory's maximum absolute error. `finals` may have more rows."""
        errors: Floats = np.abs(finals[: len(self.starts)] - self.reference_finals).max(axis=1)
        return errors

    def compute_error(self, finals: Floats) -> float:
        errors = self.compute_errors(finals)
        return self.work.aggregate_errors(errors) if np.isfinite(errors).all() else np.inf

    def accepts(self, error: float) -> bool:
        return error <= self.work.get_error_limit()

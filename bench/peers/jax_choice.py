"""Choice maps for tuned JAX. Arrays are [action, trajectory], strategies and gains reduced.

For q other than 1, x_a = b_a^p with p = 1 / (q - 1). The *bases* b are (q - 1) times the scores,
plus the *shift* that makes the probabilities sum to 1; for q > 1 a negative base counts as 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp

from peers import algebra

Reduction = Callable[[jax.Array], jax.Array]

# p = 1 / (q - 1) per regularizer. All are integers, so no logarithm is needed.
POWERS = {"log-barrier": -1, "tsallis:0.5": -2, "tsallis:0.8": -5, "tsallis:1.5": 2, "euclidean": 1}

REDUCTIONS: dict[str, Reduction] = {
    "unrolled": lambda rows: algebra.sum_terms(list(rows)),
    "reduced": lambda rows: rows.sum(axis=0),
}


class ChoiceMap(ABC):
    @abstractmethod
    def make_state(self, full_strategy: jax.Array) -> jax.Array: ...

    @abstractmethod
    def compute_strategy(self, state: jax.Array) -> jax.Array: ...

    def apply_gain(
        self, state: jax.Array, gain: jax.Array, shift: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        """Return the new state and shift. An iterative map uses `shift` as its warm start."""
        return state + gain, shift


@dataclass(frozen=True)
class Softmax(ChoiceMap):
    total: Reduction

    def make_state(self, full_strategy: jax.Array) -> jax.Array:
        return jnp.log(full_strategy[:-1] / full_strategy[-1])

    def compute_strategy(self, state: jax.Array) -> jax.Array:
        weights = jnp.exp(state)
        return weights * (1 / (1 + self.total(weights)))


@dataclass(frozen=True)
class TwoActionMap(ChoiceMap):
    """With bases m + d and m - d, the condition on m is a quadratic in m or in m^2."""

    power: int

    @staticmethod
    def supports(actions: int, power: int) -> bool:
        return actions == 2 and abs(power) <= 2

    def make_state(self, full_strategy: jax.Array) -> jax.Array:
        scores = self.power * full_strategy ** (1 / self.power)
        return scores[:1] - scores[1:]

    def compute_strategy(self, state: jax.Array) -> jax.Array:
        d = state * (0.5 / self.power)
        if self.power > 0:
            d = jnp.clip(d, -0.5, 0.5)
            return 0.5 + (d if self.power == 1 else 2 * d * jnp.sqrt(0.5 - d * d))
        if self.power == -1:
            return 0.5 - 0.5 * d / (1 + jnp.sqrt(1 + d * d))
        m_squared = d * d + 1 + jnp.sqrt(4 * d * d + 1)
        return 0.5 - d * jnp.sqrt(m_squared) / (m_squared + d * d)


class SortedProjection(ChoiceMap):
    """The Euclidean threshold is the maximum over k of (sum of the k largest scores - 1) / k."""

    def make_state(self, full_strategy: jax.Array) -> jax.Array:
        return full_strategy[:-1] - full_strategy[-1]

    def compute_strategy(self, state: jax.Array) -> jax.Array:
        rows = [*state, 0.0]
        for sweep in range(len(rows)):  # a sorting network fuses, and jnp.sort does not
            for upper in range(sweep % 2, len(rows) - 1, 2):
                pair = rows[upper : upper + 2]
                rows[upper : upper + 2] = jnp.maximum(*pair), jnp.minimum(*pair)
        excess = threshold = rows[0] - 1
        for count, row in enumerate(rows[1:], start=2):
            excess += row
            threshold = jnp.maximum(threshold, excess * (1 / count))
        return jnp.maximum(state - threshold, 0)


@dataclass(frozen=True)
class IterativeMap(ChoiceMap):
    """The state is the bases, and the shift is the root of f(s) = sum_a (b_a + s)^p - 1.

    Newton's method solves the linear Taylor approximation of f, and Euler's the quadratic one.
    These are exact for p = 1 and p = 2 respectively while the support is unchanged.
    """

    power: int
    method: str
    iterations: int
    total: Reduction

    def make_state(self, full_strategy: jax.Array) -> jax.Array:
        return full_strategy ** (1 / self.power)

    def compute_strategy(self, state: jax.Array) -> jax.Array:
        return self._raise_bases(state[:-1], self.power)

    def apply_gain(
        self, state: jax.Array, gain: jax.Array, shift: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        bases = state + jnp.pad(gain * (1 / self.power), ((0, 1), (0, 0)))
        for _ in range(self.iterations):
            shift -= self._compute_correction(bases + shift)
        return bases + shift, shift

    def _compute_correction(self, bases: jax.Array) -> jax.Array:
        p = self.power
        value = self.total(self._raise_bases(bases, p)) - 1
        slope = p * self.total(self._raise_bases(bases, p - 1))
        if self.method == "newton":
            return value / slope
        curvature = p * (p - 1) * self.total(self._raise_bases(bases, p - 2))
        root = jnp.sqrt(jnp.maximum(slope * slope - 2 * value * curvature, 0))
        return 2 * value / (slope + root if p > 0 else slope - root)

    def _raise_bases(self, bases: jax.Array, exponent: int) -> jax.Array:
        if self.power < 0:
            return (1 / bases) ** -exponent  # all exponents share one division
        return jnp.maximum(bases, 0) ** exponent if exponent else (bases > 0).astype(bases.dtype)

"""Formulas shared by the tuned peers, generic over any operand that supports + and *.

They use reduced coordinates, which save one exponential and one payoff row per player: a strategy
omits the last action, and scores and gains (payoff differences) are relative to that action.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from harness.workload import Floats, Task

Operand = Any  # a number, an array of any library, or an expression
Profile = Sequence[Sequence[Operand]]  # [player][action]


def sum_terms(terms: Sequence[Operand]) -> Operand:
    return reduce(add, terms)


def select_opponents(profile: Profile, player: int) -> Profile:
    return [*profile[:player], *profile[player + 1 :]]


def split_by_player(strategies: Floats, shape: Sequence[int]) -> list[Floats]:
    """Convert [trajectory, action] into one [action, trajectory] array per player."""
    return np.split(strategies.T, np.cumsum(shape)[:-1])


def group_by_player(rows: Sequence[Operand], shape: Sequence[int]) -> Profile:
    """Split concatenated reduced coordinates into one list per player."""
    remaining = iter(rows)
    return [[next(remaining) for _ in range(actions - 1)] for actions in shape]


def flatten_profile(profile: Profile) -> list[Operand]:
    return [row for player in profile for row in player]


def compute_scores(strategies: Floats, shape: Sequence[int]) -> Floats:
    """Return the entropic reduced scores log(x_a / x_last), as [coordinate, trajectory]."""
    return np.ascontiguousarray(
        np.concatenate([np.log(x[:-1] / x[-1]) for x in split_by_player(strategies, shape)])
    )


def make_scores(task: Task, trajectory_count: int) -> Floats:
    return compute_scores(task.tile_starts(trajectory_count), task.work.shape)


def expand_strategies(profile: Profile) -> Floats:
    """Convert reduced strategies into a full [trajectory, action] array."""
    players = [np.asarray(x, np.float64) for x in profile]
    return np.vstack([rows for x in players for rows in (x, 1 - x.sum(axis=0))]).T


def compute_strategies(scores: Floats, shape: Sequence[int]) -> Floats:
    """Invert `compute_scores`."""
    return expand_strategies([softmax(y, np.exp) for y in group_by_player(list(scores), shape)])


def make_gain_tables(payoffs: Floats) -> list[Floats]:
    """Return each player's gains as polynomial coefficients, [b_1, ..., b_(N-1), own action].

    Along an opponent's axis, entry 0 is the constant term and entry b + 1 multiplies x_b.
    """
    tables = []
    for player, player_payoffs in enumerate(payoffs):
        table = np.moveaxis(player_payoffs, player, -1)
        tables.append(reduce_opponent_axes(table[..., :-1] - table[..., -1:]))
    return tables


def reduce_opponent_axes(table: Floats) -> Floats:
    """Substitute x_last = 1 - sum_b x_b along every axis except the last."""
    for axis in range(table.ndim - 1):
        leading, last = np.split(table, [-1], axis)
        table = np.concatenate([last, leading - last], axis)
    return table


def contract_table(table: Operand, strategies: Profile) -> Operand:
    """Contract the leading axes of `table` term by term, which compilers fuse into one loop."""
    if not strategies:
        return table
    constant, *slopes = (contract_table(subtable, strategies[1:]) for subtable in table)
    return sum_terms(
        [constant, *(x * slope for x, slope in zip(strategies[0], slopes, strict=True))]
    )


def contract_matrix(matrix: Operand, strategies: Sequence[Operand]) -> Operand:
    """Contract a `reshape_to_matrix` table, with a matrix product for the last opponent."""
    *others, last = strategies
    partial = matrix[:, 1:] @ last + matrix[:, :1]
    return contract_table(
        partial.reshape(*(len(x) + 1 for x in others), -1, last.shape[-1]), others
    )


def reshape_to_matrix(table: Floats) -> Floats:
    """Return `table` with one column per index of the last opponent's axis."""
    return np.moveaxis(table, -2, -1).reshape(-1, table.shape[-2])


def compute_gains(tables: Sequence[Floats], strategies: Profile) -> Profile:
    """Return one gain operand per action, with the payoffs inlined as Python floats."""
    return [
        [
            contract_table(row, select_opponents(strategies, i))
            for row in np.moveaxis(table, -1, 0).tolist()
        ]
        for i, table in enumerate(tables)
    ]


def normalize_weights(weights: Sequence[Operand]) -> list[Operand]:
    """Return the reduced strategy proportional to `weights`; the last action has weight 1."""
    scale = 1.0 / (1.0 + sum_terms(weights))
    return [weight * scale for weight in weights]


def softmax(scores: Sequence[Operand], exp: Callable[[Operand], Operand]) -> list[Operand]:
    """Softmax without an overflow guard; reduced scores stay bounded in a harmonic game."""
    return normalize_weights([exp(score) for score in scores])


def run_entropic_step(
    tables: Sequence[Floats], scores: Sequence[Operand], exp: Callable[[Operand], Operand]
) -> list[Operand]:
    """Apply one mirror-prox step to concatenated `scores`. `tables` include the step size."""
    shape = [table.shape[-1] + 1 for table in tables]

    def apply_update(point: Sequence[Operand]) -> list[Operand]:
        field = compute_gains(tables, [softmax(y, exp) for y in group_by_player(point, shape)])
        return [y + gain for y, gain in zip(scores, flatten_profile(field), strict=True)]

    return apply_update(apply_update(scores))

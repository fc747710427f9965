"""Shipped rules by OpenSpiel's solvers, in two-player games. The Python tests also use these."""

import math
from typing import Any
from unittest.mock import patch

import numpy as np
import pyspiel
from open_spiel.python.algorithms import cfr, fictitious_play, mmd_dilated, regret_matching

from harness.tuning import Candidate
from harness.workload import ETA, MAGNET_STRENGTH, Floats, Task
from peers.serial_rules import Solver, validate_serial_solver


def make_sequential_game(payoffs: Floats) -> Any:
    """Return the game tree, which has one information state per player."""
    return pyspiel.convert_to_turn_based(pyspiel.create_matrix_game(*payoffs.tolist()))


def get_strategies(game: Any, policy: Any) -> list[Floats]:
    root = game.new_initial_state()
    tables = [policy.action_probabilities(state) for state in (root, root.child(0))]
    return [np.array([table[action] for action in sorted(table)]) for table in tables]


def run_regret_matching(payoffs: Floats, starts: list[Floats], step_count: int) -> list[Floats]:
    # By default, regrets begin at 1e-6 and uniform play has weight gamma = 1e-6.
    with patch.object(regret_matching, "INITIAL_REGRET_DENOM", math.inf):
        finals = regret_matching.regret_matching(
            payoffs, starts, step_count, gamma=0, average_over_last_n_strategies=1
        )
    return list(finals)


def run_cfr_plus(payoffs: Floats, starts: list[Floats], step_count: int) -> list[Floats]:
    game = make_sequential_game(payoffs)
    # The public CFRPlusSolver has only alternating updates.
    solver = cfr._CFRSolver(
        game, alternating_updates=False, linear_averaging=False, regret_matching_plus=True
    )
    for row, start in zip(solver.current_policy().action_probability_array, starts, strict=True):
        row[: len(start)] = start
    for _ in range(step_count):
        solver.evaluate_and_update_policy()
    return get_strategies(game, solver.current_policy())


def run_fictitious_play(payoffs: Floats, starts: list[Floats], step_count: int) -> list[Floats]:
    game = make_sequential_game(payoffs)
    solver = fictitious_play.XFPSolver(game)
    # The constructor has no parameter for the start.
    solver._policies = [lambda _, start=start: list(enumerate(start)) for start in starts]
    for _ in range(step_count):
        solver.iteration()
    return get_strategies(game, solver.average_policy())


def run_magnetic_descent(payoffs: Floats, starts: list[Floats], step_count: int) -> list[Floats]:
    solver = mmd_dilated.MMDDilatedEnt(make_sequential_game(payoffs), MAGNET_STRENGTH, ETA)
    solver.sequences = [np.append(1, start) for start in starts]  # index 0 is the empty sequence
    for _ in range(step_count):
        solver.update_sequences()
    return [sequence[1:] for sequence in solver.current_sequences()]


SOLVERS: dict[str, Solver] = {
    "regret-matching": run_regret_matching,
    "regret-matching+": run_cfr_plus,
    "fictitious-play": run_fictitious_play,
    "magnetic-mirror-descent": run_magnetic_descent,
}


def tune_solver(task: Task) -> Candidate:
    return validate_serial_solver(task, SOLVERS)

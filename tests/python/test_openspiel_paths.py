"""The paths of shipped rules against OpenSpiel's implementations of the same algorithms."""

from importlib import import_module

import numpy as np
import pytest
from conftest import ROOT

import ludyn

pyspiel = pytest.importorskip("pyspiel")

MATRIX = np.random.default_rng(5).uniform(-1, 1, size=(3, 4))
PAYOFFS = np.array([MATRIX, -MATRIX])
STARTS = [np.array([0.6, 0.3, 0.1]), np.array([0.1, 0.2, 0.4, 0.3])]
STEP_COUNTS = [1, 2, 3, 10, 60]
TOLERANCE = 1e-12


@pytest.fixture
def peer(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return import_module("peers.openspiel_rules")


def assert_final_matches(expected, **options):
    actual = ludyn.simulate(PAYOFFS, n=1, backend="cpu", **options).final[0]
    np.testing.assert_allclose(actual, np.concatenate(expected), rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize(
    "rule", ["regret-matching", "regret-matching+", "fictitious-play", "magnetic-mirror-descent"]
)
def test_simultaneous_path_matches_openspiel(peer, rule):
    for step_count in STEP_COUNTS:
        expected = peer.SOLVERS[rule](PAYOFFS, STARTS, step_count)
        assert_final_matches(expected, dynamics=rule, start=STARTS, steps=step_count)


@pytest.mark.parametrize(
    ("rule", "solver_name"),
    [("regret-matching", "CFRSolver"), ("regret-matching+", "CFRPlusSolver")],
)
def test_alternating_path_matches_native_cfr(peer, rule, solver_name):
    game = peer.make_sequential_game(PAYOFFS)
    solver = getattr(pyspiel, solver_name)(game)
    for step_count in range(1, max(STEP_COUNTS) + 1):
        solver.evaluate_and_update_policy()
        if step_count in STEP_COUNTS:
            expected = peer.get_strategies(game, solver.current_policy())
            options = {"start": "barycenter", "alternating": True, "steps": step_count}
            assert_final_matches(expected, dynamics=rule, **options)

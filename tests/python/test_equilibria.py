"""Compares the equilibria of two-player games with Gambit's exact results."""

import numpy as np
import pytest

import ludyn


@pytest.mark.parametrize("shape", [(2, 5), (4, 4), (6, 6)])
def test_extreme_equilibria_and_components_match_gambit(shape):
    gambit = pytest.importorskip("pygambit")
    for payoffs in np.random.default_rng(3).integers(3, size=(20, 2, *shape)):
        game = getattr(gambit, "StrategicGame", gambit.Game).from_arrays(*payoffs)
        expected = {  # a set, since Gambit returns duplicates
            tuple(tuple(round(float(p), 9) for _, p in e[player]) for player in game.players)
            for e in gambit.nash.enummixed_solve(game).equilibria
        }
        result = ludyn.analyze(payoffs, equilibria=True)
        actual = [tuple(tuple(np.round(x, 9)) for x in e.strategies) for e in result.equilibria]
        assert result.equilibria_complete and sorted(actual) == sorted(expected)
        for (x, y), e in zip(actual, result.equilibria, strict=True):
            assert e.isolated == (sum(x == p or y == q for p, q in expected) == 1)


def test_plot_fills_a_continuum_of_equilibria():
    game = ludyn.Game(([[1, 0], [1, 2]], [[0, 3], [2, 0]]))
    ax = ludyn.simulate(game, time=1, n=1).plot(against=[(0, 0), (1, 0)])
    x, y = max((line.get_xydata() for line in ax.lines if line.get_marker() == "o"), key=len).T
    np.testing.assert_allclose(y, 1)
    np.testing.assert_allclose(np.quantile(x, [0, 1]), [0, 0.4], atol=1e-12)
    assert np.diff(np.sort(x)).max() < 0.02

"""File exchange with NumPy, pandas, Gambit, OpenSpiel and SVG parsers."""

import io
import itertools
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas
import pytest
from conftest import ROOT

import ludyn

FAULTS_DIRECTORY = ROOT / "tests/data/faults"


@pytest.mark.parametrize("extension", ["txt", "csv", "dat"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": ","},
        {"delimiter": "\t"},
        {"delimiter": ", ", "newline": "\r\n"},
        {"fmt": "%26.17g"},
        {"header": "my payoff matrix\nseed 3, run 2", "footer": "end"},
        {"header": "L M R"},
        {"header": "L M R", "comments": ""},
        {"header": "L,M,R", "delimiter": ","},
    ],
)
def test_savetxt_round_trip_is_exact(extension, options):
    matrix = np.random.default_rng(0).normal(size=(3, 3))
    np.savetxt(f"game.{extension}", matrix, **options)
    game = ludyn.Game(f"game.{extension}", matrix="symmetric")
    np.testing.assert_array_equal(game.payoffs, [matrix, matrix.T])


@pytest.mark.parametrize("shape", [(2, 3), (2, 2, 2), (3, 2, 2, 4)])
def test_profile_tables_from_numpy_and_pandas(shape):
    players = len(shape)
    payoffs = np.random.default_rng(1).normal(size=(players, *shape))
    rows = [[*profile, *payoffs[:, *profile]] for profile in itertools.product(*map(range, shape))]
    np.savetxt("game.txt", rows)
    names = [f"{kind}_{i + 1}" for kind in ("action", "payoff") for i in range(players)]
    pandas.DataFrame(rows, columns=names).sample(frac=1, random_state=0).to_csv("game.csv")
    for path in ("game.txt", "game.csv"):
        np.testing.assert_array_equal(ludyn.Game(path).payoffs, payoffs)


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (3, 4), (5, 3)])
@pytest.mark.parametrize(("index", "header"), list(itertools.product([True, False], repeat=2)))
def test_pandas_default_labels_are_not_read_as_payoffs(shape, index, header):
    matrix = np.random.default_rng(2).normal(size=shape)
    pandas.DataFrame(matrix).to_csv("game.csv", index=index, header=header)
    if index == header:
        np.testing.assert_array_equal(ludyn.Game("game.csv", matrix="zero-sum").payoffs[0], matrix)
    else:
        with pytest.raises(ludyn.InputError, match="index" if index else "header"):
            ludyn.Game("game.csv", matrix="zero-sum")


def test_documented_profile_table_is_matching_pennies():
    text = (ROOT / "docs/formats.md").read_text()
    Path("game.csv").write_text(next(b for b in text.split("```\n") if b.startswith("Ann,Bo")))
    assert ludyn.Game("game.csv").payoffs.tolist() == [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]


def test_gambit_and_openspiel_read_an_nfg_file_with_any_names():
    gambit = pytest.importorskip("pygambit")
    pyspiel = pytest.importorskip("pyspiel")
    rng = np.random.default_rng(3)
    characters = list(" \t\n\"'\\{}a1é\x1b\x7f\x85\xa0\u2003\u2028\u3000")
    payoffs = rng.integers(-9, 9, size=(2, 2, 3)) / 4
    for _ in range(500):
        title, *players = ("".join(rng.choice(characters, rng.integers(5))) for _ in range(3))
        ludyn.Game(payoffs, title, players).save("game.nfg")
        for read in (
            gambit.read_nfg("game.nfg"),
            pyspiel.load_nfg_game(Path("game.nfg").read_text("utf-8")),
        ):
            np.testing.assert_array_equal(ludyn.Game(read).payoffs, payoffs)


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 3), (2, 2, 2), (4, 2)])
def test_svg_is_well_formed_with_control_characters(shape):
    name = "x\x1b[31m\uffff\n--<&"
    payoffs = np.random.default_rng(4).normal(size=(len(shape), *shape))
    actions = [[f"{name}{k}" for k in range(count)] for count in shape]
    game = ludyn.Game(payoffs, name, [name] * len(shape), actions)
    run = ludyn.simulate(game, time=1, n=2)
    plots = [(ludyn.analyze(game), "graph"), (run, None)]
    if shape == (2, 2):
        plots += [(run, "regret"), (run, "final")]
        plots += [
            (
                ludyn.converge(
                    FAULTS_DIRECTORY / "control-characters.json", time=30, gap=1e-3, n=20
                ),
                "basins",
            )
        ]
    for result, kind in plots:
        svg = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            result.plot(kind).figure.savefig(svg, format="svg")
        ElementTree.fromstring(svg.getvalue())
        assert rb"x\x1b[31m" in svg.getvalue()
    assert "\x1b" not in repr(game) + repr(run)


def test_csv_columns_contain_no_user_names():
    path = FAULTS_DIRECTORY / "control-characters.json"
    ludyn.sweep(path, over={"q": [0.5, 1]}, time=1, n=2, csv="table.csv")
    table = pandas.read_csv("table.csv")
    assert len(table) == 2
    assert all(column.isidentifier() for column in table.columns)

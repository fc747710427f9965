"""Results as arrays, text, tables and files."""

import gc
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT

import ludyn


@pytest.fixture
def recurrence():
    return ludyn.recurrence("siege", time=20, radius=0.05, n=200)


def test_arrays_are_not_copied_and_outlive_the_result():
    result = ludyn.recurrence("siege", time=20, radius=0.05, n=200)
    start, counts = result.start, result.returns
    assert start is result.start
    assert not start.flags.owndata and not counts.flags.owndata
    assert counts.dtype == np.int64
    assert (counts > 0).mean() == result.returned.estimate == float(result.returned)
    del result
    gc.collect()
    ludyn.recurrence("sato", time=20, radius=0.05, n=200)
    np.testing.assert_allclose(start.sum(axis=1), 2)


def test_statistics_do_not_depend_on_keeping_arrays(recurrence):
    summary = ludyn.recurrence("siege", time=20, radius=0.05, n=200, arrays=False)
    assert list(summary.arrays) == ["payoffs"]
    assert summary.survival == recurrence.survival
    with pytest.raises(AttributeError, match="first_return"):
        _ = summary.first_return


def test_text_and_html_representations(run_program):
    result = ludyn.analyze(ludyn.Game("siege", players=["<b>", "&"]))
    assert "&lt;b&gt;, &amp;" in result._repr_html_()
    assert str(ludyn.analyze("siege")) + "\n" == run_program("analyze siege").stdout
    assert "potential_function" in repr(result)


def test_load_and_save_round_trip_is_exact(run_program):
    run_program("recurrence sato --time 9 --radius 0.1 -n 9 --out first.npz")
    ludyn.load("first.npz").save(Path("second.npz"))
    assert Path("second.npz").read_bytes() == Path("first.npz").read_bytes()


def test_command_line_continues_a_saved_result(run_program):
    ludyn.simulate("siege", time=2, n=3).save("first_part.npz")
    run_program("simulate siege --time 3 --start first_part.npz --out continuation.npz")
    expected = ludyn.simulate("siege", time=5, n=3)
    np.testing.assert_allclose(ludyn.load("continuation.npz").final, expected.final, atol=1e-6)


def test_format_1_loads():
    result = ludyn.load(ROOT / "tests/data/result-format-1.npz")
    assert result.final.shape == (result.trajectories, sum(result.shape))
    assert result.plot().lines


def test_pickle_round_trip(recurrence):
    unpickled = pickle.loads(pickle.dumps(recurrence))
    assert unpickled.report == recurrence.report
    np.testing.assert_array_equal(unpickled.first_return, recurrence.first_return)
    assert pickle.loads(pickle.dumps(recurrence.returned)).low == recurrence.returned.low


@pytest.mark.parametrize(
    "contents",
    [
        {"payoffs": np.zeros((2, 2, 2))},
        {"report": "{"},
        {"report": '{"command": "simulate", "format": 99}'},
    ],
)
def test_invalid_archives_are_rejected(contents):
    np.savez("other.npz", **contents)
    with pytest.raises(ludyn.InputError, match="other.npz"):
        ludyn.load("other.npz")


def test_write_error_carries_the_result():
    Path("full.npz").symlink_to("/dev/full")
    with pytest.raises(ludyn.RunError, match="space") as error:
        ludyn.simulate("siege", time=1, n=3, out="full.npz")
    assert error.value.result.final.shape == (3, 4)


@pytest.mark.parametrize(
    ("command", "game", "options", "rows"),
    [
        ("simulate", "random:2x3", {"games": 4, "game_index": 7}, "games"),
        ("recurrence", "harmonic:2x2", {"games": 4, "radius": [0.1, 0.2, 0.3, 0.4]}, "games"),
        ("volume", "random:2x2", {"games": 2, "radius": 0.3}, "games"),
        ("rates", "random:2x2", {"games": 3}, "games"),
        ("converge", "random:2x2", {"games": 3, "gap": 0.1}, "games"),
        ("sweep", "sato", {"over": {"discount": [0, 0.1], "q": [1, 0.5]}}, None),
        ("sweep", "random:2x2", {"over": "mix=0,1", "for_": "lyapunov", "games": 3}, None),
    ],
)
def test_estimate_tables_equal_the_csv_files(command, game, options, rows):
    result = getattr(ludyn, command)(game, time=3, n=20, csv="table.csv", **options)
    expected = pandas.read_csv("table.csv")
    pandas.testing.assert_frame_equal(
        result.to_pandas(rows), expected, check_like=True, check_dtype=False
    )


def test_tables_of_trajectories_and_times():
    result = ludyn.simulate("random:2x3", games=2, time=4, n=3, first=10, record=[1, 4])
    table = result.to_pandas()
    assert list(zip(table.game, table.trajectory, strict=True))[2:4] == [(0, 12), (1, 10)]
    np.testing.assert_array_equal(table.final_2_1, result.final[:, 2])
    paths = result.to_pandas("times")
    ends = paths[paths.time == 4].reset_index()
    pandas.testing.assert_frame_equal(ends[["game", "trajectory"]], table[["game", "trajectory"]])
    np.testing.assert_array_equal(ends.path_2_3, table.final_2_3)
    with pytest.raises(ludyn.InputError, match="use trajectories or times or games"):
        result.to_pandas("points")


def test_column_labels_name_the_player_action_and_radius():
    table = ludyn.simulate("siege", time=1, n=2).to_pandas(labels=True)
    assert {"regret[Fortress]", "final[Army: Wait]", "nash_gap"} <= set(table)
    result = ludyn.recurrence("harmonic:2x2", games=2, time=20, radius=[0.05, 0.2], n=3)
    table = result.to_pandas()
    assert set(zip(table.radius_1, table.radius_2, strict=True)) == {(0.05, 0.2)}
    labeled = result.to_pandas(labels=True)
    np.testing.assert_array_equal(labeled["first_return[radius=0.2]"], table.first_return_2)
    assert "returned_low[radius=0.05]" in result.to_pandas("games", labels=True)
    same_names = ludyn.Game("siege", players=["A", "A"])
    assert ludyn.simulate(same_names, time=1, n=2).to_pandas(labels=True).columns.is_unique


def test_other_tables():
    section = ludyn.section("matching-pennies", time=30, plane=[[1, -1], [0, 0]], n=5)
    crossings = section.to_pandas()
    assert list(crossings.groupby("trajectory").size()) == list(section.crossings)
    np.testing.assert_allclose(crossings.points_1_1, 0.5, atol=1e-6)
    profiles = ludyn.analyze("matching-pennies").to_pandas()
    assert list(profiles.payoffs_1) == list(np.where(profiles.action_1 == profiles.action_2, 1, -1))
    volume = ludyn.volume("matching-pennies", time=4, radius=0.3, n=1e4)
    np.testing.assert_allclose(
        volume.to_pandas()[["time", "ratio"]], [[1, 1], [2, 1], [3, 1], [4, 1]]
    )
    assert len(volume.to_pandas("trajectories")) == 10_000
    assert len(ludyn.analyze("random:2x2", games=7).to_pandas()) == 7
    rates = ludyn.rates("siege", time=10, n=2)
    assert len(rates.to_pandas()) == 2 * len(rates.times)


def test_basin_array_indexes_the_basins():
    """In this game the basins are the two sides of x + y = 1."""
    result = ludyn.converge("coordination", time=13, gap=1e-5, n=500)
    is_converged = result.basin >= 0
    assert 0 < is_converged.sum() < 500
    np.testing.assert_array_equal(is_converged, result.converged)
    first_action_probability = np.array([basin.equilibrium[0][0] for basin in result.basins])[
        result.basin
    ]
    np.testing.assert_array_equal(
        first_action_probability[is_converged], (result.start[:, [0, 2]].sum(1) > 1)[is_converged]
    )

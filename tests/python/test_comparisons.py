"""Comparisons of rules: their arguments, tables and figures."""

import io
import subprocess
import sys

import numpy as np
import pandas
import pytest

import ludyn

MWU_TEXT = """
parameter eta = 0.1  # a comma, and an equals sign
state y = log(start)
strategy = softmax(y)
step:
    y = y + eta * payoffs(strategy)
"""


def test_rule_text_matches_the_built_in_rule_and_keeps_its_name():
    names = ["_built-in", r'$\unknown$, "ours"']
    over = {"dynamics": dict(zip(names, ["mwu", MWU_TEXT], strict=True))}
    result = ludyn.sweep("siege", for_="rates", over=over, eta=0.05, steps=50, n=9, csv="a.csv")
    assert result.log10_last_gap_difference[1, 0] == pytest.approx(0, abs=1e-9)
    table = result.to_pandas()
    assert list(table.dynamics) == list(pandas.read_csv("a.csv").dynamics) == names
    assert set(table.columns) == set(pandas.read_csv("a.csv").columns)
    assert table.log10_last_gap_verdict[1] == "undecided"
    figure = result.plot()[0].figure
    figure.savefig(io.BytesIO(), format="png", dpi=30)  # mathtext would reject the unknown symbol
    assert [text.get_text() for text in figure.legends[0].texts][:2] == names


def test_rates_figure_shows_the_medians_and_the_differences():
    over = {"dynamics": ["mwu", "mirror-prox"]}
    result = ludyn.sweep("matching-pennies", for_="rates", over=over, eta=0.5, steps=500, n=30)
    last, _, differences = result.plot()
    single_run = ludyn.rates("matching-pennies", dynamics="mirror-prox", eta=0.5, steps=500, n=30)
    expected = np.maximum(single_run.last_quantiles[:, 2], result.gap_floor)
    assert expected[-1] == result.gap_floor
    np.testing.assert_allclose(last.lines[1].get_xydata(), np.c_[single_run.times, expected])
    interval, marker = differences.lines[:2]
    drawn = [*marker.get_xdata(), *interval.get_xdata()]
    assert drawn == list(result.log10_last_gap_difference[1])


def test_survival_figure_at_one_point_of_another_axis():
    over = {"eta": [0.5, 1], "dynamics": ["mwu", "replicator"]}
    options = {"gap": 0.01, "steps": 30, "time": 5, "n": 20}
    result = ludyn.sweep("coordination", for_="converge", over=over, **options)
    survival, _ = result.plot(at={"eta": 1})  # Steps and times have no difference.
    final_fractions = [line.get_ydata()[-1] for line in survival.lines]
    np.testing.assert_allclose(final_fractions, 1 - result.converged[2:, 0])
    line = result.plot("lines", at={"dynamics": "mwu"}).lines[0]
    np.testing.assert_allclose(line.get_xydata(), np.c_[[0.5, 1], result.converged[::2, 0]])
    result.save("rules.npz")
    command = [sys.executable, "-m", "ludyn", "plot", "rules.npz", "--at", "dynamics=replicator"]
    assert subprocess.check_output([*command, "--dpi", "30"], text=True) == "rules.png\n"

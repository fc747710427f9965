"""Written rules through the Python API: arguments, results, tables and plots."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import ludyn
from ludyn.plots.replay import load_paths

# `out` is also an option, and `deviation` is also a key of a distribution.
RULE = """
    parameter eta = 0.1
    parameter offset = 0
    state x = start
    strategy = x
    step:
        x = project(x + eta * payoffs(x))
        observe out = t + offset
        observe deviation = 1
        observe l2_1 = 2
"""


def test_rules_lists_the_library_and_returns_templates():
    assert "smith" in set(ludyn.rules().to_pandas()["name"])
    logit = ludyn.rules("logit")
    assert logit.is_flow and logit.parameters == {"temperature": 0.1}
    assert logit.text == (ROOT / "src/language/library/logit.rule").read_text()


def test_a_name_a_path_and_a_text_give_the_same_result():
    text = ludyn.rules("extragradient").text
    Path("copy.rule").write_text(text)
    finals = [
        ludyn.simulate("siege", dynamics=dynamics, steps=5, eta=0.3, n=2).final
        for dynamics in ["extragradient", text, Path("copy.rule"), [Path("copy.rule"), text]]
    ]
    for final in finals[1:]:
        np.testing.assert_array_equal(final, finals[0])


def test_an_error_gives_its_position():
    with pytest.raises(ludyn.InputError, match="line 7, column 13"):
        ludyn.simulate("siege", dynamics=RULE.replace("project", "projet"), steps=1)


def test_observations_are_arrays_distributions_and_columns():
    result = ludyn.simulate("siege", dynamics=RULE, set={"offset": [0, 10]}, steps=5, n=2)
    assert result.parameters == {"eta": [0.1, 0.1], "offset": [0, 10]}
    np.testing.assert_allclose(result.out, [[3, 13]] * 2)  # t averages to 3
    assert result.report.out[1].mean.estimate == pytest.approx(13)
    assert not isinstance(result.report, ludyn.Distribution)
    assert "Time average of out" in str(result)
    table = result.to_pandas(labels=True)
    assert list(table["l2_1[Fortress]"]) == [2, 2]


def test_a_saved_result_replays_and_continues_without_its_file():
    path = Path("$my_.rule")
    path.write_text(RULE)
    options = {"dynamics": [path, "mutant-mwu"], "eta": [0.2, 0.3], "set": {"mu": 0.2}, "n": 2}
    expected = ludyn.simulate("siege", steps=10, **options)
    ludyn.simulate("siege", steps=6, out="first.npz", **options)
    path.unlink()
    first = ludyn.load("first.npz")
    assert first.dynamics == "$my_.rule,mutant-mwu"
    assert first.report.out[1].count == 0
    np.testing.assert_allclose(load_paths(first, "path", 2, None).values[:, -1], first.final)
    assert first.plot("probabilities").get_xlabel() == "Step"
    continued = ludyn.simulate("siege", steps=4, start="first.npz")
    np.testing.assert_allclose(continued.final, expected.final)
    np.testing.assert_allclose(continued.out[:, 0], 5.5)


def test_a_written_flow_is_plotted_in_continuous_time():
    result = ludyn.simulate("siege", dynamics="bnn", time=1, n=1, record=[0, 0.5, 1])
    assert result.plot("probabilities").get_xlabel() == "Time"


def test_the_documented_rules_are_valid():
    page = (ROOT / "docs/rule-language.md").read_text()
    blocks = re.findall(r"^```rule\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    for block, is_flow in zip(blocks, [False, True], strict=True):
        Path("example.rule").write_text(block)
        assert ludyn.rules("example.rule").is_flow == is_flow

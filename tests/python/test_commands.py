"""Compares the Python functions with the command line and with closed-form solutions."""

import ast
import inspect
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import ludyn

FLOW = {"time": 10, "n": 50}
EQUIVALENT_CALLS = [
    ("simulate siege --time 10", {"time": 10}),
    (
        "simulate harmonic:2x3 --dynamics ftrl+ --steps 50 --eta 0.1,1/3 --lambda 0 --seed 7 -n 9 "
        "--regularizer entropy,tsallis:0.5 --record 0,10 --start 0.8,0.2;0.5,0.25,0.25",
        {
            "dynamics": "ftrl+",
            "steps": np.int32(50),
            "eta": (0.1, Fraction(1, 3)),
            "lambda_": 0,
            "seed": 7,
            "trajectories": 9.0,
            "regularizer": ["entropy", "tsallis:0.5"],
            "record": range(0, 11, 10),
            "start": [[0.8, 0.2], [0.5, 0.25, 0.25]],
        },
    ),
    (
        "simulate random:2x2 --games 5 --dynamics ftrl --alternating --steps 9 --seed "
        "18446744073709551615",
        {"games": 5, "dynamics": "ftrl", "alternating": True, "steps": 9, "seed": 2**64 - 1},
    ),
    ("recurrence sato --time 10 -n 50 --radius 0.1,0.2", {**FLOW, "radius": np.array([0.1, 0.2])}),
    (
        "volume siege --time 1 -n 2000 --radius 0.3 --center 0.6,0.4;0.3,0.7",
        {"time": 1, "n": 2e3, "radius": 0.3, "center": np.array([[0.6, 0.4], [0.3, 0.7]])},
    ),
    ("converge coordination --time 10 -n 50 --gap 1e-3", {**FLOW, "gap": 1e-3}),
    ("rates siege --time 10 -n 50 --precision f32", {**FLOW, "precision": "f32"}),
    ("lyapunov sato --time 10 -n 50", FLOW),
    ("section siege --time 10 -n 50 --plane 1,-1;0,0", {**FLOW, "plane": [[1, -1], [0, 0]]}),
    (
        "sweep siege --dynamics ftrl+ --steps 9 -n 9 --over lambda=0,1 --over eta=0.1:0.3:3",
        {"dynamics": "ftrl+", "steps": 9, "n": 9, "over": {"lambda_": [0, 1], "eta": "0.1:0.3:3"}},
    ),
    ("analyze twins --equilibria", {"equilibria": True}),
    ("analyze random:3x3 --games 100", {"games": 100}),
]


@pytest.mark.parametrize(("line", "options"), EQUIVALENT_CALLS)
def test_function_result_equals_command_output(run_program, line, options):
    assert run_program(f"{line} --out run.npz").returncode == 0
    saved = ludyn.load("run.npz")
    command, game = line.split()[:2]
    result = getattr(ludyn, command)(game, **options)
    assert type(result) is type(saved) is not ludyn.Result
    assert result.report | {"seconds": 0} == saved.report | {"seconds": 0}
    with np.load("run.npz") as arrays:
        assert set(arrays) == {*result.arrays, "report", "summary"}
        for name, array in result.arrays.items():
            np.testing.assert_array_equal(array, arrays[name], strict=True)


def test_functions_and_stub_cover_every_command_and_option(run_program):
    commands = re.findall(r"^  ([a-z]+) ", run_program("--help").stdout, re.MULTILINE)
    stub = ast.parse(Path(ludyn.__file__).with_name("commands.pyi").read_text())
    definitions = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef)}
    assert set(definitions) == set(commands) - {"plot", "figures"}
    for command, node in definitions.items():
        options = re.findall(
            r"^  (?:-n,)?--([a-z-]+)", run_program(f"{command} --help").stdout, re.M
        )
        function = getattr(ludyn, command)
        keywords = set(inspect.signature(function).parameters)
        non_options = {"game", "name", "n", "arrays", "progress"}
        names = {name.removesuffix("_") for name in keywords} - non_options
        assert names == {option.replace("-", "_") for option in options} - {"json"}
        assert {arg.arg for arg in node.args.args + node.args.kwonlyargs} == keywords
        assert ast.get_docstring(node) == inspect.getdoc(function)


def test_prisoners_dilemma_matches_closed_form():
    """Defection gains 1 against either action, so its log odds grow at rate 1."""
    rows = np.array([[2, 0], [3, 1]])
    result = ludyn.simulate((rows, rows.T), time=3, start=[[0.9, 0.1], [0.5, 0.5]])
    odds = np.array([1 / 9, 1]) * np.exp(3)
    np.testing.assert_allclose(result.final[0, [1, 3]], odds / (1 + odds), rtol=1e-7)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("simulate nowhere --time 1", {"time": 1}),
        ("simulate siege", {}),
        ("simulate siege --time nan", {"time": np.nan}),
        ("simulate siege --time 1 -n 2.5", {"time": 1, "n": 2.5}),
        ("simulate siege --time 1 --decay 0.1", {"time": 1, "decay": 0.1}),
        ("simulate siege --time 1 --start 1,1;1,0", {"time": 1, "start": [[1, 1], [1, 0]]}),
        ("simulate siege --time 1 --out no/run.npz", {"time": 1, "out": Path("no/run.npz")}),
    ],
)
def test_error_messages_match_the_command_line(run_program, line, options):
    with pytest.raises(ValueError) as error:
        ludyn.simulate(line.split()[1], **options)
    assert error.type is ludyn.InputError
    assert run_program(line).stderr == f"ludyn: {error.value}\n"


@pytest.mark.parametrize(
    ("options", "error_type", "pattern"),
    [
        ({"tolerence": 1}, TypeError, "try tolerance"),
        ({"energy": "no"}, TypeError, "True or False"),
        ({"n": True}, TypeError, "bool"),
        ({"discount": {0.1, 0.2}}, TypeError, "set"),
        ({"discount": 1j}, TypeError, "complex"),
        ({"discount": np.complex128(1j)}, TypeError, "complex"),
        ({"n": 1, "trajectories": 2}, ludyn.InputError, "twice"),
        ({"out": "a.npz\0.npz"}, ludyn.InputError, "null"),
        ({"start": [[[0.5, 0.5, 0], [0.5, 0.5]]]}, ludyn.InputError, "2x3"),
    ],
)
def test_ambiguous_values_are_rejected(options, error_type, pattern):
    with pytest.raises(error_type, match=pattern):
        ludyn.simulate("random:2x3", time=1, **options)


def test_start_accepts_every_format():
    profiles = [[[0.8, 0.2], [0.3, 0.7]], [[0.1, 0.9], [0.6, 0.4]]]
    rows = np.reshape(profiles, (2, 4))
    np.save("rows.npy", rows)
    for start in (
        profiles,
        np.array(profiles),
        rows,
        rows.tolist(),
        np.asfortranarray(rows),
        "rows.npy",
    ):
        np.testing.assert_allclose(ludyn.simulate("siege", time=1, start=start).start, rows)
    for start in (profiles[0], np.array(profiles[0]), rows[0]):
        np.testing.assert_allclose(ludyn.simulate("siege", time=1, start=start).start, rows[:1])
    ragged = [[[1, 0], [0.5, 0.25, 0.25]], [[0.5, 0.5], [0, 0, 1]]]
    starts = ludyn.simulate("random:2x3", time=1, start=ragged).start
    np.testing.assert_allclose(starts, [[1, 0, 0.5, 0.25, 0.25], [0.5, 0.5, 0, 0, 1]])


def test_continuation_equals_uninterrupted_run():
    rule = {"dynamics": "ftrl+", "lambda_": 0, "noise": 0.1, "seed": 3, "n": 5}
    first_part = ludyn.simulate("sato", steps=20, **rule)
    scores = first_part.scores.copy()
    continuation = ludyn.simulate("sato", steps=30, start=first_part)
    np.testing.assert_allclose(continuation.regret, ludyn.simulate("sato", steps=50, **rule).regret)
    np.testing.assert_array_equal(first_part.scores, scores)
    with pytest.raises(ludyn.InputError, match="game"):
        ludyn.simulate("shapley", steps=1, start=first_part)


def test_listings():
    assert "siege" in list(ludyn.games().to_pandas().name)
    assert ludyn.devices().cpu.threads >= 1
    assert set(ludyn.__all__) < set(dir(ludyn))


def test_aliases_resolve_to_the_same_run():
    for alias, options in [("replicator", {"time": 1}), ("mwu", {"steps": 9, "dynamics": "ftrl"})]:
        expected = ludyn.simulate("siege", n=2, **options)
        actual = ludyn.simulate("siege", n=2, **options | {"dynamics": alias})
        assert actual.dynamics == expected.dynamics
        np.testing.assert_array_equal(actual.final, expected.final)
    sweep = ludyn.sweep("random:2x2", time=1, n=2, over={"potentialness": [0, 1]})
    assert list(sweep.mix) == [0, 1]

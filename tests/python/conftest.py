import os
import subprocess
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture
def run_program():
    """Returns a function that runs the native program with a space-separated command line."""

    def run_line(line):
        arguments = [os.environ["LUDYN_PROGRAM"], *line.split()]
        return subprocess.run(arguments, capture_output=True, text=True, timeout=120)

    return run_line

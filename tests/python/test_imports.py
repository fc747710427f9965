"""The package's import graph."""

import ast
import graphlib
import subprocess
import sys

from conftest import ROOT

SOURCE_DIRECTORY = ROOT / "src/python"


def find_imported_modules(path, modules):
    """Includes imports inside functions and under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in modules else node.module for name in names)


def test_there_is_no_import_cycle():
    modules = {
        ".".join(path.relative_to(SOURCE_DIRECTORY).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in SOURCE_DIRECTORY.glob("ludyn/**/*.py")
    }
    graph = {name: set(find_imported_modules(path, modules)) for name, path in modules.items()}
    assert "ludyn.plots.registry" in graph["ludyn.result"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError


def test_numpy_and_matplotlib_are_imported_on_first_use():
    code = "import sys, ludyn; print('numpy' in sys.modules)"
    code += "; ludyn.games(); print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False"] * 2

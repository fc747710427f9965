"""The public API, which `ludyn` re-exports."""

# ruff: noqa: F403, F405
from typing import TYPE_CHECKING

from ludyn.commands import *
from ludyn.errors import *
from ludyn.game import Game as Game
from ludyn.options import COMMANDS
from ludyn.report import Distribution as Distribution
from ludyn.report import Estimate as Estimate
from ludyn.result import Result as Result
from ludyn.result_types import *

if TYPE_CHECKING:
    from matplotlib.figure import Figure
else:  # Type checkers cannot evaluate this list, and follow the imports instead.
    __all__ = [*COMMANDS, "figures", "load", "Game", "InputError", "RunError"]
    __all__ += ["Result", "Estimate", "Distribution"]
    __all__ += [result_type.__name__ for result_type in RESULT_TYPES.values()]


def figures() -> dict[str, "Figure"]:
    """Draws the figures of the talk "Learning in harmonic games", and returns them by name."""
    from ludyn.talk_figures import FIGURES

    return {name: draw() for name, draw in FIGURES.items()}

"""The figures of the talk "Learning in harmonic games" (Mertikopoulos, 2024). The talk does not
give its 2x3 and 2x2x2 games, so those are sampled from the harmonic family."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from ludyn.commands import analyze, simulate
from ludyn.game import Game
from ludyn.plots.style import COLORS
from ludyn.values import FloatArray

PRISM_SEED, CUBE_SEED = 3, 6  # games whose orbits are not edge-on in the default view


def _make_panels(*titles: str, width: float = 3.4, height: float = 3.6) -> tuple[Figure, Any]:
    size = (width * len(titles), height)
    figure, axes = pyplot.subplots(1, len(titles), figsize=size, layout="compressed")
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, size="medium")
    return figure, axes


def _make_radial_starts(game: Game, end_point: list[float], count: int) -> FloatArray:
    """Returns `count` starts on the segment from the game's mixed equilibrium to `end_point`."""
    center = np.concatenate(analyze(game).report.mixed_equilibrium)
    return np.linspace(center, end_point, count + 1)[1:]


def draw_orbits() -> Figure:
    figure, axes = _make_panels("2 × 2", "2 × 3", "2 × 2 × 2", width=4.2, height=4.2)
    for ax, game, end_point in [
        (axes[0], Game("siege"), [0.85, 0.15, 0.4, 0.6]),
        (axes[1], Game("harmonic:2x3", seed=PRISM_SEED), [0.08, 0.92, 0.5, 0.3, 0.2]),
        (axes[2], Game("harmonic:2x2x2", seed=CUBE_SEED), [0.9, 0.1, 0.8, 0.2, 0.2, 0.8]),
    ]:
        starts = _make_radial_starts(game, end_point, 7)
        simulate(game, time=60, start=starts).plot(ax=ax, trajectories=7)
        ax.set_title(ax.get_title(), y=1, pad=28)
    return figure


def draw_tsallis() -> Figure:
    names = {0: "log-barrier", 0.5: "square root", 1: "entropy", 1.5: "Tsallis", 2: "Euclidean"}
    titles = [f"q = {q}: {name}" for q, name in names.items()]
    figure, axes = _make_panels(*titles, width=2.8, height=3)
    game = Game("matching-pennies")
    starts = _make_radial_starts(game, [0.95, 0.05, 0.95, 0.05], 7)
    for ax, q in zip(axes, names, strict=True):
        result = simulate(game, time=120 / (1 + q) ** 2, regularizer=f"tsallis:{q}", start=starts)
        result.plot(ax=ax).label_outer()
    return figure


def draw_extrapolation() -> Figure:
    figure, axes = _make_panels("FTRL", "Mirror-prox", "Optimistic FTRL")
    settings: dict[str, Any] = {"steps": 200, "eta": 0.2, "start": [[0.7, 0.3], [0.7, 0.3]]}
    for ax, dynamics, weight in zip(axes, ["ftrl", "ftrl+", "ftrl+"], [None, 1, 0], strict=True):
        result = simulate("matching-pennies", dynamics=dynamics, lambda_=weight, **settings)
        result.plot(ax=ax, color=COLORS[0]).label_outer()
    return figure


def draw_cube() -> Figure:
    figure, axes = _make_panels("FTRL", "FTRL+", width=4, height=4)
    game = Game("harmonic:2x2x2", seed=CUBE_SEED)
    for ax, dynamics in zip(axes, ["ftrl", "ftrl+"], strict=True):
        simulate(game, dynamics=dynamics, steps=500, eta=0.4, n=3).plot(ax=ax)
    return figure


def draw_response_graphs() -> Figure:
    figure, axes = _make_panels("A potential game", "A harmonic game", width=5.6, height=3.8)
    for ax, family in zip(axes, ["potential", "harmonic"], strict=True):
        analyze(f"{family}:2x2x2", seed=3).plot(ax=ax)
    return figure


FIGURES: dict[str, Callable[[], Figure]] = {
    draw.__name__.removeprefix("draw_"): draw
    for draw in (draw_orbits, draw_tsallis, draw_extrapolation, draw_cube, draw_response_graphs)
}

"""Plots of a region that the dynamics transport, and of its volume."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from ludyn.archive import Archive
from ludyn.errors import InputError
from ludyn.plots import style
from ludyn.plots.primitives import draw_equilibria
from ludyn.plots.projections import Against, View, draw_projection
from ludyn.plots.replay import replay_result
from ludyn.plots.style import Canvas

MAX_POINT_COUNT, MAX_SNAPSHOT_COUNT = 3000, 5


def has_region(result: Archive) -> bool:
    return {"start", "payoffs"} <= result.arrays.keys()


def plot_region(canvas: Canvas, against: Against = None, view: View | None = None) -> None:
    """Draws snapshots of the region at the start and at up to MAX_SNAPSHOT_COUNT times."""
    if not has_region(result := canvas.result):
        raise InputError(
            "the plot 'region' requires the arrays of one game and the jacobian method; use 'ratio'"
        )
    times = result.arrays["times"]
    indices = np.linspace(len(times) - 1, 0, min(len(times), MAX_SNAPSHOT_COUNT)).round()
    times = np.unique([0, *times[indices.astype(int)]])
    starts = result.arrays["start"][:MAX_POINT_COUNT]
    replay = replay_result(result, game=result, start=starts, record=times, first=None)
    projection = draw_projection(canvas, against, view)
    for k, (time, shade) in enumerate(zip(times, canvas.make_shades(len(times)), strict=True)):
        dots: dict[str, Any] = {"ls": "", "marker": "o", "color": shade, "markeredgewidth": 0}
        for points in projection.project(replay.arrays["path"][:, k]):
            canvas.ax.plot(*points.T, markersize=1.5, zorder=3 - k / 10, rasterized=True, **dots)
        canvas.add_series(Line2D([], [], **dots), f"{canvas.get_time_label()} {time:g}")
    draw_equilibria(projection)


def plot_ratio(canvas: Canvas) -> None:
    report, series = canvas.report, canvas.report.series
    curves = {
        f"{method.capitalize()} method": [point[method] and point[method].ratio for point in series]
        for method in ("jacobian", "membership")
        if any(point[method] for point in series)
    }
    if "score" in report or not curves:
        curves = {"Shahshahani volume": [point.ratio for point in series]}
    if "score" in report:
        curves["Score volume"] = [point.ratio for point in report.score.series]
    times = [0, *(point.time for point in series)]
    canvas.ax.axhline(1, color=style.GRAY, linewidth=0.6)
    canvas.ax.update_datalim([(0, 0.98), (0, 1.02)])  # prevents magnification of rounding errors
    values = []
    for k, (name, ratios) in enumerate(curves.items()):
        estimates = style.stack_estimates(ratios)
        line_style = canvas.get_line_style(k) | {"marker": "os"[k], "markersize": 3.5}
        line = canvas.draw_interval_line(times, estimates, **line_style)
        canvas.ax.vlines(times, *estimates[:, 1:].T, color=canvas.get_color(k), linewidth=0.8)
        note = "" if all(ratios) else " (where reliable)" if any(ratios) else " (unreliable)"
        canvas.add_series(line, name + note)
        values.append(estimates[:, 0])
    if style.spans_decades(np.array(values), 1):
        canvas.ax.set_yscale("log")
    canvas.ax.set_xlim(left=0, auto=None)
    canvas.set_axis_labels(canvas.get_time_label(), "Volume / initial volume (95% CI)")

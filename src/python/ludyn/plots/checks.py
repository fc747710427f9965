"""Dot plots of the rows of reproduce, verify and bench."""

import numpy as np
from matplotlib.axes import Axes

from ludyn.plots import style
from ludyn.plots.style import Canvas


def _draw_dots(canvas: Canvas, points: list[tuple[str, str, float | None]], quantity: str) -> None:
    """Each point is (series, row, value). The rows of an earlier run keep their positions."""
    earlier_ticks = canvas.ax.get_yticklabels() if canvas.overlay_index else []
    rows = list(
        dict.fromkeys([t.get_text() for t in earlier_ticks] + [row for _, row, _ in points])
    )
    for k, series in enumerate(dict.fromkeys(name for name, _, _ in points)):
        xy = [(value, rows.index(row)) for name, row, value in points if name == series]
        x, y = np.array(xy, dtype=float).T
        [dots] = canvas.ax.plot(x, y, "osx^"[k % 4], color=canvas.get_color(k), markersize=4)
        canvas.add_series(dots, series)
    size = "small" if len(rows) < 20 else "x-small"
    canvas.ax.set_yticks(range(len(rows)), rows, size=size, **style.VERBATIM)
    canvas.ax.set_ylim(len(rows) - 0.5, -0.5)
    canvas.ax.grid(axis="y", color=style.LIGHT_GRAY, linewidth=0.5)
    canvas.set_axis_labels(quantity, "")


def _set_symlog_scale(ax: Axes) -> None:
    ax.set_xscale("symlog", linthresh=1e-12)
    ax.locator_params(axis="x", numticks=7)
    ax.autoscale(axis="x")


def plot_claims(canvas: Canvas) -> None:
    points = [
        (series, f"Claim {row.claim}, row {k + 1}: {row.expected}", value)
        for k, row in enumerate(canvas.report.rows)
        for series, value in [
            ("Measured", row.measured.value),
            ("Control", row.control.value),
            ("Threshold", row.threshold),
        ]
    ]
    _draw_dots(canvas, points, "Test statistic")
    _set_symlog_scale(canvas.ax)


def plot_errors(canvas: Canvas) -> None:
    points = [
        (f"{backend}, {row.precision}", row.rule, row[backend].error / row.limit)
        for row in canvas.report.rows
        for backend in ("cpu", "cuda")
        if backend in row and row[backend].error is not None
    ]
    _draw_dots(canvas, points, "Error / tolerance")
    canvas.ax.axvline(1, color=style.DARK_GRAY, linewidth=0.8)
    _set_symlog_scale(canvas.ax)


def plot_throughput(canvas: Canvas) -> None:
    is_comparison = "geometric_mean" in canvas.report
    points = [
        (
            f"{row.backend}, {row.precision}",
            f"{row.work}, {row.game}",
            row.ratio if is_comparison else row.throughput and row.throughput.median,
        )
        for row in canvas.report.rows
    ]
    unit = "second report / first" if is_comparison else "steps or time units per second"
    _draw_dots(canvas, points, f"Throughput ({unit})")
    canvas.ax.set_xscale("log")
    if is_comparison:
        canvas.ax.axvline(1, color=style.DARK_GRAY, linewidth=0.8)

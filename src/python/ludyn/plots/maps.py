"""Scatter plots: a quantity or the basin at each start, and Poincare sections."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.patches import Patch

from ludyn.archive import Archive
from ludyn.errors import InputError
from ludyn.plots import primitives, style
from ludyn.plots.projections import Against, PlaneProjection, draw_projection
from ludyn.plots.style import Canvas
from ludyn.report import Record
from ludyn.tables import get_column_labels, get_trajectory_columns

_DEFAULT_QUANTITIES = {
    "simulate": "nash_gap",
    "recurrence": "first_return",
    "converge": "time",
    "lyapunov": "exponents",
}
_TITLES = {
    "nash_gap": "Final Nash gap",
    "first_return": "First return time",
    "time": "Convergence time",
    "exponents": "Lyapunov exponent",
    "final": "Final probability",
}
_NAN_LABELS = {"first_return": "No return", "time": "Not converged", "hitting_time": "No hit"}


def plot_map(
    canvas: Canvas, of: str | None = None, against: Against = None, equilibria: bool = True
) -> None:
    starts = canvas.get_array("start")
    columns = get_trajectory_columns(canvas.result)
    name = of or _DEFAULT_QUANTITIES[canvas.report.command]
    labels = get_column_labels(canvas.result, columns)
    column = next((key for key in columns if key in (name, f"{name}_1") or labels[key] == name), "")
    if not column:
        raise InputError(f"of is {of!r}, but must be one of {', '.join(columns)}")
    values = columns[column].astype(float, copy=False)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    norm = LogNorm(low, high) if style.spans_decades(finite, 1.5) else Normalize(low, high)
    colors = ScalarMappable(norm, canvas.make_colormap())
    projection = draw_projection(canvas, against, flat=True)
    canvas.add_colorbar(colors, canvas.format_column_label(column, _TITLES))
    primitives.draw_points(projection, starts, values, colors, fill=True)
    if equilibria:
        primitives.draw_equilibria(projection)
    if finite.size < values.size:
        nan_label = _NAN_LABELS.get(column.rstrip("_0123456789"), "Not finite")
        canvas.add_legend_entry(Patch(color=style.LIGHT_GRAY), nan_label)


def _format_basin_label(result: Archive, basin: Record) -> str:
    name = "Set of mixed profiles" if basin.is_set else "Mixed profile"
    if basin.pure:
        strategies = zip(result.report.actions, basin.equilibrium, strict=True)
        name = "(" + ", ".join(actions[np.argmax(x)] for actions, x in strategies) + ")"
    return f"{name}: {100 * basin.share.estimate:.3g}%"


def plot_basins(canvas: Canvas, against: Against = None, equilibria: bool = True) -> None:
    indices = canvas.get_array("basin")
    basins = canvas.report.basins[: len(style.COLORS)]
    palette = style.COLORS if canvas.color is None else list(canvas.make_shades(len(basins)))
    colormap = ListedColormap(palette).with_extremes(under=style.LIGHT_GRAY, over=style.GRAY)
    colors = ScalarMappable(Normalize(-0.5, len(palette) - 0.5), colormap)
    projection = draw_projection(canvas, against, flat=True)
    primitives.draw_points(projection, canvas.get_array("start"), indices, colors, fill=True)
    for color, basin in zip(palette, basins, strict=False):
        canvas.add_series(Patch(color=color), _format_basin_label(canvas.result, basin))
    if len(basins) < len(canvas.report.basins):
        canvas.add_series(Patch(color=style.GRAY), "Other basins")
    if (indices < 0).any():
        canvas.add_series(Patch(color=style.LIGHT_GRAY), "Not converged")
    if equilibria:
        primitives.draw_equilibria(projection)
    canvas.add_note(style.format_threshold(canvas.report))


def plot_section(canvas: Canvas, against: Against = None) -> None:
    is_crossing = ~np.isnan(canvas.get_array("times"))
    if against is None and canvas.report.shape == [3, 3]:
        against = [(0, 0), (1, 1)]  # Separate triangles would hide the invariant curves.
    projection = draw_projection(canvas, against, flat=True)
    palette = style.COLORS[:-1] if canvas.color is None else [canvas.color]
    colors = ScalarMappable(Normalize(-0.5, len(palette) - 0.5), ListedColormap(palette))
    color_indices = (np.nonzero(is_crossing)[0] % len(palette)).astype(float)
    points = canvas.result.arrays["points"][is_crossing]
    primitives.draw_points(projection, points, color_indices, colors, fill=False)
    limits = canvas.ax.dataLim  # includes earlier runs
    if isinstance(projection, PlaneProjection) and np.isfinite(limits.bounds).all():
        bounds = limits.padded(0.01 + 0.04 * max(limits.size))
        canvas.ax.set(xlim=tuple(bounds.intervalx), ylim=tuple(bounds.intervaly), aspect="auto")
    canvas.add_series(Patch(color=palette[0]))

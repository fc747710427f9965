"""The canvas, colors and labels that all plots share. Nothing here modifies `rcParams`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgb
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from ludyn._core import to_printable
from ludyn.archive import Archive, is_continuous_time
from ludyn.errors import InputError
from ludyn.report import Estimate, Record
from ludyn.tables import describe_column
from ludyn.values import FloatArray

# The color-blind-safe palette of Okabe and Ito. Its vermilion is reserved for equilibria.
COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#F0E442"]
EQUILIBRIUM_COLOR = "#D55E00"
DARK_GRAY, GRAY, LIGHT_GRAY = "#333333", "#999999", "#DDDDDD"
LINE_STYLES = ["-", "--", "-.", ":"]

# Text properties that show a name literally, even if it has $ or _. A name must also pass through
# to_printable, since a control character makes an SVG file malformed.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
_LEGEND_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
_LEGEND_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1.04), "ncols": 2}


@dataclass(frozen=True)
class Canvas:
    """The axes on which one result is drawn, with the `color` and `label` of that run."""

    result: Archive
    ax: Axes
    color: Any
    label: str | None
    overlay_index: int  # the number of earlier runs on `ax`
    legend_entries: list[tuple[Any, str]] = field(default_factory=list)  # (artist, label)

    @property
    def report(self) -> Record:
        return self.result.report

    def get_color(self, k: int = 0) -> Any:
        return COLORS[k % len(COLORS)] if self.color is None else self.color

    def get_line_style(self, k: int) -> dict[str, Any]:
        """Series differ in line style too, for grayscale print and for a run with one color."""
        return {"color": self.get_color(k), "linestyle": LINE_STYLES[k % len(LINE_STYLES)]}

    def make_colormap(self) -> Colormap:
        """Returns viridis, or a ramp from `color` to a tint of it. NaN is light gray."""
        colormap = colormaps["viridis"]
        if self.color is not None:
            rgb = np.array(to_rgb(self.color))
            colormap = LinearSegmentedColormap.from_list("run", [rgb, 0.8 + 0.2 * rgb])
        return colormap.with_extremes(bad=LIGHT_GRAY)

    def make_shades(self, count: int) -> FloatArray:
        """Returns ordered RGBA colors. They omit the light end, which is illegible on white."""
        first, last = (0.05 if count > 1 else 0.3, 0.85) if self.color is None else (0, 0.65)
        return np.asarray(self.make_colormap()(np.linspace(first, last, count)))

    def format_label(self, series_name: str = "") -> str:
        return ": ".join(filter(None, [self.label, series_name]))

    def get_array(self, name: str) -> Any:
        if name not in self.result.arrays:
            raise InputError(f"this plot requires the array {name!r}, which the result lacks")
        return self.result.arrays[name]

    def set_axis_labels(self, x: str, y: str) -> None:
        self.ax.set_xlabel(to_printable(x), **VERBATIM)
        self.ax.set_ylabel(to_printable(y), **VERBATIM)

    def add_note(self, text: str) -> None:
        if text:
            self.ax.set_title(text, loc="right", size="small", color=DARK_GRAY, pad=14)

    def add_colorbar(self, colors: Any, label: str) -> None:
        colorbar = self.ax.figure.colorbar(colors, ax=self.ax, fraction=0.05, pad=0.03, shrink=0.8)
        colorbar.set_label(to_printable(self.format_label(label)), **VERBATIM)

    def draw_zero_markers(self, times: FloatArray, color: Any) -> None:
        """Marks values of 0 on the bottom edge, since a log axis cannot show them."""
        if times.size:
            edge: dict[str, Any] = {"transform": self.ax.get_xaxis_transform(), "clip_on": False}
            [markers] = self.ax.plot(times, np.zeros_like(times), "v", color=color, ms=4, **edge)
            self.add_legend_entry(markers, "Exactly 0")

    def draw_interval_line(self, x: ArrayLike, estimates: FloatArray, **line_style: Any) -> Any:
        """Draws `estimates` [point, (estimate, low, high)] as a line and a shaded interval."""
        values, low, high = estimates.T
        if len(values) == 1:
            self.ax.vlines(x, low, high, color=line_style["color"])
        self.ax.fill_between(x, low, high, color=line_style["color"], alpha=0.2, linewidth=0)
        return self.ax.plot(x, values, **line_style)[0]

    def set_log_scale(self, name: Literal["x", "y"]) -> None:
        """Labels only the major ticks. Data with a short range has two or three per decade."""
        self.ax.set(**{f"{name}scale": "log"})
        axis = self.ax.xaxis if name == "x" else self.ax.yaxis
        axis.set_minor_formatter(NullFormatter())
        limits = np.array([axis.get_minpos(), axis.get_data_interval()[1]])
        if not spans_decades(limits, 2.5):
            multiples = (1, 3) if spans_decades(limits, 1.6) else (1, 2, 5)
            axis.set_major_locator(LogLocator(subs=multiples))
            axis.set_major_formatter("{x:g}")

    def get_time_label(self) -> str:
        return "Time" if is_continuous_time(self.report) else "Step"

    def get_player_label(self, player: int) -> str:
        return to_printable(self.report.players[player])

    def get_action_labels(self, player: int) -> list[str]:
        return [to_printable(name) for name in self.report.actions[player]]

    def format_column_label(self, column: str, titles: Mapping[str, str]) -> str:
        """Returns the axis label of a table column. `titles` has the title of some quantities."""
        if column == "exponents_1":
            return "Largest Lyapunov exponent"
        quantity, index = describe_column(self.result, column)
        title = titles.get(quantity, quantity.replace("_", " ").capitalize())
        return f"{title}, {index.replace('radius=', 'radius ')}" if index else title

    def add_legend_entry(self, artist: Any, label: str) -> None:
        if label:
            self.legend_entries.append((artist, to_printable(label)))

    def add_series(self, artist: Any, series_name: str = "") -> None:
        """Adds a legend entry that begins with the run's label."""
        self.add_legend_entry(artist, self.format_label(series_name))

    def draw_legend(self, above: bool) -> None:
        """Extends the legend of earlier runs, which is outside the axes."""
        if not (entries := self.legend_entries):
            return
        if (legend := self.ax.get_legend()) is not None:
            new_labels = {label for _, label in entries}
            earlier = zip(legend.legend_handles, [t.get_text() for t in legend.texts], strict=True)
            entries = [entry for entry in earlier if entry[1] not in new_labels] + entries
        artists, labels = zip(*entries, strict=True)
        placement = _LEGEND_ABOVE if above else _LEGEND_BESIDE
        # Labels are set afterwards, because Axes.legend drops those that begin with an underscore.
        placeholders = ["x"] * len(labels)
        legend = self.ax.legend(artists, placeholders, frameon=False, fontsize="small", **placement)
        for text, label in zip(legend.texts, labels, strict=True):
            text.set(text=label, **VERBATIM)


def stack_estimates(estimates: Sequence[Estimate | None]) -> FloatArray:
    """Returns [point, (estimate, low, high)] with NaN for None, after a first row of ones."""
    rows = [[e.estimate, e.low, e.high] if e else [None] * 3 for e in estimates]
    return np.array([[1, 1, 1], *rows], dtype=float)


def spans_decades(values: FloatArray, decades: float) -> bool:
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() > 10**decades * finite.min())


def format_threshold(report: Record) -> str:
    is_fixed_point = report.get("criterion") == "fixed_point"
    return f"{'Fixed-point residual' if is_fixed_point else 'Nash gap'} ≤ {report.gap:g}"

"""Plots of a comparison of rules: their curves, and their paired differences from the first."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ludyn._core import to_printable
from ludyn.archive import Archive, is_continuous_time
from ludyn.errors import InputError
from ludyn.plots import style
from ludyn.plots.style import Canvas
from ludyn.plots.sweeps import FixedAxes, format_point, slice_grid
from ludyn.tables import describe_column, get_estimate_columns

MAX_DEFAULT_POINTS = 12  # A larger comparison is drawn as lines by default.
_GAP_CURVES = {"last": "Last iterate", "average": "Time average"}
_DIFFERENCE_TITLES = {
    "log10_last_gap": "Last iterate",
    "log10_average_gap": "Time average",
    "log10_nash_gap": "Final Nash gap",
    "coarse_correlated_gap": "Coarse correlated gap",
    "converged": "Fraction converged",
    "returned": "Fraction returned",
    "time_spent": "Mean time, capped at the horizon",
}
_MARKERS = ["o", "s"]


def _list_curves(result: Archive) -> list[str]:
    if result.report.for_ == "rates":
        return list(_GAP_CURVES)
    names = [name for name in result.arrays if name.partition("_")[0] == "survival"]
    return sorted(set(names) - result.report.over.keys(), key=lambda name: (len(name), name))


def _select_name(of: str | None, names: list[str], description: str) -> str:
    if not names:
        raise InputError(f"this sweep has no {description}; sweep over dynamics, or use 'lines'")
    if of is not None and of not in names:
        raise InputError(f"of is {of!r}, but must be one of {', '.join(names)}")
    return of or names[0]


def _list_series(canvas: Canvas, at: FixedAxes) -> list[tuple[int, str, dict[str, Any]]]:
    """Returns each point's index, label and line style. The color identifies the rule."""
    varying, indices = slice_grid(canvas.result, at)
    if "comparison" not in canvas.report:
        styles = [{"color": shade} for shade in canvas.make_shades(len(indices))]
    else:
        rules = canvas.result.arrays["dynamics"][indices]
        variants = [int(np.sum(rules[:k] == rule)) for k, rule in enumerate(rules)]
        styles = [
            canvas.get_line_style(variant if any(variants) else rule)
            | {"color": canvas.get_color(rule)}
            for rule, variant in zip(rules, variants, strict=True)
        ]
        varying = list(dict.fromkeys(["dynamics", *varying]))
    labels = [format_point(canvas.result, varying, index) for index in indices]
    return list(zip(indices, labels, styles, strict=True))


def _format_time_label(result: Archive) -> str:
    rules = result.report.get("comparison", {}).get("rules", [result.report])
    labels = {"Time" if is_continuous_time(rule) else "Step" for rule in rules}
    return labels.pop() if len(labels) == 1 else "Step, or time of a flow"


def _draw_gaps(canvas: Canvas, name: str, at: FixedAxes) -> None:
    """Gaps at or below the floor, including exact zeros, are drawn on the floor."""
    floor, arrays = canvas.report.gap_floor, canvas.result.arrays
    reaches_floor = False
    for index, label, line_style in _list_series(canvas, at):
        bands = np.maximum(arrays[f"{name}_quantiles"][index][:, [2, 1, 3]], floor)
        line = canvas.draw_interval_line(arrays["times"][index], bands, **line_style)
        canvas.add_series(line, label)
        reaches_floor |= bool((bands == floor).any())
    if reaches_floor:
        line = canvas.ax.axhline(floor, color=style.GRAY, linewidth=0.8, zorder=1)
        canvas.add_legend_entry(line, f"gap ≤ {floor:.2g} (numerical floor)")
    canvas.set_log_scale("x")
    canvas.ax.set_yscale("log")
    canvas.set_axis_labels(_format_time_label(canvas.result), "Nash gap (median, 25–75%)")
    canvas.ax.set_title(_GAP_CURVES[name], size="medium")


def _draw_survival(canvas: Canvas, name: str, at: FixedAxes) -> None:
    curves = canvas.result.arrays[name]
    times = curves[:, :, 0]
    is_logarithmic = style.spans_decades(times[times > 0], 2)
    criteria = canvas.report.get("categories", {}).get("criterion")
    for index, label, line_style in _list_series(canvas, at):
        note = " (to a fixed point)" if criteria and criteria[index] == "fixed_point" else ""
        curve = curves[index][~np.isnan(times[index])]
        if is_logarithmic and len(curve):
            curve[:, 0] = np.maximum(curve[:, 0], times[times > 0].min())
        steps = np.c_[curve[:, 0].repeat(2)[1:], curve[:, 1:].repeat(2, axis=0)[:-1]]
        line = canvas.draw_interval_line(steps[:, 0], steps[:, 1:], **line_style)
        canvas.add_series(line, label + (note if len(curve) else " (no exits)"))
    if is_logarithmic:
        canvas.set_log_scale("x")
    canvas.ax.set_ylim(-0.02, 1.02)
    if canvas.report.for_ == "converge":
        quantity, title = "Fraction not yet converged", f"Threshold {canvas.report.gap:g}"
    else:
        radius = canvas.report.radii[_list_curves(canvas.result).index(name)]
        quantity, title = "Fraction not yet returned, among exits", f"Radius {radius:g}"
    canvas.set_axis_labels(_format_time_label(canvas.result), quantity)
    canvas.ax.set_title(title, size="medium")


def plot_curves(canvas: Canvas, of: str | None = None, at: FixedAxes = None) -> None:
    name = _select_name(of, _list_curves(canvas.result), "curves")
    (_draw_gaps if name in _GAP_CURVES else _draw_survival)(canvas, name, at)


def _list_differences(result: Archive) -> list[str]:
    """Returns the columns that have a paired difference: "converged", "returned_2"."""
    names = result.report.get("categories", {})
    return [name.replace("_verdict", "") for name in names if "_verdict" in name]


def _draw_differences(canvas: Canvas, columns: list[str], at: FixedAxes) -> None:
    """Draws a row per point, with a marker per column. An undecided one has a hollow marker."""
    ax, result, comparison = canvas.ax, canvas.result, canvas.report.comparison
    series = [entry for entry in _list_series(canvas, at) if result.arrays["dynamics"][entry[0]]]
    estimates = {
        name.replace("_difference", ""): rows
        for name, rows in get_estimate_columns(result).items()
        if "_difference" in name
    }
    verdicts = {k.replace("_verdict", ""): v for k, v in canvas.report.categories.items()}
    is_ratio = columns[0].startswith("log10_")
    has_undecided = False
    for k, column in enumerate(columns):
        for row, (index, _, line_style) in enumerate(series):
            if (verdict := verdicts[column][index]) is None:
                continue
            value, low, high = estimates[column][index]
            y, color = row + 0.3 * (k - (len(columns) - 1) / 2), line_style["color"]
            ax.plot([low, high], [y, y], color=color, linewidth=1.5)
            face_color = "white" if verdict == "undecided" else color
            ax.plot(value, y, _MARKERS[k], color=color, markerfacecolor=face_color, markersize=5)
            has_undecided |= verdict == "undecided"
        if len(columns) > 1:
            canvas.add_legend_entry(_make_key(_MARKERS[k]), _DIFFERENCE_TITLES[column].lower())
    if has_undecided:
        canvas.add_legend_entry(_make_key("o", markerfacecolor="white"), "undecided")
    canvas.add_legend_entry(_make_key("o", color=canvas.get_color()), canvas.format_label())
    ax.axvline(0, color=style.GRAY, linewidth=0.8, zorder=1)
    ax.set_yticks(range(len(series)), [to_printable(s[1]) for s in series], **style.VERBATIM)
    ax.set_ylim(max(len(series), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.margins(x=0.1)
    quantity = describe_column(result, columns[0])[0]
    title = "Final Nash gap" if len(columns) > 1 else _DIFFERENCE_TITLES[quantity]
    ax.set_title(title, size="medium")
    relation = "Mean log₁₀ ratio to" if is_ratio else "Difference from"
    pairing = f"95% interval, paired by {comparison.paired_by}"
    ax.set_xlabel(f"{relation} {to_printable(comparison.baseline)}\n({pairing})", **style.VERBATIM)


def _make_key(marker: str, **properties: Any) -> Line2D:
    defaults: dict[str, Any] = {"color": style.DARK_GRAY, "linestyle": "", "markersize": 5}
    return Line2D([], [], marker=marker, **defaults | properties)


def plot_differences(canvas: Canvas, of: str | None = None, at: FixedAxes = None) -> None:
    column = _select_name(of, _list_differences(canvas.result), "paired differences")
    _draw_differences(canvas, [column], at)


def has_panels(result: Archive) -> bool:
    return bool(_list_curves(result) or _list_differences(result))


def _list_panels(result: Archive, of: str | None) -> tuple[list[str], list[list[str]]]:
    """Returns the curves, and the groups of differences that share a panel."""
    curves, differences = _list_curves(result), _list_differences(result)
    if not curves and differences:
        return [], [[name] for name in differences]
    name = _select_name(of, curves, "curves")
    if name in _GAP_CURVES:
        selected = [name] if of else curves
        return selected, [[f"log10_{key}_gap" for key in selected]] if differences else []
    suffix = name.removeprefix("survival")
    return [name], [[column] for column in differences if column.endswith(suffix)]


def plot_panels(
    result: Archive,
    axes: Any,
    color: Any,
    label: str | None,
    of: str | None = None,
    at: FixedAxes = None,
) -> Any:
    """Draws the curves and the differences side by side, under one legend."""
    curves, groups = _list_panels(result, of)
    slice_grid(result, at)  # validates `at` before a figure exists
    count = len(curves) + len(groups)
    if axes is None:
        size = (3.4 * count + 0.4, 3.6)
        axes = pyplot.subplots(1, count, figsize=size, layout="constrained", squeeze=False)[1][0]
    elif np.size(axes) != count:
        raise InputError(f"ax has {np.size(axes)} axes, but this comparison has {count} panels")
    canvases = [Canvas(result, ax, color, label, 0) for ax in np.ravel(axes)]
    for canvas, name in zip(canvases, curves, strict=False):
        plot_curves(canvas, name, at)
    for k, (canvas, columns) in enumerate(zip(canvases[len(curves) :], groups, strict=True)):
        _draw_differences(canvas, columns, at)
        canvas.ax.tick_params(labelleft=k == 0)
    if len(curves) == 2:
        limits = np.array([canvas.ax.get_ylim() for canvas in canvases[:2]])
        for canvas in canvases[:2]:
            canvas.ax.set_ylim(limits.min(), limits.max())
        canvases[1].ax.set_ylabel("")
    for canvas in canvases:
        canvas.ax.spines[["top", "right"]].set_visible(False)
    entries = {text: artist for canvas in canvases for artist, text in canvas.legend_entries}
    if entries:
        row_count = -(-sum(len(text) + 8 for text in entries) // (45 * count))
        legend = canvases[0].ax.figure.legend(
            entries.values(),
            ["x"] * len(entries),  # set below, since a label may begin with an underscore
            loc="outside upper center",
            ncols=-(-len(entries) // row_count),
            frameon=False,
            fontsize="small",
        )
        for text, entry in zip(legend.texts, entries, strict=True):
            text.set(text=entry, **style.VERBATIM)
    return axes

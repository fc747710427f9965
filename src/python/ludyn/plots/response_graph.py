"""The response graph of a game."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from ludyn.errors import InputError
from ludyn.plots import style
from ludyn.plots.style import Canvas
from ludyn.values import FloatArray

MAX_ARC_COUNT = 1000
# The displacement of a node per action index: rows, columns, and then oblique depth axes.
DIRECTIONS = np.array([[0, -1], [1, 0], [0.42, 0.3], [2.1, -0.25], [-0.3, -2.2], [4.6, 0.5]])


def _compute_node_positions(shape: list[int], profiles: Any) -> FloatArray:
    players = [i for i, action_count in enumerate(shape) if action_count > 1]
    directions = DIRECTIONS[: len(players)].copy()
    if len(players) > 2:
        directions[2] *= 2 / shape[players[2]]
        directions[3:] *= max(shape) - 1
    return np.asarray(profiles[:, players] @ directions)


def _format_payoffs(payoffs: FloatArray, arcs: FloatArray) -> list[str]:
    """Returns a text per profile, with the fewest digits that distinguish every positive gain."""
    payoffs = payoffs.reshape(len(payoffs), -1)
    source, target, player = arcs[arcs[:, 3] > 0, :3].T.astype(int)
    largest = np.abs(payoffs).max()
    integer_digits = len(f"{largest:.0f}") if largest < 1e7 else 0
    for digits in range(3, 18):
        rounded = np.where(np.abs(payoffs) < largest * 10.0 ** (-11 - digits), 0, payoffs)
        texts = np.vectorize(f"{{:.{max(digits, integer_digits)}g}}".format)(rounded + 0)
        if (texts[player, source] != texts[player, target]).all():
            break
    return [", ".join(column) for column in texts.T]


def _get_arc_style(canvas: Canvas, player: int) -> dict[str, Any]:
    line_style = canvas.get_line_style(player)
    return line_style | {"linestyle": "-"} if canvas.color is None else line_style


def _draw_node(ax: Axes, position: Any, text: str, size: str, is_sink: bool, is_nash: bool) -> Any:
    """Returns the patch at which the node's arrows end."""
    box = {
        "boxstyle": "round,pad=0.35",
        "facecolor": style.LIGHT_GRAY if is_sink else "white",
        "edgecolor": style.EQUILIBRIUM_COLOR if is_nash else style.GRAY,
        "linewidth": 2.2 if is_nash else 0.7,
    }
    x, y = position
    font = {"ha": "center", "va": "center", "size": size, **style.VERBATIM}
    ax.text(x, y, text, bbox=box, zorder=3, **font)
    # A box has no geometry until it is drawn, so arrows clip to a transparent copy drawn earlier.
    return ax.text(x, y, text, bbox=box | {"alpha": 0}, alpha=0, zorder=1, **font).get_bbox_patch()


def plot_response_graph(canvas: Canvas) -> None:
    """Draws an arrow for each deviation with a nonnegative gain. A tie has two arrowheads."""
    shape, arcs = canvas.report.shape, canvas.result.arrays.get("responses")
    is_sink = canvas.get_array("sink_component").ravel() >= 0
    if arcs is None or len(arcs) > MAX_ARC_COUNT or sum(n > 1 for n in shape) > len(DIRECTIONS):
        raise InputError(
            f"the game has shape {shape}, but the plot 'graph' allows at most {MAX_ARC_COUNT} "
            f"deviations and {len(DIRECTIONS)} players; --dot writes a larger graph for Graphviz"
        )
    profiles = np.indices(shape).reshape(len(shape), -1).T
    positions = _compute_node_positions(shape, profiles)
    is_bimatrix = len(shape) == 2 and min(shape) > 1
    if is_bimatrix:
        texts = _format_payoffs(canvas.result.arrays["payoffs"], arcs)
    else:
        labels = [canvas.get_action_labels(i) for i in range(len(shape))]
        texts = [", ".join(labels[i][a] for i, a in enumerate(profile)) for profile in profiles]
    size = "small" if len(profiles) <= 27 else "xx-small"
    is_nash = [profile in canvas.report.pure_equilibria for profile in profiles.tolist()]
    nodes = [
        _draw_node(canvas.ax, positions[k], texts[k], size, is_sink[k], is_nash[k])
        for k in range(len(profiles))
    ]
    for source, target, player, gain in zip(*arcs[:, :3].T.astype(int), arcs[:, 3], strict=True):
        if gain > 0 or source < target:
            distance = profiles[target, player] - profiles[source, player]
            curvature = 0 if abs(distance) == 1 else 0.22 * np.sign(distance)
            arrow = FancyArrowPatch(
                positions[source],
                positions[target],
                arrowstyle="-|>" if gain > 0 else "<|-|>",
                connectionstyle=f"arc3,rad={curvature}",
                patchA=nodes[source],
                patchB=nodes[target],
                mutation_scale=11,
                zorder=2,
                **_get_arc_style(canvas, player),
            )
            canvas.ax.add_artist(arrow)
    _draw_frame(canvas, positions, is_bimatrix)
    _add_legend_entries(canvas)


def _draw_frame(canvas: Canvas, positions: FloatArray, is_bimatrix: bool) -> None:
    margin = 0.25 + 0.09 * np.ptp(positions, axis=0).max()
    (left, bottom), (right, top) = positions.min(0) - margin, positions.max(0) + margin
    canvas.ax.set(xlim=(left, right), ylim=(bottom, top))
    canvas.ax.spines[:].set_visible(False)
    canvas.ax.tick_params(length=0)
    if is_bimatrix:
        rows, columns = (canvas.get_action_labels(i) for i in (0, 1))
        canvas.ax.set_yticks(-np.arange(len(rows)), rows, **style.VERBATIM)
        canvas.ax.set_xticks(np.arange(len(columns)), columns, **style.VERBATIM)
        canvas.set_axis_labels(*reversed(canvas.report.players))
    else:
        canvas.ax.set_axis_off()


def _add_legend_entries(canvas: Canvas) -> None:
    for i, player in enumerate(canvas.report.players):
        canvas.add_series(Line2D([], [], **_get_arc_style(canvas, i)), f"{player} deviates")
    node: dict[str, Any] = {"ls": "", "marker": "s", "ms": 9, "markerfacecolor": style.LIGHT_GRAY}
    canvas.add_legend_entry(Line2D([], [], markeredgecolor=style.GRAY, **node), "Sink component")
    if canvas.report.pure_equilibria:
        border = Line2D([], [], markeredgecolor=style.EQUILIBRIUM_COLOR, markeredgewidth=2, **node)
        canvas.add_legend_entry(border, "Nash equilibrium")

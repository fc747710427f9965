"""Projections of strategy profiles: the square, triangles, the prism and the cube."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ludyn._core import to_printable
from ludyn.archive import Archive
from ludyn.errors import InputError
from ludyn.plots import style
from ludyn.plots.style import Canvas
from ludyn.tables import get_action_name
from ludyn.values import FloatArray

Action = tuple[int | str, int | str]  # a player and an action, each a name or a 0-based index
Against = Sequence[Action] | None  # the two actions whose probabilities are the axes
View = tuple[float, float]  # elevation and azimuth, in degrees

TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


class Projection(ABC):
    """A linear map for each panel, from concatenated strategies to plot coordinates."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas, self.result, self.ax = canvas, canvas.result, canvas.ax
        self.offsets = np.cumsum([0, *canvas.report.shape])
        self.matrices: list[FloatArray] = []

    def project(self, strategies: FloatArray) -> list[FloatArray]:
        return [strategies @ matrix for matrix in self.matrices]

    @abstractmethod
    def draw_frame(self) -> None: ...

    def _make_matrix(self, corners: dict[int, FloatArray]) -> FloatArray:
        """`corners` maps some players to the point of each of their actions."""
        matrix = np.zeros((self.offsets[-1], next(iter(corners.values())).shape[1]))
        for player, points in corners.items():
            matrix[self.offsets[player] : self.offsets[player + 1]] = points
        return matrix

    def _get_action_label(self, player: int, action: int) -> str:
        return to_printable(get_action_name(self.result, player, action))

    def _annotate(self, text: str, point: FloatArray, offset: Any, **font: Any) -> None:
        """Adds `text` at `offset` points from `point`, unless an earlier run has added it."""
        xy = tuple(point)
        if (text, xy) not in [(t.get_text(), getattr(t, "xy", None)) for t in self.ax.texts]:
            font |= {"color": style.DARK_GRAY, **style.VERBATIM}
            self.ax.annotate(text, xy, tuple(offset), textcoords="offset points", **font)

    def _hide_axes(self) -> None:
        self.ax.set_aspect("equal")
        self.ax.set_axis_off()
        self.ax.margins(0.03)


class PlaneProjection(Projection):
    """The probabilities of two actions. For a 2x2 game, this is the whole strategy space."""

    def __init__(self, canvas: Canvas, against: Against) -> None:
        super().__init__(canvas)
        if against is None:
            first, *others = _get_active_players(self.result) or [0]
            second = (others[0], 0) if others else (first, min(canvas.report.shape[first] - 1, 1))
            against = [(first, 0), second]
        if len(against) != 2 or any(isinstance(a, str) or np.size(a) != 2 for a in against):
            raise InputError(f"against is {against!r}, but must be two pairs (player, action)")
        self._actions = [self._resolve_action(*action) for action in against]
        self.matrices = [np.zeros((self.offsets[-1], 2))]
        for axis, (player, action) in enumerate(self._actions):
            self.matrices[0][self.offsets[player] + action, axis] = 1

    def _resolve_action(self, player: int | str, action: int | str) -> tuple[int, int]:
        i = _find_index(player, self.result.report.players, "player")
        return i, _find_index(action, self.result.report.actions[i], "action")

    def draw_frame(self) -> None:
        x, y = (
            f"{self.result.report.players[i]}: probability of {get_action_name(self.result, i, a)}"
            for i, a in self._actions
        )
        self.canvas.set_axis_labels(x, y)
        self.ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")


class TriangleProjection(Projection):
    """A simplex for each player with three actions."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        players = _get_active_players(self.result)
        self._corners = {i: TRIANGLE + [1.3 * k, 0] for k, i in enumerate(players)}
        self.matrices = [self._make_matrix({i: corners}) for i, corners in self._corners.items()]

    def draw_frame(self) -> None:
        placements = [(-5, "left", "top"), (-5, "right", "top"), (5, "center", "bottom")]
        for i, corners in self._corners.items():
            self.ax.plot(*corners[[0, 1, 2, 0]].T, color=style.DARK_GRAY, linewidth=0.8)
            for a, (dy, ha, va) in enumerate(placements):
                name = self._get_action_label(i, a)
                self._annotate(name, corners[a], (0, dy), ha=ha, va=va, size="small")
            player = self.canvas.get_player_label(i)
            self._annotate(player, corners[:2].mean(0), (0, -19), ha="center", va="top")
        self._hide_axes()


class SolidProjection(Projection):
    """The cube or the prism, in orthographic projection unless the axes are three-dimensional."""

    def __init__(self, canvas: Canvas, view: View | None) -> None:
        super().__init__(canvas)
        players = sorted(_get_active_players(self.result), key=lambda i: -canvas.report.shape[i])
        segments = [np.array([axis, np.zeros(3)]) for axis in np.eye(3)]
        is_cube = len(players) == 3
        factors = segments if is_cube else [np.pad(TRIANGLE, ((0, 0), (0, 1))), 0.9 * segments[2]]
        self._corners = dict(zip(players, factors, strict=True))
        self._view = ((18, -58) if is_cube else (24, -76)) if view is None else tuple(view)
        elevation, azimuth = np.radians(self._view)
        right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
        horizontal = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)])
        self._eye = np.array([*horizontal, np.sin(elevation)])
        up = np.cross(self._eye, right)
        self._camera = np.eye(3) if self.ax.name == "3d" else np.array([right, up]).T
        self.matrices = [self._make_matrix(self._corners) @ self._camera]
        self._vertices = {
            profile: np.sum([points[a] for points, a in zip(factors, profile, strict=True)], axis=0)
            for profile in itertools.product(*(range(len(points)) for points in factors))
        }

    def draw_frame(self) -> None:
        farthest = min(self._vertices, key=lambda profile: self._vertices[profile] @ self._eye)
        for edge in itertools.combinations(self._vertices, 2):
            if np.count_nonzero(np.subtract(*edge)) == 1:
                color, dashes = (style.GRAY, ":") if farthest in edge else (style.DARK_GRAY, "-")
                points = self._project_vertices(*edge)
                self.ax.plot(*points.T, color=color, linestyle=dashes, linewidth=0.8, zorder=1)
        if self.ax.name == "3d":
            self._label_vertices()
            return
        for k, (player, corners) in enumerate(self._corners.items()):
            if len(corners) == 2:
                self._label_edge(k, player)
            else:
                self._label_triangle(player)
        self._hide_axes()
        if len(self._corners) == 2:
            self.ax.margins(x=0.15)  # for the labels beside the prism

    def _project_vertices(self, *profiles: tuple[int, ...]) -> FloatArray:
        return np.asarray([self._vertices[profile] for profile in profiles] @ self._camera)

    def _label_edge(self, k: int, player: int) -> None:
        """Labels the lowest edge along factor `k`, or the leftmost if the edges are vertical."""
        origins = [profile for profile in self._vertices if profile[k] == 0]
        edges = [self._project_vertices(p, (*p[:k], 1, *p[k + 1 :])) for p in origins]
        direction = edges[0][1] - edges[0][0]
        angle = (np.arctan2(direction[1], direction[0]) + np.pi / 2 - 1e-6) % np.pi - np.pi / 2
        is_vertical = angle > np.pi / 2 - 1e-3
        normal = np.array([np.sin(angle), -np.cos(angle)]) * (-1 if is_vertical else 1)
        edge = max(edges, key=lambda ends: float(ends[0] @ normal))
        font = {"rotation": np.degrees(angle), "rotation_mode": "anchor", "va": "center"}
        for a, end in enumerate(edge):
            is_left = (end - edge[1 - a]) @ [np.cos(angle), np.sin(angle)] < 0
            name, anchor = self._get_action_label(player, a), 0.96 * end + 0.04 * edge[1 - a]
            ha = "left" if is_left else "right"
            self._annotate(name, anchor, 9 * normal, ha=ha, size="small", **font)
        name = self.canvas.get_player_label(player)
        self._annotate(name, edge.mean(0), 22 * normal, ha="center", **font)

    def _label_triangle(self, player: int) -> None:
        center_x = self._project_vertices(*self._vertices)[:, 0].mean()
        name = self.canvas.get_player_label(player)
        for a, corner in enumerate(self._project_vertices((0, 0), (1, 0), (2, 0))):
            side = 0 if a == 2 else np.sign(corner[0] - center_x)
            ha = "center" if a == 2 else "left" if side > 0 else "right"
            text = f"{name}:\n{self._get_action_label(player, a)}"
            self._annotate(text, corner, (3 * side, 4), ha=ha, va="bottom", size="small")

    def _label_vertices(self) -> None:
        ax: Any = self.ax
        font = {"color": style.DARK_GRAY, "ha": "center", **style.VERBATIM}
        for profile, vertex in self._vertices.items():
            actions = sorted(zip(self._corners, profile, strict=True))
            name = ", ".join(self._get_action_label(i, a) for i, a in actions)
            ax.text(*vertex, name, size="small", va="bottom", **font)
        players = ", ".join(self.canvas.get_player_label(i) for i in sorted(self._corners))
        ax.text2D(0.5, 0, players, transform=ax.transAxes, **font)
        ax.view_init(*self._view)
        ax.set_aspect("equal")
        ax.set_axis_off()


def _get_active_players(result: Archive) -> list[int]:
    return [i for i, action_count in enumerate(result.report.shape) if action_count > 1]


def _find_index(key: int | str, names: list[str], noun: str) -> int:
    if key in names:
        return names.index(str(key))
    if not isinstance(key, str) and key in range(len(names)):
        return int(key)
    raise InputError(f"against: there is no {noun} {key!r}; use a 0-based index or one of {names}")


def get_geometry(result: Archive) -> Literal["square", "triangles", "solid"] | None:
    """Returns the shape that shows the game's whole strategy space, if there is one."""
    counts = sorted(count for count in result.report.shape if count > 1)
    if counts in ([3], [3, 3], [3, 3, 3]):
        return "triangles"
    return "solid" if counts in ([2, 3], [2, 2, 2]) else "square" if counts == [2, 2] else None


def draw_projection(
    canvas: Canvas, against: Against, view: View | None = None, flat: bool = False
) -> Projection:
    """Draws the frame of the game's geometry, or of a plane if it has none or `against` is set."""
    geometry = get_geometry(canvas.result) if against is None else None
    projection: Projection
    if geometry == "solid" and not flat:
        projection = SolidProjection(canvas, view)
    elif canvas.ax.name == "3d":
        raise InputError("ax is three-dimensional, but this plot requires two-dimensional axes")
    elif geometry == "triangles":
        projection = TriangleProjection(canvas)
    else:
        projection = PlaneProjection(canvas, against)
    projection.draw_frame()
    return projection

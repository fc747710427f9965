"""Selects the games and peers to run, from the command line or a section's defaults."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.workload import MirrorProx

PeerShapes = Mapping[str, Collection[str] | None]  # each peer's shapes; None means all

RANDOM_SHAPE_COUNT = 4
MAX_PLAYERS = 4


@dataclass(frozen=True)
class Selection:
    """Command-line filters. An empty sequence selects the section's default."""

    shapes: Sequence[str]
    fresh_seed: int | None
    precisions: Sequence[str]
    regularizers: Sequence[str]
    rules: Sequence[str]
    errors: Sequence[float]
    peers: Sequence[str]
    round_count: int

    def select_games(self, defaults: list[str], max_actions: int, max_profiles: int) -> list[str]:
        """Return game names. Random shapes respect both bounds and exclude `defaults`."""
        shapes = self.shapes or defaults
        if self.fresh_seed is not None:
            shapes = _draw_shapes(self.fresh_seed, defaults, max_actions, max_profiles)
        return [_make_game_name(shape) for shape in shapes]

    def make_mirror_prox_workloads(self, games: list[str], **options: Any) -> list[MirrorProx]:
        return [MirrorProx(game=g, precision=p, **options) for g in games for p in self.precisions]

    def select_peers(self, game: str, defaults: PeerShapes) -> list[str]:
        """Return the peers for `game`. Giving both peers and shapes overrides `defaults`."""
        is_explicit = bool(self.peers) and (bool(self.shapes) or self.fresh_seed is not None)
        return [
            peer
            for peer, shapes in defaults.items()
            if peer in (self.peers or defaults)
            and (shapes is None or is_explicit or game in map(_make_game_name, shapes))
        ]


def _make_game_name(shape: str) -> str:
    return shape if ":" in shape else f"harmonic:{shape}"


def _draw_shapes(seed: int, defaults: list[str], max_actions: int, max_profiles: int) -> list[str]:
    generator = random.Random(seed)

    def draw_action_count() -> int:
        # Log-uniform, so that small games are drawn as often as large ones.
        return round(2 ** generator.uniform(1, math.log2(max_actions)))

    shapes: list[str] = []
    while len(shapes) < RANDOM_SHAPE_COUNT:
        counts = [draw_action_count() for _ in range(generator.randint(2, MAX_PLAYERS))]
        shape = "x".join(map(str, counts))
        if math.prod(counts) <= max_profiles and shape not in (*defaults, *shapes):
            shapes.append(shape)
    return shapes

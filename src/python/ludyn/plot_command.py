"""The commands `ludyn plot` and `ludyn figures`."""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import ludyn._core as core
from ludyn.errors import InputError, RunError
from ludyn.plots.registry import PLOTTERS
from ludyn.result_types import load
from ludyn.talk_figures import FIGURES

FORMATS = ("png", "svg", "pdf")
_PLOT_OPTIONS = ("trajectories", "until", "of", "against", "at", "view", "color", "label")


def _parse_action(text: str) -> tuple[str, str]:
    player, action = text.split(":", 1)
    return player, action


def _parse_setting(text: str) -> tuple[str, float | str]:
    name, value = text.split("=", 1)
    return name, value if name == "dynamics" else float(value)


def _parse_dpi(text: str) -> float:
    if not 10 <= float(text) <= 2400:
        raise argparse.ArgumentTypeError(f"{text} is not between 10 and 2400")
    return float(text)


# argparse shows these names in its "invalid ... value" errors.
_parse_action.__name__, _parse_setting.__name__ = "PLAYER:ACTION", "NAME=VALUE"
_parse_dpi.__name__ = "number"


def _find_index(key: str, names: list[str]) -> int:
    """`key` is a 1-based index or one of `names`."""
    keys = [str(k + 1) for k in range(len(names))] + names
    if key not in keys:
        raise InputError(f"--against has '{key}'; use 1 to {len(names)}, or one of {names}")
    return keys.index(key) % len(names)


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("ludyn")
    commands = parser.add_subparsers(dest="command", required=True)
    saved = (name for name in PLOTTERS if name.split()[0] not in ("reproduce", "verify", "bench"))
    plot = commands.add_parser(
        "plot",
        description="Plot a result that --out saved.",
        epilog="kinds:\n" + "\n".join(f"  {name:18}{', '.join(PLOTTERS[name])}" for name in saved),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = plot.add_argument
    add("result", type=Path, metavar="RESULT.npz")
    add("-o", "--out", type=Path, metavar="FILE", help="a .png, .svg or .pdf file [RESULT.png]")
    add("--kind", help="the kind of plot [the first one below that applies to the result]")
    add("-n", "--trajectories", type=int, metavar="N", help="the number of paths to draw")
    add("--until", type=float, metavar="T", help="the time or step at which paths end")
    add("--of", metavar="NAME", help="the quantity that a map or a sweep shows")
    add("--against", type=_parse_action, nargs=2, metavar="PLAYER:ACTION", help="axes, as 1:1 2:3")
    add("--at", type=_parse_setting, nargs="+", metavar="NAME=VALUE", help="fix axes of a sweep")
    add("--view", type=float, nargs=2, metavar=("ELEVATION", "AZIMUTH"), help="in degrees")
    add("--color", help="a matplotlib color for the run")
    add("--label", help="the run's name in the legend")
    figures = commands.add_parser("figures", description="Draw the figures of the talk.")
    add = figures.add_argument
    add("-o", "--out", type=Path, default="figures", metavar="DIRECTORY", help="[figures]")
    add("--format", choices=FORMATS, default="png", help="[png]")
    for command in (plot, figures):
        command.add_argument("--dpi", type=_parse_dpi, default=200, help="raster resolution [200]")
    return parser


def _save_figure(figure: Figure, path: Path, dpi: float) -> None:
    content = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Journals reject the default, Type 3.
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=dpi, bbox_inches="tight")
    core.write_file(content.getvalue(), path)
    print(path)


def _write_plot(arguments: argparse.Namespace) -> None:
    result = load(arguments.result)
    path = arguments.out or arguments.result.with_suffix(".png")
    if path.suffix[1:].lower() not in FORMATS:
        raise InputError(f"--out is '{path}', but must end in .png, .svg or .pdf")
    options: dict[str, Any] = {key: getattr(arguments, key) for key in _PLOT_OPTIONS}
    options["at"] = arguments.at and dict(arguments.at)
    if arguments.against and "players" in result.report:
        pairs = [(_find_index(player, result.players), a) for player, a in arguments.against]
        options["against"] = [(i, _find_index(a, result.actions[i])) for i, a in pairs]
    axes = result.plot(arguments.kind, **{k: v for k, v in options.items() if v is not None})
    _save_figure(np.ravel(axes)[0].figure, path, arguments.dpi)


def _write_figures(arguments: argparse.Namespace) -> None:
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, draw in FIGURES.items():
        _save_figure(draw(), arguments.out / f"{name}.{arguments.format}", arguments.dpi)


def run_plot_command(argv: list[str]) -> int:
    arguments = _make_parser().parse_args(argv)
    matplotlib.use("agg")
    try:
        (_write_plot if arguments.command == "plot" else _write_figures)(arguments)
    except (InputError, RunError, OSError) as error:
        print(f"ludyn: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    return 0

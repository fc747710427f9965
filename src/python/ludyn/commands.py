"""A function for each command. The build generates their typed signatures in commands.pyi."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any, TypeVar, cast

import ludyn.result_types as results
from ludyn.options import format_docstring, get_parameters
from ludyn.runner import run_command

ResultT = TypeVar("ResultT")


def _make_function(command: str, result_type: type[ResultT]) -> Callable[..., ResultT]:
    def run_with_game(game: object, **options: Any) -> object:
        if game is None:
            raise TypeError(f"game is None, but {command}() requires a game")
        return run(game=game, **options)

    def run_with_name(name: object = None, **options: Any) -> object:
        return run(name=name, **options)

    def run(**options: Any) -> object:
        return run_command(command, options, results.make_result)

    parameters = get_parameters(command)
    with_positional: dict[str, Any] = {"game": run_with_game, "name": run_with_name}
    function = with_positional.get(next(iter(parameters)), run)
    function.__name__ = function.__qualname__ = command
    function.__doc__ = format_docstring(command)
    function.__signature__ = Signature(
        [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD)
            if name == "game"
            else Parameter(
                name,
                Parameter.POSITIONAL_OR_KEYWORD if name == "name" else Parameter.KEYWORD_ONLY,
                default=p.default,
                annotation=p.annotation,
            )
            for name, p in parameters.items()
        ],
        return_annotation=result_type,
    )
    return cast(Callable[..., ResultT], function)


simulate = _make_function("simulate", results.SimulateResult)
recurrence = _make_function("recurrence", results.RecurrenceResult)
volume = _make_function("volume", results.VolumeResult)
converge = _make_function("converge", results.ConvergeResult)
rates = _make_function("rates", results.RatesResult)
lyapunov = _make_function("lyapunov", results.LyapunovResult)
section = _make_function("section", results.SectionResult)
sweep = _make_function("sweep", results.SweepResult)
analyze = _make_function("analyze", results.AnalyzeResult)
games = _make_function("games", results.GamesResult)
rules = _make_function("rules", results.RulesResult)
reproduce = _make_function("reproduce", results.ReproduceResult)
verify = _make_function("verify", results.VerifyResult)
bench = _make_function("bench", results.BenchResult)
kernel = _make_function("kernel", results.KernelResult)
devices = _make_function("devices", results.DevicesResult)

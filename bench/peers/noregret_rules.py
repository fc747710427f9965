"""Shipped rules by noregret's regret minimizers, in simultaneous two-player self-play."""

from collections.abc import Callable
from functools import partial
from typing import Any

import noregret

from harness.tuning import Candidate
from harness.workload import ETA, Floats, Task
from peers.serial_rules import Solver, validate_serial_solver


def run_self_play(
    make_minimizer: Callable[..., Any],
    payoffs: Floats,
    starts: list[Floats],
    step_count: int,
    is_predictive: bool = False,
) -> list[Floats]:
    kernel = noregret.FloatingPointKernel()
    row, column = (make_minimizer(kernel, len(start)) for start in starts)
    x, y = row.next_strategy, column.next_strategy = starts
    for _ in range(step_count):
        row.observe(payoffs[0] @ y)
        column.observe(x @ payoffs[1])
        x, y = row.output(is_predictive), column.output(is_predictive)
    return [x, y]


SOLVERS: dict[str, Solver] = {
    "projected-gradient": partial(
        run_self_play, partial(noregret.OnlineGradientDescent, learning_rate=ETA)
    ),
    "regret-matching": partial(run_self_play, noregret.RegretMatching),
    "regret-matching+": partial(run_self_play, noregret.RegretMatchingPlus),
    "predictive-regret-matching+": partial(
        run_self_play, noregret.RegretMatchingPlus, is_predictive=True
    ),
}


def tune_solver(task: Task) -> Candidate:
    return validate_serial_solver(task, SOLVERS)

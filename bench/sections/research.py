"""Populations, Lyapunov exponents and bandit feedback on one core, compared with JAX."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from harness.program import BATCH_SECONDS, Ludyn, ProgramError
from harness.session import Session
from harness.timing import measure_seconds, pin_to_one_core
from harness.workload import ETA, STEPS, Floats, MirrorProx

SHAPES = ["2x2", "3x3", "2x2x2"]
GAME_COUNT = 1_000_000
PEER_BATCHES = (256, 1024)
OPTIONS = f"--steps {STEPS} --eta {ETA} --backend cpu --threads 1"


def _match_pathwise(expected: Floats, actual: Floats, work: MirrorProx) -> bool:
    return work.aggregate_errors(np.abs(expected - actual).max(axis=1)) <= work.get_error_limit()


def _match_moments(expected: Floats, actual: Floats, _: MirrorProx) -> bool:
    """Compare each probability's second moment, since the random streams differ."""
    differences = expected**2 - actual**2
    error = differences.std(axis=0) / np.sqrt(len(expected))
    return bool((np.abs(differences.mean(axis=0)) <= 5 * error).all())


@dataclass(frozen=True)
class Experiment:
    name: str  # selects make_NAME_solver in peers/jax_research.py
    command: str  # ends with the option that sets the trajectory count
    array_name: str
    matches: Callable[[Floats, Floats, MirrorProx], bool]


EXPERIMENTS = [
    Experiment("population", "simulate {} --dynamics ftrl+ -n 1 --games", "final", _match_pathwise),
    Experiment("exponents", "lyapunov {} --dynamics ftrl+ -n", "sum", _match_pathwise),
    Experiment(
        "bandit", "simulate {} --dynamics ftrl --feedback bandit -n", "final", _match_moments
    ),
]


@pin_to_one_core()
def run_section(session: Session) -> None:
    games = session.selection.select_games(SHAPES, max_actions=4, max_profiles=24)
    workloads = session.selection.make_mirror_prox_workloads(games)
    session.report.print_line(f"\nPopulations, exponents and bandits, {STEPS} steps, one core")
    if not session.selection.peers:
        costs = [_measure_population_cost(session, work) for work in workloads]
        label = f"Time of 1e6 games / one game, maximum of {len(costs)}"
        session.report.add_max_target(2, label, max(costs))
    if "jax" not in (session.selection.peers or ["jax"]):
        return
    if not find_spec("jax"):
        session.report.print_line("jax: not installed")
        return
    for experiment in EXPERIMENTS:
        ratios = [_compare_with_jax(session, experiment, work) for work in workloads]
        label = f"{experiment.name.capitalize()} vs JAX, minimum of {len(ratios)}"
        session.report.add_min_target(2, label, min(ratios))


def _measure_population_cost(session: Session, work: MirrorProx) -> float:
    run = f"simulate {work.game} --dynamics ftrl+ {OPTIONS} --precision {work.precision}"
    times = session.time_runs(f"{run} --games {GAME_COUNT} -n 1", f"{run} -n {GAME_COUNT}")
    label = f"Time of 1e6 games / one game, {work.game} {work.precision}"
    return session.report.add_ratios(label, *times)


def _compare_with_jax(session: Session, experiment: Experiment, work: MirrorProx) -> float:
    command = experiment.command.format(f"{work.game} {OPTIONS} --precision {work.precision}")
    games, starts, expected = _load_sample(session.ludyn, experiment, work, command)
    make_solver = getattr(import_module("peers.jax_research"), f"make_{experiment.name}_solver")
    variants = []
    for batch, fast_math in product(PEER_BATCHES, (False, True)):
        solve = make_solver(work, games[:batch], starts[:batch], fast_math)
        if experiment.matches(expected[:batch], np.asarray(solve()), work):
            run_peer = partial(lambda run: run().block_until_ready(), solve)
            best_time = min(measure_seconds(run_peer) for _ in range(3))
            variants.append((best_time / batch, batch, run_peer))
    if not variants:
        raise ProgramError(f"JAX disagrees with `ludyn {command}`")
    _, batch, run_peer = min(variants, key=lambda variant: variant[0])

    count = 4096
    while session.ludyn.time_command(f"{command} {count}") < BATCH_SECONDS["cpu"]:
        count *= 2
    ludyn_times, peer_times = session.time_runs(f"{command} {count}", run_peer)
    label = f"Speedup vs JAX, {experiment.name}, {work.game} {work.precision}"
    return session.report.add_ratios(label, [t * count / batch for t in peer_times], ludyn_times)


def _load_sample(
    ludyn: Ludyn, experiment: Experiment, work: MirrorProx, command: str
) -> tuple[Floats, Floats, Floats]:
    """Return the family's first games, and the first starts and results of `command`."""
    count = max(PEER_BATCHES)
    with tempfile.TemporaryDirectory() as directory:
        games, result = Path(directory, "games.npy"), Path(directory, "result.npz")
        ludyn.run(f"analyze {work.game} --games {count} --save-games {games}")
        ludyn.run(f"{command} {count} --out {result}")
        with np.load(result) as saved:
            return np.load(games), saved["start"], saved[experiment.array_name].reshape(count, -1)

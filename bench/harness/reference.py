"""Reference solutions against which every solver, including ludyn, is validated."""

from functools import cache
from importlib.util import find_spec

import numpy as np

from harness.program import Ludyn
from harness.workload import Floats, Flow, FlowRule, Task, Workload


def make_task(ludyn: Ludyn, work: Workload) -> Task:
    solve = _solve_on_reference
    if isinstance(work, Flow):
        solve = _solve_written_flow if isinstance(work, FlowRule) else _solve_replicator_flow
    results = [solve(ludyn, f"{c} -n {work.sample}") for c in work.format_validation_commands()]
    finals = np.hstack([arrays["final"] for arrays in results])
    return Task(work, results[0]["payoffs"], results[0]["start"], finals)


@cache
def _solve_on_reference(ludyn: Ludyn, command: str) -> dict[str, Floats]:
    """Run the scalar f64 reference back end, which shares no code with the others."""
    return ludyn.compute_arrays(f"{command} --backend reference")


@cache
def _solve_written_flow(ludyn: Ludyn, command: str) -> dict[str, Floats]:
    """The reference back end takes seconds per trajectory of the Smith dynamics in 10x10."""
    return ludyn.compute_arrays(f"{command} --backend cpu --tolerance 1e-11")


@cache
def _solve_replicator_flow(ludyn: Ludyn, command: str) -> dict[str, Floats]:
    if find_spec("heyoka") is None:
        return _solve_on_reference(ludyn, f"{command} --tolerance 1e-12")
    from peers.heyoka_batch import integrate_in_long_double

    arrays = ludyn.compute_arrays(f"{command} --backend cpu")
    return arrays | {"final": integrate_in_long_double(arrays["payoffs"], arrays["start"])}

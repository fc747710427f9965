"""Solvers that ludyn is compared with. Each module defines `tune_solver(task) -> Candidate`."""

from importlib import import_module

from harness.tuning import Candidate
from harness.workload import Task

MODULES = {
    "jax": "jax_tuned",
    "jax-vmap": "jax_vmap",
    "jax-gpu": "jax_gpu",
    "jax-rules": "jax_rules",
    "numba": "numba_lanes",
    "heyoka": "heyoka_batch",
    "diffrax": "diffrax_solve",
    "openspiel": "openspiel_dynamics",
    "openspiel-rules": "openspiel_rules",
    "noregret": "noregret_rules",
    "nashpy": "nashpy_dynamics",
    "torch": "torch_compiled",
    "cupy": "cupy_kernel",
}


def tune_solver(name: str, task: Task) -> Candidate:
    """Return the peer's best variant. Raise ModuleNotFoundError if its library is missing."""
    candidate: Candidate = import_module(f"peers.{MODULES[name]}").tune_solver(task)
    return candidate

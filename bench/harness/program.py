"""Wrapper around the ludyn executable."""

import json
import math
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from harness.timing import Job, measure_seconds
from harness.tuning import Candidate, find_loosest_tolerance, validate_variant
from harness.workload import Floats, Flow, Task

# Minimum batch duration per back end, which amortizes process and CUDA startup.
BATCH_SECONDS = {"cpu": 0.3, "cuda": 3.0}


class ProgramError(Exception):
    """The ludyn process exited with a nonzero status."""


@dataclass(frozen=True)
class Ludyn:
    path: Path

    def run(self, command: str, launcher: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
        """Run ludyn with the arguments in `command`, under `launcher` if one is given."""
        return self._run_process([*launcher, str(self.path), *command.split()])

    def query_devices(self) -> dict[str, Any]:
        return dict(json.loads(self.run("devices --json").stdout))

    def compute_arrays(self, command: str) -> dict[str, Floats]:
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            self._run_process([str(self.path), *command.split(), "--out", file.name])
            with np.load(file.name) as saved:
                return {name: saved[name] for name in ("payoffs", "start", "final")}

    def time_command(self, command: str, launcher: Sequence[str] = ()) -> float:
        return measure_seconds(partial(self.run, command, launcher))

    def measure_usage(self, command: str) -> tuple[float, float | None]:
        """Return the elapsed seconds and the peak RSS in MiB, which is None without GNU time."""
        # A child's peak RSS includes its parent's at the fork, so the parent is the small GNU time.
        if not (gnu_time := shutil.which("time")):
            return self.time_command(command), None
        start_time = perf_counter()
        process = self.run(command, [gnu_time, "--format=%M"])
        return perf_counter() - start_time, int(process.stderr.split()[-1]) / 1024

    def calibrate_batch_size(self, command: str, min_seconds: float, count: int = 256) -> int:
        """Increase the trajectory `count` until `command` takes just over `min_seconds`."""
        while (elapsed := self.time_command(f"{command} -n {count}")) < min_seconds:
            count = 256 * math.ceil(count / 256 * min(32, 1.2 * min_seconds / elapsed))
        return count

    def tune_solver(self, task: Task) -> Candidate:
        """Run `task` with default outputs; a flow gets the loosest sufficient tolerance."""
        work = task.work
        common_options = f"--precision {work.precision} --backend {work.backend}"
        if work.backend == "cpu":
            common_options += " --threads 1"

        def compute_finals(options: str = "") -> Floats:
            options += f" {common_options} -n {work.sample}"
            commands = work.format_validation_commands()
            return np.hstack([self.compute_arrays(f"{c} {options}")["final"] for c in commands])

        def measure_error(tolerance: float) -> float:
            try:
                return task.compute_error(compute_finals(f"--tolerance {tolerance}"))
            except ProgramError:
                return math.inf

        settings = {}
        if isinstance(work, Flow):
            settings["tolerance"] = find_loosest_tolerance(task, measure_error)
            common_options += f" --tolerance {settings['tolerance']}"
        command = f"{work.format_command()} {common_options}"
        compute_finals()  # fills the GPU kernel cache before the batch size is calibrated
        count = min(work.gpu_batch_sizes) if work.backend == "cuda" else 256
        count = self.calibrate_batch_size(command, BATCH_SECONDS[work.backend], count)
        job = Job(count, lambda: self.run(f"{command} -n {count}"), compute_finals)
        return validate_variant(task, job, **settings, n=count)

    @staticmethod
    def _run_process(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        process = subprocess.run(arguments, capture_output=True, text=True)
        if process.returncode != 0:
            raise ProgramError(f"`{' '.join(arguments)}` failed: {process.stderr.strip()}")
        return process

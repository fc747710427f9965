"""Waits for a job, and shows a progress bar in a notebook or a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ludyn._core as core

POLL_SECONDS = 0.05  # bounds the latency of Ctrl-C


class _NotebookLineWriter:
    def __init__(self) -> None:
        self._handle: Any = None

    def __call__(self, line: str) -> None:
        from IPython.display import display

        content = {"text/plain": line} if line else {}
        if self._handle is None:
            self._handle = display(content, raw=True, display_id=True)
        else:
            self._handle.update(content, raw=True)


def _write_terminal_line(line: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)


@contextmanager
def _open_progress_bar() -> Iterator[Callable[[float], None]]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    write_line = _NotebookLineWriter() if hasattr(shell, "kernel") else _write_terminal_line
    start_time, last_line = time.monotonic(), ""

    def update_bar(fraction: float) -> None:
        nonlocal last_line
        line = core.format_progress_line(fraction, time.monotonic() - start_time)
        if line != last_line:
            write_line(last_line := line)

    try:
        yield update_bar
    finally:
        update_bar(0)  # erases the bar


def wait_for_job(job: core.Job, progress: bool | Callable[[float], object]) -> None:
    """Blocks until `job` ends. An exception, such as KeyboardInterrupt, cancels the job."""
    try:
        if not job.wait(POLL_SECONDS):
            with _open_progress_bar() as update_bar:
                while not job.wait(POLL_SECONDS):
                    if progress:
                        (progress if callable(progress) else update_bar)(job.get_progress())
    finally:
        job.cancel()

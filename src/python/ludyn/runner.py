"""Runs a command of the extension. A signal that ends the interpreter saves its checkpoint."""

import difflib
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import ludyn._core as core
from ludyn.archive import Archive
from ludyn.arguments import Arguments
from ludyn.errors import RunError
from ludyn.options import get_parameters
from ludyn.progress import wait_for_job

SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU)


@contextmanager
def _checkpoint_on_signals(job: core.Job) -> Iterator[None]:
    """Replaces only default handlers, and only on the main thread, as `signal.signal` requires."""
    is_main = threading.current_thread() is threading.main_thread()
    handled = [n for n in SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]

    def save_and_exit(number: int, _frame: object) -> None:
        job.cancel()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in handled:
        signal.signal(number, save_and_exit)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def run_command(
    command: str, keywords: Mapping[str, Any], make_result: Callable[..., Archive] = Archive
) -> Archive:
    """Returns `make_result(arrays, texts)` for the command's output."""
    parameters = get_parameters(command)
    arguments = Arguments(keywords)
    for name, value in keywords.items():
        if name not in parameters:
            matches = difflib.get_close_matches(name, parameters, 1)
            hint = f"; try {matches[0]}" if matches else ""
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}{hint}")
        if value is not None and (option := parameters[name].option):
            arguments.add_option(option, name, value)
    keeps_arrays = bool(keywords.get("arrays", True))
    job = core.Job(command, arguments.option_values, arguments.in_memory_inputs, keeps_arrays)
    with _checkpoint_on_signals(job) if keywords.get("checkpoint") else nullcontext():
        wait_for_job(job, keywords.get("progress", True))
    contents, save_error = job.finish()
    if save_error:
        error = RunError(save_error)
        error.result = make_result(*contents)
        raise error
    return make_result(*contents)

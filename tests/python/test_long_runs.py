"""Threads, signals and progress. A run with LONG_RUN would take days."""

import _thread
import os
import pty
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ludyn

LONG_RUN = {"time": 1e9, "n": 1e4, "backend": "cpu", "threads": 1}


def test_interrupt_cancels_a_run_and_writes_no_file():
    """The other thread can run only if the call releases the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore SIGINT.
    running = threading.Event()
    interrupter = threading.Thread(target=lambda: running.wait() and _thread.interrupt_main())
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        ludyn.simulate("sato", **LONG_RUN, out="run.npz", progress=lambda _: running.set())
    interrupter.join()
    assert not list(Path().iterdir())
    assert ludyn.simulate("sato", time=1, n=1).final.shape == (1, 6)


@pytest.mark.parametrize(
    ("signal_name", "handler", "status"),
    [
        ("SIGINT", "default_int_handler", -signal.SIGINT),
        ("SIGTERM", "SIG_DFL", -signal.SIGTERM),
        ("SIGHUP", "SIG_DFL", -signal.SIGHUP),
        ("SIGUSR1", "SIG_DFL", -signal.SIGUSR1),
        ("SIGTERM", "lambda *_: sys.exit(7)", 7),
    ],
)
def test_signal_saves_the_checkpoint_before_termination(signal_name, handler, status):
    """The signal is raised after 100,000 trajectories, when several chunks are complete."""
    run = LONG_RUN | {"time": 1, "n": 1e12, "chunk": 4096, "arrays": False, "checkpoint": "state"}
    code = f"""import sys, ludyn
from signal import *
signal({signal_name}, {handler})
ludyn.simulate("sato", **{run}, checkpoint_every=1e6,
               progress=lambda fraction: fraction > 1e-7 and raise_signal({signal_name}))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == status
    assert Path("state").exists()
    with pytest.raises(ludyn.InputError, match="seed"):
        ludyn.simulate("sato", **run, seed=1)


def test_ignored_sighup_stays_ignored():
    code = f"""import sys, ludyn
from signal import *
signal(SIGHUP, SIG_IGN)
ludyn.simulate("sato", **{LONG_RUN}, checkpoint="state",
               progress=lambda _: raise_signal(SIGHUP) or sys.exit(7))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 7


def test_checkpoint_works_in_any_thread_and_restores_handlers():
    def compute_final(**options):
        return ludyn.simulate("sato", time=5, n=100, **options).final

    original_handler = signal.getsignal(signal.SIGTERM)
    with ThreadPoolExecutor(1) as pool:
        assert np.array_equal(
            pool.submit(compute_final, checkpoint="state").result(), compute_final()
        )
    assert np.array_equal(compute_final(checkpoint="state"), compute_final())
    assert signal.getsignal(signal.SIGTERM) == original_handler


def test_progress_is_monotonic_and_a_callback_exception_cancels_the_run():
    fractions = []

    def record_progress(fraction):
        fractions.append(fraction)
        if len(set(fractions)) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        ludyn.simulate("sato", **LONG_RUN, progress=record_progress)
    assert fractions == sorted(fractions) and 0 < fractions[-1] < 1


def test_concurrent_calls_are_independent():
    def compute_final(seed):
        return ludyn.simulate("random:3x3", time=20, n=2000, seed=seed).final

    with ThreadPoolExecutor(4) as pool:
        concurrent = list(pool.map(compute_final, range(12)))
    np.testing.assert_array_equal(concurrent, [compute_final(seed) for seed in range(12)])


def test_package_command_matches_the_native_program(run_program):
    for line in ("analyze siege", "simulate siege", "--version", "--help"):
        command = [sys.executable, "-m", "ludyn", *line.split()]
        actual = subprocess.run(command, capture_output=True, text=True)
        expected = run_program(line)
        assert actual.returncode == expected.returncode
        assert (actual.stdout, actual.stderr) == (expected.stdout, expected.stderr)


def test_sigint_stops_the_package_command():
    line = "-m ludyn simulate sato --time 1e9 --backend cpu --threads 1"
    primary, terminal = pty.openpty()
    with (
        open(primary, "rb", 0) as terminal_output,
        subprocess.Popen([sys.executable, *line.split()], stderr=terminal) as process,
    ):
        os.close(terminal)
        while b"%" not in terminal_output.read(1):
            pass
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130

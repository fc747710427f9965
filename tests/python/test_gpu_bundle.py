"""The scan on the CPU, and the bundle's `run` script with mock programs."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

SMALL_CASE = "harmonic:3x3 --dynamics ftrl\\+ --steps 100 --precision"


def run_scan(*arguments, server=None):
    server = server or os.environ["LUDYN_SERVER"]
    command = [sys.executable, "-B", ROOT / "bench/scan.py", *arguments, "--server", server]
    process = subprocess.run([*command, "--backends", "cpu"], capture_output=True, text=True)
    return process, list(csv.DictReader(process.stdout.splitlines(), delimiter="\t"))


def write_script(path, body):
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


def test_scan_prints_a_row_per_selected_case():
    process, rows = run_scan(SMALL_CASE)
    assert process.returncode == 0, process.stderr
    assert [row["command"].split()[-3] for row in rows] == ["f64", "f32"]
    for row in rows:  # The rate has three digits, and the time of at least 0.1 s three decimals.
        step_count = float(row["cpu_rate"]) * float(row["cpu_seconds"])
        assert step_count == pytest.approx(100 * int(row["cpu_batch_size"]), rel=0.011)


@pytest.mark.parametrize(
    ("body", "time_limit", "messages"),
    [
        ("exit 7", "60", ["status 7", "status 7"]),
        ("exec sleep 600", "1", ["timed out", "time limit"]),
        (
            """read -r _; echo '{"status": 1, "stderr": "no memory"}'""",
            "60",
            ["no memory", "no memory"],
        ),
    ],
)
def test_scan_continues_after_a_failure(body, time_limit, messages):
    write_script("server", body)
    process, rows = run_scan(SMALL_CASE, "--time-limit", time_limit, server="server")
    assert process.returncode == 1
    for row, message in zip(rows, messages, strict=True):
        assert row["cpu_rate"].startswith("FAILED") and message in row["cpu_rate"]


@pytest.fixture
def run_bundle():
    Path("bundle").mkdir()
    shutil.copy(ROOT / "bench/run_bundle.sh", "bundle/run")
    write_script("bundle/ludyn", 'echo "ludyn $*"; case $1 in verify) exit 3;; esac')
    write_script("bundle/ludyn_tests", 'echo "$GTEST_SHARD_INDEX of $GTEST_TOTAL_SHARDS"')
    write_script("bundle/compute-sanitizer", 'echo "===== $2"; test "$2" = memcheck')

    def run_parts(line):
        command = ["bash", "bundle/run", "--output-directory", "out", *line.split()]
        environment = os.environ | {"PATH": f"{Path('bundle').resolve()}:{os.environ['PATH']}"}
        process = subprocess.run(command, capture_output=True, text=True, env=environment)
        return process, {path.stem: path.read_text() for path in Path("out").glob("*")}

    return run_parts


def test_bundle_continues_after_a_failure(run_bundle):
    process, reports = run_bundle("verify sanitizer tests benchmarks")
    assert process.returncode == 1
    assert "failed: verify sanitizer;" in process.stdout
    assert "verify failed with status 3" in reports["verify"]
    sanitizer = reports["sanitizer"]
    assert sanitizer.count("===== memcheck") == sanitizer.count("===== racecheck") >= 3
    assert "shard 0: 0 of" in reports["tests"] and "tests passed" in reports["tests"]
    assert "ludyn bench\n== benchmarks passed" in reports["benchmarks"]


def test_bundle_keeps_the_output_of_a_part_that_times_out(run_bundle):
    write_script("bundle/ludyn_tests", "echo started; sleep 600")
    process, reports = run_bundle("--timeout 2 tests benchmarks")
    assert "failed: tests;" in process.stdout
    assert "started" in reports["tests"] and "tests timed out" in reports["tests"]
    assert "benchmarks passed" in reports["benchmarks"]


def test_bundle_rejects_an_unknown_part_before_it_runs_any(run_bundle):
    process, reports = run_bundle("benchmarks verfy")
    assert (process.returncode, reports) == (2, {})
    assert "verfy" in process.stderr

"""Saves the results and mid-run checkpoints of a release, for later releases to open.

usage: save_fixtures.py PROGRAM DIRECTORY [NAME...]

DIRECTORY/commands.txt lists the fixtures. Each writes the files that its command names, or else
NAME.json, and NAME.K.checkpoint for the K-th section that the run adds to its checkpoint.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_ATTEMPTS = 20


def count_sections(checkpoint):
    """Excludes the section `run`. The count follows the magic string and the format number."""
    return int.from_bytes(checkpoint[24:32], "little") - 1


def sample_checkpoints(command, directory):
    """Returns the distinct checkpoints seen while the command runs, in order."""
    snapshots = [b""]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        path = Path(scratch) / "checkpoint"
        for earlier_result in directory.glob("*.npz"):
            (Path(scratch) / earlier_result.name).write_bytes(earlier_result.read_bytes())
        options = ["--threads", "1", "--checkpoint", path, "--checkpoint-every", "1e-9"]
        process = subprocess.Popen([*command, *options], cwd=scratch, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            if path.exists() and (contents := path.read_bytes()) != snapshots[-1]:
                snapshots.append(contents)
        assert process.returncode == 0, command
    return snapshots[1:]


def select_checkpoints(command, directory):
    """Returns a checkpoint per section count, each followed by a later save of the same section."""
    selected = {}
    for _ in range(MAX_ATTEMPTS):
        snapshots = sample_checkpoints(command, directory)
        for section_count, group in itertools.groupby(snapshots, count_sections):
            if len(stage := list(group)) > 1:
                selected.setdefault(section_count, stage[(len(stage) - 1) // 2])
        if 1 in selected:
            return selected
    raise SystemExit(f"{command} ended before a mid-run checkpoint; increase its horizon")


def main():
    program, directory, names = Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:]
    for line in (directory / "commands.txt").read_text().splitlines():
        name, *arguments = line.split()
        if name == "#" or (names and name not in names):
            continue
        command = [program, *arguments]
        is_analysis = arguments[0] == "analyze"
        if "--backend" not in arguments and not is_analysis:
            command += ["--backend", "cpu"]
        # An analysis saves only between chunks, and one that fits in a fixture has one chunk.
        if not (is_analysis and "--out" in arguments):
            for index, checkpoint in select_checkpoints(command, directory).items():
                (directory / f"{name}.{index}.checkpoint").write_bytes(checkpoint)
        report = subprocess.check_output([*command, "--json"], cwd=directory)
        if "--out" not in arguments:
            (directory / f"{name}.json").write_bytes(report)


if __name__ == "__main__":
    main()

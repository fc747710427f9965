"""The client of ludyn_server, which runs many commands in one process."""

import json
import os
import select
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from harness.program import ProgramError

COMMAND_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    seconds: float
    stdout: str


class Server:
    """A process that starts on first use, and again after a failure, since CUDA errors persist.

    `directory` is its working directory and its kernel cache. `deadline` is a `monotonic` time.
    """

    def __init__(self, program: Path, directory: Path, deadline: float) -> None:
        self._program, self._directory, self._deadline = program, directory, deadline
        self._process: subprocess.Popen[str] | None = None

    def run(self, command: str) -> Reply:
        """Raise ProgramError if `command` fails or times out."""
        try:
            return self._send_command(command)
        except ProgramError:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None

    def _start_process(self) -> subprocess.Popen[str]:
        # NVRTC's own cache is disabled, as it is empty on a new installation.
        caches = {"XDG_CACHE_HOME": str(self._directory), "CUDA_CACHE_DISABLE": "1"}
        return subprocess.Popen(
            [self._program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self._directory,
            env=os.environ | caches,
        )

    def _send_command(self, command: str) -> Reply:
        timeout = min(self._deadline - monotonic(), COMMAND_TIMEOUT_SECONDS)
        if timeout <= 0:
            raise ProgramError("the time limit was reached")
        process = self._process = self._process or self._start_process()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # The exit of the process is reported below.
            print(json.dumps(command.split()), file=process.stdin, flush=True)
        if not select.select([process.stdout], [], [], timeout)[0]:
            raise ProgramError(f"`{command}` timed out after {timeout:.0f} s")
        if not (line := process.stdout.readline()):
            raise ProgramError(f"`{command}` ended the server with status {process.wait()}")
        reply = json.loads(line)
        if reply["status"] != 0:
            raise ProgramError(f"`{command}` failed: {' '.join(reply['stderr'].split())}")
        return Reply(reply["seconds"], reply["stdout"])

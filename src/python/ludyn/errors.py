"""The exception types. The extension raises them with the command line's messages."""

from typing import Any


class InputError(ValueError):
    """An invalid file, game or option."""


class RunError(RuntimeError):
    """A failure on valid input. If only writing the output failed, `result` holds the result."""

    result: Any = None

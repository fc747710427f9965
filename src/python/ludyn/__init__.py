"""A batch simulator of learning in finite games, on CUDA and on the CPU.

Each command of the command line is a function here, and its options are keyword arguments:

    result = ludyn.recurrence("sato", time=100, radius=0.1, n=100_000)
    result.returned, result.first_return
    result.plot()
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ludyn._core import version

__version__: str = version

if TYPE_CHECKING:
    from ludyn.api import *  # noqa: F403
else:
    # The API is imported on first use, so that the `ludyn` command starts without NumPy.
    def __getattr__(name: str) -> object:
        api = import_module("ludyn.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'ludyn' has no attribute {name!r}")
        return globals().setdefault(name, getattr(api, name))

    def __dir__() -> list[str]:
        return [*import_module("ludyn.api").__all__, "__version__"]

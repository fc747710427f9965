"""Loads the CUDA libraries from NVIDIA's wheels, which are not on the loader's search path."""

import ctypes
from contextlib import suppress
from importlib import metadata

# NVRTC opens its builtins library by name, so that library must be loaded already.
LIBRARY_PATTERNS = {
    "nvidia-cuda-runtime": ["libcudart.so.13"],
    "nvidia-cuda-nvrtc": ["libnvrtc-builtins.so.13.*", "libnvrtc.so.13"],
}


def load() -> None:
    """Loads the installed libraries. The extension calls this before it first uses a GPU."""
    for wheel, patterns in LIBRARY_PATTERNS.items():
        with suppress(metadata.PackageNotFoundError):
            for file in metadata.files(wheel) or []:
                if any(map(file.match, patterns)):
                    ctypes.CDLL(str(file.locate()))

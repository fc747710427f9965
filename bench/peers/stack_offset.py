"""Runs a function at a chosen alignment of the C stack.

heyoka is up to a third faster at one of the four alignments that a stack can have within a cache
line. The main thread's alignment is randomized, so timings there are not reproducible.
"""

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

OFFSETS = range(0, 64, 16)
REGISTER_ARGUMENT_COUNT = 8

_worker = ThreadPoolExecutor(max_workers=1)  # its stack has the same alignment in every process


def bind_stack_offset(run: Callable[[], None], offset: int) -> Callable[[], None]:
    # Arguments that do not fit in registers are pushed, which lowers the stack pointer.
    padding = [0] * (REGISTER_ARGUMENT_COUNT + offset // ctypes.sizeof(ctypes.c_int64))
    padded = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(padding))(lambda *_: run())
    return lambda: _worker.submit(padded, *padding).result()

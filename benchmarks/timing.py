"""Time contenders on one core, and measure what that core can do. Import this module first."""

import ctypes
import os
import time
from collections.abc import Callable, Mapping
from functools import cache

from curricle.runner.workers import ENVIRONMENT

# On one core, the process's CPU clock is exact whichever of its threads does the work.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
# Every side runs as a worker does. The libraries read these as they load.
os.environ.update(ENVIRONMENT)
# Keep freed memory, so that no side pays for fresh pages in every call: glibc's
# M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX.
for _option, _value in ((-1, -1), (-4, 0), (-8, 1)):
    ctypes.CDLL(None).mallopt(_option, _value)
if "OPENBLAS_CORETYPE" in os.environ:
    raise SystemExit("OPENBLAS_CORETYPE can lower the measured peak; unset it for this command")

import numba  # noqa: E402
import numpy as np  # noqa: E402

Call = Callable[[], object]
_TURN, _LONG_CALL = 0.02, 0.5  # seconds


def best_times(calls: Mapping[str, Call], *, seconds: float) -> dict[str, float]:
    """Each call's least CPU time, when each is given an equal part of `seconds`.

    The calls take turns, so that a slow spell of the machine meets them all. A quick call repeats
    within its turn, so that it does not always start from the caches that another left. Each runs
    three times at least, unless it is so long that a cold start is lost in it.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}

    def wants_more(name: str) -> bool:
        spent = sum(times[name])
        return spent < seconds / len(calls) or (len(times[name]) < 3 and spent < _LONG_CALL)

    while waiting := list(filter(wants_more, calls)):
        for name in waiting:
            turn_end = time.process_time() + _TURN
            while (start := time.process_time()) < turn_end:
                calls[name]()
                times[name].append(time.process_time() - start)
    return {name: min(each) for name, each in times.items()}


def touch_memory(size: int) -> None:
    """Map so many bytes of heap now, so that the first contender does not pay for them."""
    bytearray(size)


@cache
def sgemm(size: int = 1024) -> tuple[Call, int]:
    """A large float32 matrix product, and its floating-point operations."""
    a, b, out = np.random.default_rng(0).random((3, size, size), np.float32)
    return lambda: np.matmul(a, b, out=out), 2 * size**3


@numba.njit
def _reread(words: np.ndarray, repeats: int) -> int:
    total = np.int32(0)
    for repeat in range(repeats):
        words[0] = repeat  # or the compiler would read them once
        for index in range(len(words)):
            total = np.int32(total ^ words[index])
    return total


def bandwidth(size: int) -> float:
    """Bytes a second at which a bare loop rereads `size` bytes. BLAS's gemv is slower."""
    repeats, raw = 1 + 2**26 // size, np.ones(size + 64, np.uint8)
    words = raw[-raw.ctypes.data % 64 :][:size].view(np.int32)
    _reread(words, 1)
    times = best_times({"read": lambda: _reread(words, repeats)}, seconds=0.02)
    return repeats * size / times["read"]

"""Time contenders on one core, and measure what that core can do. Import this module first."""

import ctypes
import os
import time
from collections.abc import Callable, Mapping

# On one core, the process's CPU clock is exact whichever of its threads does the work.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
# The libraries read these as they load.
os.environ.update(
    NPROC="1",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    MKL_NUM_THREADS="1",
    JAX_PLATFORMS="cpu",
    JAX_CPU_ENABLE_ASYNC_DISPATCH="0",
    XLA_FLAGS="--xla_cpu_multi_thread_eigen=false",
)
# Keep freed memory, so that no side pays for fresh pages in every call: glibc's
# M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX.
for _option, _value in ((-1, -1), (-4, 0), (-8, 1)):
    ctypes.CDLL(None).mallopt(_option, _value)
if "OPENBLAS_CORETYPE" in os.environ:
    raise SystemExit("OPENBLAS_CORETYPE can lower the measured peak; unset it for this command")

import numpy as np  # noqa: E402

Call = Callable[[], object]


def best_times(calls: Mapping[str, Call], *, seconds: float, rounds: int = 2) -> dict[str, float]:
    """Each call's least CPU time, over at least `rounds` rounds and `seconds` in all.

    The calls take turns, so that a slow spell of the machine meets them all. A quick call repeats
    within its turn, so that it does not always start from the caches that another left.
    """
    best, end = dict.fromkeys(calls, np.inf), time.process_time() + seconds
    while rounds > 0 or time.process_time() < end:
        rounds -= 1
        for name, call in calls.items():
            turn_end = time.process_time() + 0.02
            while (start := time.process_time()) < turn_end:
                call()
                best[name] = min(best[name], time.process_time() - start)
    return best


def sgemm(size: int = 1024) -> tuple[Call, int]:
    """A large float32 matrix product, and its floating-point operations."""
    a, b, out = np.random.default_rng(0).random((3, size, size), np.float32)
    return lambda: np.matmul(a, b, out=out), 2 * size**3


def bandwidth(rows: int, columns: int) -> float:
    """Bytes a second at which BLAS rereads a float32 matrix, in its faster orientation."""
    matrix, repeats = np.ones((rows, columns), np.float32), 100

    def products(oriented: np.ndarray) -> Call:
        vectors = np.ones((repeats, oriented.shape[1], 1), np.float32)
        return lambda: oriented @ vectors  # one product for each vector, with no Python between

    times = best_times({"rows": products(matrix), "columns": products(matrix.T)}, seconds=0.05)
    return repeats * matrix.nbytes / min(times.values())

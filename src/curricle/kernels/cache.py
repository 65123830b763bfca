"""Machine code kept on disk, so that only the first process pays for compiling it."""

import hashlib
import pickle
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numba
import platformdirs

from curricle.base import normal
from curricle.kernels.host import TARGET

# How Numba fails on a file that was cut short, and on a folder that is full, closed or gone.
_FAULTS = (EOFError, pickle.UnpicklingError, OSError, RuntimeError)


def cache_folder() -> Path:
    """A folder for this source, Numba and CPU alone; Numba's own key misses most of them."""
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(normal.__file__)]
    sources = [path.read_bytes() for path in paths]
    digest = hashlib.sha256(repr((sources, numba.__version__, TARGET)).encode()).hexdigest()
    return platformdirs.user_cache_path("curricle") / f"kernel-{digest[:16]}"


@cache
def keep_xla_code() -> None:
    """Have JAX keep its machine code beside the kernel's. Only for processes that are ours."""
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # With a damaged, full or read-only cache JAX compiles again, which is all that is needed.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def load_or_compile(function: Callable[..., Any], signature: Any, folder: Path) -> Any:
    """`function` as a C function. A damaged cache is rebuilt, and an unusable one is not needed.

    Numba renames each file into place, so a kill or a second writer leaves nothing half written.
    """
    for _ in range(2):
        with suppress(*_FAULTS):
            return _through_cache(function, signature, folder)
        shutil.rmtree(folder, ignore_errors=True)
    return numba.cfunc(signature, error_model="numpy")(function)


def _through_cache(function: Callable[..., Any], signature: Any, folder: Path) -> Any:
    # Left to choose, Numba would fall back on __pycache__ under its own weak key.
    config = numba.config
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
    try:
        return numba.cfunc(signature, error_model="numpy", cache=True)(function)
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual

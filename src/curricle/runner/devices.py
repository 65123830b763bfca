"""Where a tree is trained: a network on each core, or a population on a GPU."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points

from curricle.base.errors import InputError, suggest
from curricle.runner.execute import Execution, Work, largest_need, pool_for
from curricle.runner.progress import Progress
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.runner.workers import ENVIRONMENT, Pool

MOST_TOGETHER = 64
_DEVICES = ("cpu", "gpu")
_GPU_ENVIRONMENT = ENVIRONMENT | {"JAX_PLATFORMS": "", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
# A scan and its gradient keep more of each step than the fused kernel does.
_SCAN_OVERHEAD = 2


def check_device(device: str) -> None:
    """Refuse what can be seen without starting JAX, as on a cluster's login node."""
    if device not in _DEVICES:
        raise InputError(f"device {device!r} is unknown; {suggest(str(device), _DEVICES)}")
    if device == "gpu" and not entry_points(group="jax_plugins"):
        raise InputError(
            "device is gpu, but this JAX was installed without GPU support; "
            'install curricle\'s extra (pip install ".[cuda]"), or train on the cpu'
        )


def _gpu_bytes() -> int | None:
    import jax

    device = jax.devices()[0]
    return device.memory_stats()["bytes_limit"] if device.platform == "gpu" else None


class Crew:
    """Workers for a tree, and how many seeds each of them trains at once."""

    def __init__(self, tree: Tree, pool: Pool[Work], together: int = 1) -> None:
        self._tree, self._pool, self._together = tree, pool, together

    def train(self, store: Store, seeds: Sequence[int], *, progress: bool = True) -> None:
        with Progress(len(self._tree.nodes) * len(seeds), show=progress) as shown:
            Execution(store, self._tree, seeds, shown, together=self._together).run(self._pool)


@contextmanager
def crew_for(tree: Tree, device: str, workers: int | None) -> Iterator[Crew]:
    """Raises `InputError` on entry if the device is not there."""
    check_device(device)
    if device == "cpu":
        with pool_for(tree, workers) as pool:
            yield Crew(tree, pool)
        return
    with Pool[Work](1, _GPU_ENVIRONMENT) as pool:
        pool.submit(([], next(iter(tree.nodes.values()))), _gpu_bytes)
        while not (answers := [future for _, future in pool.finished()]):
            pass
        if (fault := answers[0].exception()) or not (memory := answers[0].result()):
            raise InputError(
                f"device is gpu, but JAX finds none{f' ({fault})' if fault else ''}; "
                "check the driver and CUDA_VISIBLE_DEVICES, or train on the cpu"
            )
        fitting = max(1, int(memory // (_SCAN_OVERHEAD * largest_need(tree))))
        yield Crew(tree, pool, min(MOST_TOGETHER, 1 << (fitting.bit_length() - 1)))

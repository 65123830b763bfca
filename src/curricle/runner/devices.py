"""Where a tree is trained: a network on each core, or populations on a GPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.metadata import entry_points

from curricle.base.errors import InputError, suggest
from curricle.base.machine import memory_limit
from curricle.runner.execute import Execution, Work, largest_need, pool_for
from curricle.runner.progress import Progress
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.runner.workers import ENVIRONMENT, Pool, worker_count
from curricle.study.checks import WORKER_BYTES

MOST_TOGETHER = 64
MOST_ON_A_GPU = 12
GPU_WORKER_BYTES = 8e9  # of the host's memory
_DEVICES = ("cpu", "gpu")
# Tuning XLA's own matrix products takes most of a compilation, and gains nothing at these sizes.
_UNTUNED = "--xla_gpu_enable_triton_gemm=false --xla_gpu_autotune_level=0"
_GPU_ENVIRONMENT = ENVIRONMENT | {
    "JAX_PLATFORMS": "",
    "XLA_FLAGS": f"{ENVIRONMENT['XLA_FLAGS']} {_UNTUNED}",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
# A GPU keeps more of each step than the CPU's kernel does.
_GPU_OVERHEAD = 4


def check_device(device: str) -> None:
    """Refuse what can be seen without starting JAX, as on a cluster's login node."""
    if device not in _DEVICES:
        raise InputError(f"device {device!r} is unknown; {suggest(str(device), _DEVICES)}")
    if device == "gpu" and not entry_points(group="jax_plugins"):
        raise InputError(
            "device is gpu, but this JAX was installed without GPU support; "
            'install curricle\'s extra (pip install ".[cuda]"), or train on the cpu'
        )


def _gpu_bytes() -> int:
    import jax

    device = jax.devices()[0]
    return device.memory_stats()["bytes_limit"] if device.platform == "gpu" else 0


def _probe(pool: Pool[Work], tree: Tree) -> list["Future[int]"]:
    """Start every worker, and have each say how much memory it finds on the GPU."""
    for _ in range(pool.size):
        pool.submit(([], tree.children[None][0]), _gpu_bytes)
    answers = []
    while pool.busy:
        answers += [future for _, future in pool.finished()]
    return answers


def gpu_workers(tree: Tree, asked: int | None) -> int:
    """How many share a GPU. One worker alone cannot draw batches as fast as they are used."""
    branches = sum(not children for children in tree.children.values())
    fitting = int(memory_limit() // GPU_WORKER_BYTES)
    return max(1, min(worker_count(asked), MOST_ON_A_GPU, branches, fitting))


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
    for size in dict.fromkeys((gpu_workers(tree, workers), 1)):  # a GPU may admit only one process
        with Pool[Work](size, _GPU_ENVIRONMENT) as pool:
            answers = _probe(pool, tree)
            fault = next(filter(None, (answer.exception() for answer in answers)), None)
            if not fault and (memory := min(answer.result() for answer in answers)):
                each = _GPU_OVERHEAD * max(1, largest_need(tree) - WORKER_BYTES)
                fitting = max(1, int(memory // each))
                together = min(MOST_TOGETHER, 1 << (fitting.bit_length() - 1))
                pool.size = min(size, fitting // together)
                yield Crew(tree, pool, together)
                return
    raise InputError(
        f"device is gpu, but JAX finds none{f' ({fault})' if fault else ''}; "
        "check the driver and CUDA_VISIBLE_DEVICES, or train on the cpu"
    )

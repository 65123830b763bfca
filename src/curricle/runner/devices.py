"""Where a tree is trained: a network on each core, or populations on a GPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.metadata import entry_points

lazy import jax

from curricle.base.errors import InputError, suggest
from curricle.base.machine import memory_limit
from curricle.runner.execute import Execution, Work, pool_for
from curricle.runner.progress import Progress
from curricle.runner.store import Store
from curricle.runner.tree import Node, Tree
from curricle.runner.workers import ENVIRONMENT, Pool, worker_count
from curricle.study.checks import WORKER_BYTES, memory_needed
from curricle.training import Stage

MOST_TOGETHER = 64
GPU_WORKER_BYTES = 8e9  # of the host's memory
_MOST_ON_A_GPU = 12
_DEVICES = ("cpu", "gpu")
# Tuning XLA's own matrix products takes most of a compilation, and gains nothing at these sizes.
UNTUNED = {"xla_gpu_enable_triton_gemm": False, "xla_gpu_autotune_level": 0}
_GPU_FLAGS = [f"--{name}={value}".lower() for name, value in UNTUNED.items()]
_GPU_ENVIRONMENT = ENVIRONMENT | {
    "JAX_PLATFORMS": "",
    "XLA_FLAGS": " ".join(_GPU_FLAGS),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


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
    device = jax.devices()[0]
    return device.memory_stats()["bytes_limit"] if device.platform == "gpu" else 0


def _probe(pool: Pool[Work], tree: Tree) -> list[Future[int]]:
    """Start every worker, and have each say how much memory it finds on the GPU."""
    for _ in range(pool.size):
        pool.submit(([], tree.children[None][0]), _gpu_bytes)
    answers = []
    while pool.busy:
        answers += [future for _, future in pool.finished()]
    return answers


def _bytes_on_gpu(node: Node) -> float:
    """For one seed. Unlike a CPU, a GPU stores every step's drives, and a tape of the test too."""
    network, stage = node.network, node.step.action
    if not isinstance(stage, Stage):
        return 1
    training, units = stage.training, max(128, network.units)  # the kernel pads to this
    steps = (training.batch_size + training.test_sequences) * training.sequence_length
    kept = 4 * network.equation.gates + 6
    return memory_needed(network, stage) - WORKER_BYTES + 4 * kept * units * steps


def gpu_workers(tree: Tree, cores: int) -> int:
    """How many may share a GPU. One worker alone cannot draw batches as fast as they are used."""
    return min(cores, _MOST_ON_A_GPU, sum(not children for children in tree.children.values()))


class Crew:
    """Workers for a tree, and how many seeds each of them trains at once."""

    def __init__(self, tree: Tree, pool: Pool[Work], together: int = 1) -> None:
        self._tree, self._pool, self._together = tree, pool, together

    def train(self, store: Store, seeds: Sequence[int], *, progress: bool = True) -> None:
        with Progress(len(self._tree.nodes) * len(seeds), show=progress) as shown:
            Execution(store, self._tree, seeds, shown, together=self._together).run(self._pool)


@contextmanager
def crew_for(tree: Tree, seeds: int, device: str, workers: int | None) -> Iterator[Crew]:
    """Raises `InputError` on entry if the device is not there."""
    check_device(device)
    if device == "cpu":
        with pool_for(tree, workers) as pool:
            yield Crew(tree, pool)
        return
    cores = min(worker_count(workers), max(1, int(memory_limit() // GPU_WORKER_BYTES)))
    for size in dict.fromkeys((gpu_workers(tree, cores), 1)):  # a GPU may admit only one process
        with Pool[Work](size, _GPU_ENVIRONMENT) as pool:
            answers = _probe(pool, tree)
            fault = next(filter(None, (answer.exception() for answer in answers)), None)
            if not fault and (memory := min(answer.result() for answer in answers)):
                fitting = max(1, int(memory // max(map(_bytes_on_gpu, tree.nodes.values()))))
                together = min(MOST_TOGETHER, 1 << (fitting.bit_length() - 1))
                pool.shrink(fitting // min(together, seeds))  # an idle one holds GPU memory too
                yield Crew(tree, pool, together)
                return
    raise InputError(
        f"device is gpu, but JAX finds none{f' ({fault})' if fault else ''}; "
        "check the driver and CUDA_VISIBLE_DEVICES, or train on the cpu"
    )

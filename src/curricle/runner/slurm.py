"""Train a tree as a SLURM array, with a job for each seed and no process to drive them."""

import math
import pickle
import re
import shutil
import signal
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from importlib.util import find_spec
from io import StringIO
from typing import Annotated, Any

from pydantic import BeforeValidator
lazy import submitit
lazy from submitit.core.utils import FailedJobError
lazy from submitit.helpers import DelayedSubmission

from curricle.base.errors import InputError, RunError
from curricle.base.settings import Natural, Settings
from curricle.runner import slurm_jobs
from curricle.runner.devices import GPU_WORKER_BYTES, MOST_TOGETHER, crew_for, gpu_workers
from curricle.runner.execute import Execution, largest_need
from curricle.runner.progress import Progress
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.runner.workers import pack

MOST_REQUEUES = 100
_LARGEST_ARRAY = 1000  # SLURM's default limit
_PARENT_BYTES = 500e6


def _minutes(typed: Any) -> Any:
    text = str(typed).strip().casefold()
    if found := re.fullmatch(r"(\d+(?:\.\d+)?) *(m|min|h|d|)", text):
        return math.ceil(float(found[1]) * {"h": 60, "d": 1440}.get(found[2], 1))
    if found := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        days, hours, minutes, seconds = map(int, found.groups("0"))
        return (days * 24 + hours) * 60 + minutes + math.ceil(seconds / 60)
    raise InputError(f"{typed!r} is no time limit; give minutes, or as 4h, 2d or 1-12:00:00")


def _size(typed: Any) -> str:
    if not (found := re.fullmatch(r"([1-9]\d*) *([MGT])I?B?", str(typed).strip().upper())):
        raise InputError(f"{typed!r} is no amount of memory; give it as 8G or 1500M")
    return found[1] + found[2]


def _name(typed: Any) -> str:
    if not re.fullmatch(r"\w[\w.,@+-]*", str(typed), re.ASCII):
        raise InputError(f"{typed!r} is no SLURM name; use letters, digits and _.,@+-")
    return str(typed)


class Request(Settings):
    """What each job asks for. Only text that is inert in a job script gets through."""

    partition: Annotated[str, BeforeValidator(_name)] | None = None
    account: Annotated[str, BeforeValidator(_name)] | None = None
    time: Annotated[Natural, BeforeValidator(_minutes)] = 60
    cores: Natural = 1
    memory: Annotated[str, BeforeValidator(_size)] | None = None


@dataclass(frozen=True)
class Submission:
    """Seeds by what was done about them. `jobs` has those just submitted, by job id."""

    folder: str
    jobs: dict[str, list[int]]
    queued: list[int]
    done: list[int]

    def __repr__(self) -> str:
        arrays = ", ".join(dict.fromkeys(job.partition("_")[0] for job in self.jobs))
        count = sum(map(len, self.jobs.values()))
        return (
            f"Seeds submitted: {count}{f' (job {arrays})' if arrays else ''}; "
            f"in the queue already: {len(self.queued)}; done: {len(self.done)}."
        )


@dataclass(frozen=True)
class _Job:
    store: Store
    packed_tree: bytes
    device: str
    cores: int

    def __call__(self, seeds: list[int]) -> None:
        # submitit ignores SIGTERM, and a cancelled job would go on with new workers.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with crew_for(pickle.loads(self.packed_tree), len(seeds), self.device, self.cores) as crew:
            crew.train(self.store, seeds)

    def checkpoint(self, seeds: list[int]) -> Any:
        """What submitit requeues at the time limit: the same job, which resumes from the store."""
        return DelayedSubmission(self, seeds)


def check_cluster(store: Store) -> None:
    # SLURM expands % in a log's path, drops backslashes, and reads a job script line by line.
    if found := re.search(r"[%\\\x00-\x1f\x7f]", str(store.root)):
        raise InputError(f"SLURM cannot write to a path with {found[0]!r}; choose another folder")
    if not find_spec("submitit"):
        raise InputError('SLURM needs submitit; install curricle\'s extra (pip install ".[slurm]")')
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise InputError("SLURM's commands are not on the PATH; run this on a cluster's login node")


def submit(
    store: Store, tree: Tree, seeds: Sequence[int], request: Request, device: str
) -> Submission:
    """Submit the seeds that are neither done nor queued."""
    lacking = Execution(store, tree, seeds, Progress(0, show=False)).survey()
    queued = [
        seed for job in slurm_jobs.latest_jobs(store, lacking) if job.queued for seed in job.seeds
    ]
    wanted, size = sorted(lacking.keys() - queued), MOST_TOGETHER if device == "gpu" else 1
    groups = [wanted[start : start + size] for start in range(0, len(wanted), size)]
    job = _Job(store, pack(tree), device, request.cores)
    submitted: dict[str, list[int]] = {}
    for start in range(0, len(groups), _LARGEST_ARRAY):
        array = groups[start : start + _LARGEST_ARRAY]
        try:
            with redirect_stderr(StringIO()):  # submitit prints what it then raises
                handles = _executor(store, tree, request, device).map_array(job, array)
        except FailedJobError as error:
            raise RunError(f"SLURM refused the jobs: {error}") from None
        by_id = {handle.job_id: group for handle, group in zip(handles, array, strict=True)}
        slurm_jobs.record(store, tree.nodes, by_id)
        submitted |= by_id
    done = [seed for seed in seeds if seed not in lacking]
    return Submission(str(store.root), submitted, queued, done)


def _executor(store: Store, tree: Tree, request: Request, device: str) -> Any:
    workers = 1.25 * request.cores * largest_need(tree)
    if device == "gpu":
        workers = gpu_workers(tree, request.cores) * GPU_WORKER_BYTES
    executor = submitit.SlurmExecutor(
        slurm_jobs.job_folder(store), max_num_timeout=MOST_REQUEUES, max_pickle_size_gb=math.inf
    )
    executor.update_parameters(
        job_name=slurm_jobs.job_name(store),
        partition=request.partition,
        account=request.account,
        time=request.time,
        cpus_per_task=request.cores,
        mem=request.memory or f"{math.ceil((workers + _PARENT_BYTES) / 2**20)}M",
        gres="gpu:1" if device == "gpu" else None,
        array_parallelism=_LARGEST_ARRAY,
        signal_delay_s=min(90, 15 * request.time),
        stderr_to_stdout=True,
        additional_parameters={"requeue": True},
        # A job that is submitted from within another would inherit its binding and memory.
        setup=["unset SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU"],
        srun_args=["--cpu-bind=none", f"--cpus-per-task={request.cores}", "--open-mode=append"],
        wckey=None,
    )
    return executor

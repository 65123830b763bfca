"""The cluster jobs that were submitted for a folder, and what has become of them."""

import getpass
import json
import re
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from curricle.base.errors import RunError
from curricle.base.files import publish
from curricle.base.seeding import digest
from curricle.runner.store import Store

_ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
_ENDED |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", "ENDED"}
_TAIL_BYTES = 20_000
# What SLURM, Python and submitit write when a job ends badly, the most telling first.
_CAUSES = (
    r"Detected \d+ oom.kill event.*?(?=\.|$)",
    r"[\w.]+(?:Error|Exception): .*",
    r"\*\*\* (.*) \*\*\*",
    r"error: (.*)",
)


class Job(NamedTuple):
    """`state` is SLURM's own, or ENDED once SLURM has forgotten the job."""

    id: str
    seeds: list[int]
    state: str
    reason: str
    log: Path

    @property
    def queued(self) -> bool:
        """Whether it is waiting or running."""
        return self.state not in _ENDED

    def __str__(self) -> str:
        seeds = f"seed {self.seeds[0]}" if len(self.seeds) == 1 else f"{len(self.seeds)} seeds"
        why = "" if self.reason in ("", "None") else f" ({self.reason})"
        line = f"job {self.id}, {seeds}: {self.state.lower()}"
        return line + why if self.queued else f"{line}; {self._cause()}"

    def _cause(self) -> str:
        if not self.log.exists():
            return "it wrote no log: it never started, or its node cannot see this folder"
        tail = self.log.read_bytes()[-_TAIL_BYTES:].decode(errors="replace")
        tail = tail.rpartition("Starting with JobEnvironment")[2]  # since the last requeue
        causes = [found[-1] for pattern in _CAUSES if (found := re.findall(pattern, tail, re.M))]
        return f"{causes[0] if causes else 'its log gives no cause'} (see {self.log})"


def job_folder(store: Store) -> Path:
    return store.root / "slurm"


def job_name(store: Store) -> str:
    """Tells this folder's jobs from others in the queue, and holds none of the user's text."""
    return f"curricle-{digest(str(store.root.resolve()))[:8]}"


def record(store: Store, addresses: Collection[str], seeds: Mapping[str, Sequence[int]]) -> None:
    """Note that jobs, by their ids, will train these addresses for their seeds."""
    content = {"addresses": list(addresses), "jobs": seeds}
    publish(job_folder(store) / f"submitted-{time.time_ns()}.json", json.dumps(content).encode())


def latest_jobs(store: Store, lacking: Mapping[int, Collection[str]]) -> list[Job]:
    """For each seed, the last job that was to train all the addresses that it lacks."""
    latest: dict[int, str] = {}
    for path in sorted(job_folder(store).glob("submitted-*.json")):
        with suppress(ValueError, KeyError):  # a damaged note costs a job that finds no work
            note = json.loads(path.read_bytes())
            covered = set(note["addresses"])
            for job, seeds in note["jobs"].items():
                latest |= {s: job for s in seeds if s in lacking and covered.issuperset(lacking[s])}
    by_job: dict[str, list[int]] = {}
    for seed, job in sorted(latest.items()):
        by_job.setdefault(job, []).append(seed)
    states, folder = _queue(job_name(store)) if latest else {}, job_folder(store)
    return [
        Job(job, seeds, *states.get(job, ("ENDED", "")), folder / f"{job}_0_log.out")
        for job, seeds in by_job.items()
    ]


def _queue(name: str) -> dict[str, tuple[str, str]]:
    """Each job's state and reason. Unlike `sacct`, `squeue` needs no accounting database."""
    if not shutil.which("squeue"):
        raise RunError("squeue is not on this machine's PATH, so the jobs' states are unknown")
    command = ["squeue", "--noheader", "--array", "--states=all", "--format=%i|%T|%r"]
    command += [f"--name={name}", f"--user={getpass.getuser()}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise RunError(f"squeue failed, so the jobs' states are unknown: {answer.stderr.strip()}")
    rows = (line.split("|", 2) for line in answer.stdout.splitlines())
    return {job: (state, reason) for job, state, reason in rows}

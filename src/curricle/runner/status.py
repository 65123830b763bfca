"""How far a run has come, in a form that prints as plain text."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from curricle.base.errors import RunError
from curricle.runner import stagefile
from curricle.runner.entries import Entry
from curricle.runner.slurm_jobs import latest_jobs
from curricle.runner.store import Store

_MOST_LINES = 200
_MOST_DETAILS = 10


def at_most(lines: list[str], most: int = _MOST_LINES) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"... and {len(lines) - most:,} more"]


def _job_lines(store: Store, lacking: Mapping[int, list[str]]) -> list[str]:
    """The cluster jobs of unfinished seeds: a count, then those that failed, then the others."""
    try:
        jobs = latest_jobs(store, lacking)
    except RunError as error:
        return [str(error)]
    states = Counter(job.state.lower() for job in jobs)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
    mend = "" if all(job.queued for job in jobs) else "; the same command submits what is missing"
    jobs.sort(key=lambda job: (job.queued, job.state == "PENDING"))
    return [f"SLURM jobs: {counts}{mend}", *(f"  {job}" for job in jobs)] if jobs else []


@dataclass(frozen=True)
class Status:
    """Distinct stages by outcome, each curriculum's (finished, all) runs, and what is open."""

    name: str
    outcomes: Mapping[str, int]
    runs: Mapping[str, tuple[int, int]]
    under_way: list[str]
    failures: list[str]
    jobs: list[str]

    @classmethod
    def of(cls, name: str, entries: Iterable[Entry]) -> Status:
        distinct: dict[tuple[int, str], Entry] = {}
        runs: dict[str, tuple[int, int]] = {}
        for entry in entries:
            distinct.setdefault((entry.seed, entry.step["address"]), entry)
            if entry.is_target:
                finished, total = runs.get(entry.curriculum, (0, 0))
                runs[entry.curriculum] = (finished + (entry.outcome is not None), total + 1)
        under_way, failures = [], []
        lacking: dict[int, list[str]] = {}
        for key, entry in distinct.items():
            if entry.outcome is None:
                lacking.setdefault(entry.seed, []).append(entry.step["address"])
                what = f"{entry.task} in {entry.curriculum}, seed {entry.seed}"
                with suppress(FileNotFoundError, stagefile.DamagedFileError):
                    path = entry.store.path(*key, "partial")
                    age, at = time.time() - path.stat().st_mtime, stagefile.read_summary(path)
                    under_way.append(f"{what}: at update {at['updates']:,}, saved {age:,.0f} s ago")
                with suppress(FileNotFoundError):
                    path = entry.store.path(*key, "failed")
                    cause = path.read_text().strip().rpartition("\n")[2]
                    failures.append(f"{what}: failed with {cause} (see {path})")
        outcomes = Counter(entry.outcome or "pending" for entry in distinct.values())
        jobs = _job_lines(next(iter(distinct.values())).store, lacking)
        return cls(name, dict(outcomes), runs, under_way, failures, jobs)

    @property
    def finished(self) -> bool:
        return "pending" not in self.outcomes

    def __repr__(self) -> str:
        total = sum(self.outcomes.values())
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in self.outcomes.items())
        done, width = total - self.outcomes.get("pending", 0), max(map(len, self.runs))
        runs = [f"  {name:{width}}  {n}/{of} runs" for name, (n, of) in self.runs.items()]
        return "\n".join(
            [
                f"{self.name}: {done:,} of {total:,} stages done ({counts})",
                *at_most(runs),
                *at_most(self.under_way, _MOST_DETAILS),
                *at_most(self.failures, _MOST_DETAILS),
                *at_most(self.jobs, 2 * _MOST_DETAILS),
            ]
        )

"""Train what a store lacks of a tree, parents before children, on local workers."""

import errno
import heapq
from collections import Counter
from collections.abc import Sequence

from loky import BrokenProcessPool

from curricle.base.errors import RunError
from curricle.base.files import publish
from curricle.base.machine import memory_limit
from curricle.runner import job
from curricle.runner.progress import Progress
from curricle.runner.store import Store
from curricle.runner.tree import Node, Tree
from curricle.runner.workers import Pool, tell, worker_count
from curricle.study.checks import memory_needed
from curricle.training import Stage

_MOST_TRIES = 4
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)
Work = tuple[list[int], Node]


def largest_need(tree: Tree) -> float:
    """About the most bytes that a worker holds for any one stage."""
    needs = [
        memory_needed(node.network, node.step.action)
        for node in tree.nodes.values()
        if isinstance(node.step.action, Stage)
    ]
    return max(needs, default=1)


def pool_for(tree: Tree, workers: int | None) -> Pool[Work]:
    """By default a worker for each core, or as many as fit in memory."""
    return Pool(max(1, min(worker_count(workers), int(memory_limit() // largest_need(tree)))))


class Execution:
    """One pass over some seeds of a tree. A stage that raises fails its own branch alone.

    Args:
        together: The most seeds of a node that a worker trains as one population.
    """

    def __init__(
        self,
        store: Store,
        tree: Tree,
        seeds: Sequence[int],
        progress: Progress,
        *,
        together: int = 1,
    ) -> None:
        self._store, self._tree, self._progress, self._together = store, tree, progress, together
        self._ready: list[tuple[int, int, str, int]] = []
        self._order = {seed: index // together for index, seed in enumerate(seeds)}
        self._parents: dict[tuple[int, str], str | None] = {}
        self._tries: Counter[tuple[int, str]] = Counter()
        self._company: dict[tuple[int, str], int] = {}
        self._failures: list[str] = []

    def survey(self) -> dict[int, list[str]]:
        """Check every stored stage. For each seed that lacks some, the addresses that it lacks."""
        for seed in self._order:
            self._reach(seed, self._tree.children[None], None)
        lacking: dict[int, list[str]] = {}
        for *_, address, seed in self._ready:
            lacking.setdefault(seed, []).extend(self._tree.branch(address))
        return lacking

    def run(self, pool: Pool[Work]) -> None:
        self.survey()
        while self._ready or pool.busy:
            while self._ready and pool.busy < pool.size:
                seeds, node = work = self._take()
                pool.submit(work, job.work, self._store, seeds, node, tell)
                for seed in seeds:
                    self._progress.started(seed, node)
            for (seeds, node), future in pool.finished():
                for seed in seeds:
                    self._ended(seed, node, future.exception(), company=len(seeds))
            for (_, node), records in pool.news():
                for seed, record in records.items():
                    self._progress.measured(seed, node, record)
        if self._failures:
            raise RunError(
                f"{len(self._failures)} of the stages failed, and those after them did not run; "
                f"all others are stored. The first is {self._failures[0]}"
            )

    def _take(self) -> Work:
        *_, address, seed = heapq.heappop(self._ready)
        seeds, most = [seed], self._company.get((seed, address), self._together)
        while len(seeds) < most and self._ready and self._ready[0][2] == address:
            seeds.append(heapq.heappop(self._ready)[3])
        return seeds, self._tree.nodes[address]

    def _reach(self, seed: int, nodes: list[Node], parent: str | None) -> None:
        """Queue the nodes that are not stored, and look on past those that are."""
        pending = [(node, parent) for node in nodes]
        while pending:
            node, parent = pending.pop()
            size = self._tree.sizes[node.address]
            if (summary := self._store.verified(seed, node.address, parent)) is None:
                # Whole seeds finish first, so that a half-finished run can be compared.
                self._parents[seed, node.address] = parent
                heapq.heappush(self._ready, (self._order[seed], -size, node.address, seed))
            elif summary["outcome"] == "diverged":
                self._progress.settled(seed, node, summary, stages=size)
            else:
                self._progress.settled(seed, node, summary, stages=1)
                pending += [
                    (child, summary["digest"]) for child in self._tree.children[node.address]
                ]

    def _ended(self, seed: int, node: Node, error: BaseException | None, *, company: int) -> None:
        key = (seed, node.address)
        if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
            mend = "what is stored is safe, so make room and run again"
            raise OSError(error.errno, f"{error.strerror} for {error.filename}; {mend}")
        if error is not None and company > 1:  # halves find the seed at fault, or a size that fits
            self._company[key] = company // 2
        else:
            self._tries[key] += 1
            # What a dead worker left is picked up from its last checkpoint.
            if error is not None and not isinstance(error, BrokenProcessPool):
                return self._fail(seed, node, error)
            if self._tries[key] >= _MOST_TRIES and not self._store.summary(
                *key, self._parents[key]
            ):
                why = error or "its file was damaged, or its parent replaced"
                return self._fail(seed, node, RunError(f"{why}, {_MOST_TRIES} times"))
        return self._reach(seed, [node], self._parents[key])

    def _fail(self, seed: int, node: Node, error: BaseException) -> None:
        trace = str(error.__cause__ or error)
        self._failures.append(f"{node.label}, seed {seed}:\n{trace}")
        publish(self._store.path(seed, node.address, "failed"), trace.encode(), overwrite=True)
        self._progress.failed(seed, node, error, stages=self._tree.sizes[node.address])

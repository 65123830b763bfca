"""Train what a store lacks of a tree, parents before children, on local workers."""

import errno
import heapq
import traceback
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
Work = tuple[int, Node]


def pool_for(tree: Tree, workers: int | None) -> Pool[Work]:
    """By default a worker for each core, or as many as fit in memory."""
    needs = [
        memory_needed(node.network, node.step.action)
        for node in tree.nodes.values()
        if isinstance(node.step.action, Stage)
    ]
    return Pool(max(1, min(worker_count(workers), int(memory_limit() // max(needs, default=1)))))


class Execution:
    """One pass over some seeds of a tree. A stage that raises fails its own branch alone."""

    def __init__(self, store: Store, tree: Tree, seeds: Sequence[int], progress: Progress) -> None:
        self._store, self._tree, self._progress = store, tree, progress
        self._ready: list[tuple[int, int, str, int]] = []
        self._order = {seed: index for index, seed in enumerate(seeds)}
        self._parents: dict[tuple[int, str], str | None] = {}
        self._tries: Counter[tuple[int, str]] = Counter()
        self._failures: list[str] = []

    def run(self, pool: Pool[Work]) -> None:
        for seed in self._order:
            self._reach(seed, self._tree.children[None], None)
        while self._ready or pool.busy:
            while self._ready and pool.busy < pool.size:
                *_, address, seed = heapq.heappop(self._ready)
                node = self._tree.nodes[address]
                pool.submit((seed, node), job.complete, self._store, seed, node, tell)
                self._progress.started(seed, node)
            for (seed, node), future in pool.finished():
                self._ended(seed, node, future.exception())
            for (seed, node), record in pool.news():
                self._progress.measured(seed, node, record)
        if self._failures:
            raise RunError(
                f"{len(self._failures)} stages failed, and those after them did not run; "
                f"all others are stored. The first:\n{self._failures[0]}"
            )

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

    def _ended(self, seed: int, node: Node, error: BaseException | None) -> None:
        self._tries[seed, node.address] += 1
        if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
            raise error
        # What a dead worker left is picked up from its last checkpoint.
        died = isinstance(error, BrokenProcessPool)
        if error is None or (died and self._tries[seed, node.address] < _MOST_TRIES):
            self._reach(seed, [node], self._parents[seed, node.address])
            return
        trace = "".join(traceback.format_exception(error.__cause__ or error))
        self._failures.append(f"{node.label}, seed {seed}:\n{trace}")
        publish(self._store.path(seed, node.address, "failed"), trace.encode(), overwrite=True)
        self._progress.failed(seed, node, error, stages=self._tree.sizes[node.address])

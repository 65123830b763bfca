"""Train candidates on the stage tree as far as they are allowed, and count what that costs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.runner import stagefile
from curricle.runner.devices import Crew
from curricle.runner.entries import Entry, read_entries
from curricle.runner.manifest import manifest_of
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.runner.workers import Pool
from curricle.search.edits import Prefix, within
from curricle.search.problem import Problem


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate on one seed, as far as it was trained.

    Attributes:
        cost: Updates from initialisation.
        updates: When the target's test loss was measured, also from initialisation.
        losses: The lowest that it had been by then. Empty if the run never came to the target.
    """

    prefix: Prefix
    cost: int
    converged: bool = False
    updates: NDArray[Any] = field(default_factory=lambda: np.zeros(0))
    losses: NDArray[Any] = field(default_factory=lambda: np.zeros(0))

    @property
    def loss(self) -> float:
        return float(self.losses[-1]) if len(self.losses) else math.inf

    @property
    def standing(self) -> tuple[bool, float]:
        """Less is better: the cheaper if the criterion was met, and else the nearer."""
        return (False, self.cost) if self.converged else (True, self.loss)


class Ledger:
    """The updates that an empty folder would have needed, whatever this one held already."""

    def __init__(self) -> None:
        self.spent = 0
        self._ends: dict[tuple[Any, ...], set[int]] = defaultdict(lambda: {0})

    def charge(self, entries: Sequence[Entry]) -> None:
        """Stages trained side by side. Each went on from the furthest earlier relative."""
        stages = {(entry.seed, entry.step["address"]): entry.summary for entry in entries}
        ends = [
            (self._ends[seed, address.partition("/")[0], summary["parent"]], summary["updates"])
            for (seed, address), summary in stages.items()
            if summary
        ]
        self.spent += sum(end - max(at for at in known if at <= end) for known, end in ends)
        for known, end in ends:
            known.add(end)


class Trials:
    def __init__(self, problem: Problem, store: Store, pool: Pool[Any]) -> None:
        self._problem, self._store, self._pool = problem, store, pool
        self._ledger = Ledger()

    @property
    def spent(self) -> int:
        return self._ledger.spent

    def run(
        self, prefixes: Sequence[Prefix], seeds: Sequence[int], limit: int, share: float = 1.0
    ) -> list[list[Trial]]:
        """Each prefix on each seed, and then the target for `share` of what is left of `limit`."""
        problem = self._problem
        stages = {
            prefix: [lesson.table(problem.epoch) for lesson in within(prefix, limit, problem.epoch)]
            for prefix in prefixes
        }
        runs = self._train({p: stages[p] for p in prefixes if p}, seeds)
        whole = {}
        for prefix in prefixes:
            left = limit - max(_cost(runs[prefix, seed]) for seed in seeds)
            epochs = min(
                math.ceil(left // problem.epoch * share), problem.variant.training.max_epochs
            )
            if epochs > 0:
                whole[prefix] = [*stages[prefix], {"task": problem.target, "max_epochs": epochs}]
        runs |= self._train(whole, seeds)
        return [[_trial(prefix, runs[prefix, seed]) for seed in seeds] for prefix in prefixes]

    def _train(
        self, curricula: Mapping[Prefix, list[Any]], seeds: Sequence[int]
    ) -> dict[tuple[Prefix, int], list[Entry]]:
        runs: dict[tuple[Prefix, int], list[Entry]] = defaultdict(list)
        if not curricula:
            return runs
        named = {f"candidate {number}": prefix for number, prefix in enumerate(curricula, 1)}
        study = self._problem.study({name: curricula[prefix] for name, prefix in named.items()})
        study = study.with_seeds(seeds)
        tree = Tree.of(study)
        Crew(tree, self._pool).train(self._store, seeds, progress=False)
        entries = list(read_entries(self._store, manifest_of(study, tree)))
        self._ledger.charge(entries)
        for entry in entries:
            runs[named[entry.curriculum], entry.seed].append(entry)
        return runs


def _cost(entries: Sequence[Entry]) -> int:
    return sum(entry.summary.get("updates", 0) for entry in entries)


def _trial(prefix: Prefix, entries: Sequence[Entry]) -> Trial:
    if len(entries) == len(prefix) or not entries[-1].has_network:
        return Trial(prefix, _cost(entries))
    *before, target = entries
    curve = stagefile.read(target.path, "curve")[1]["curve"]
    measured = curve["worst_loss" if target.step["training"]["criterion"]["worst"] else "loss"]
    updates, losses = _cost(before) + curve["update"], np.minimum.accumulate(measured)
    return Trial(prefix, _cost(entries), target.outcome == "converged", updates, losses)

"""The curricula that a search may try, and the single edits that lead from one to another."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curricle.search.problem import Problem

_SHARES_OF_SOLO = (1 / 32, 1 / 16, 1 / 8, 1 / 4)
# How often an edit adds a stage, changes when one is left, changes its task, or removes it.
_ODDS = (8, 4, 2, 1)


class Lesson(NamedTuple):
    """A stage before the target: `updates` long or, with `until_learnt`, at most so long."""

    task: str
    updates: int
    until_learnt: bool = False

    def __str__(self) -> str:
        return f"{self.task} ({'until learnt' if self.until_learnt else f'{self.updates:,}'})"

    def table(self, epoch: int) -> dict[str, Any]:
        """The stage as a study file has it."""
        if not self.until_learnt:
            return {"task": self.task, "criterion": {"updates": self.updates}}
        return {"task": self.task, "criterion": {"epochs": 1}, "max_epochs": self.updates // epoch}


# What comes before the target. Solo training is the empty one.
Prefix = tuple[Lesson, ...]


def describe(prefix: Prefix, target: str) -> str:
    return " > ".join([*map(str, prefix), target])


def fixed_updates(prefix: Prefix) -> int:
    return sum(lesson.updates for lesson in prefix if not lesson.until_learnt)


def within(prefix: Prefix, limit: int, epoch: int) -> Prefix:
    """The prefix, giving up on learning a task once no update of `limit` is left for the target."""
    room = epoch * max(1, (limit - fixed_updates(prefix)) // epoch)
    return tuple(
        lesson._replace(updates=min(lesson.updates, room)) if lesson.until_learnt else lesson
        for lesson in prefix
    )


@dataclass(frozen=True)
class Menu:
    """Every task of the pool, with every rule for leaving it."""

    lessons: tuple[Lesson, ...]

    @classmethod
    def of(cls, problem: Problem, solo_cost: int) -> Menu:
        epoch = problem.epoch
        grain = min(epoch, problem.variant.training.record_every)
        lengths = problem.settings.leave_after or [
            grain * max(1, round(solo_cost * share / grain)) for share in _SHARES_OF_SOLO
        ]
        patience = epoch * max(1, solo_cost // 2 // epoch)
        fixed = [Lesson(task, length) for task in problem.pool for length in sorted(set(lengths))]
        learnt = [
            Lesson(task, patience, True) for task in problem.pool if task in problem.learnable
        ]
        return cls((*fixed, *learnt))

    def draw(
        self, prefix: Prefix, tried: Container[Prefix], rng: np.random.Generator
    ) -> Iterator[Prefix]:
        """Every untried prefix that is one edit away, in random order."""
        odds = {
            edited: share / len(kind)
            for kind, share in zip(self._edits(prefix), _ODDS, strict=True)
            for edited in kind
            if edited != prefix and edited not in tried
        }
        waits = rng.exponential(size=len(odds)) / np.array(list(odds.values()))
        return (edited for _, edited in sorted(zip(waits, odds, strict=True)))

    def _edits(self, prefix: Prefix) -> tuple[list[Prefix], ...]:
        def replaced(at: int, *lessons: Lesson) -> Prefix:
            return (*prefix[:at], *lessons, *prefix[at + 1 :])

        places = range(len(prefix) + 1)
        swaps = [(at, old, new) for at, old in enumerate(prefix) for new in self.lessons]
        return (
            [(*prefix[:at], new, *prefix[at:]) for at in places for new in self.lessons],
            [replaced(at, new) for at, old, new in swaps if new.task == old.task],
            [replaced(at, new) for at, old, new in swaps if new._replace(task=old.task) == old],
            [replaced(at) for at in places[:-1]],
        )

"""The search itself: rounds that improve the best curriculum by one edit, and then a final."""

import math
from collections.abc import Callable
from itertools import count
from statistics import fmean

import numpy as np

from curricle.base.seeding import stream
from curricle.search.edits import Menu, Prefix, describe, fixed_updates, within
from curricle.search.problem import SOLO_SHARE, Problem
from curricle.search.record import Candidate, Finalist
from curricle.search.trials import Trial, Trials

# The shares of the way to the best cost at which the worse half of a round is dropped.
_CUTS = (1 / 3, 2 / 3)
_ROUNDS_SHARE = 3 / 4
_MOST_FINALISTS = 8
# Other seeds may be slower than that of the rounds, so a run in the final gets this much longer.
_FINAL_SLACK = 1.5


def forecast(trial: Trial, best: Trial, untrained_loss: float) -> float:
    """A trial's whole cost, if from its present loss it needs as long as the best one did."""
    if trial.converged or not math.isfinite(trial.loss):
        return trial.cost if trial.converged else math.inf
    losses = np.minimum.accumulate([untrained_loss, *best.losses])
    losses, first = np.unique(losses, return_index=True)
    reached_at = np.array([0, *best.updates])[first]
    return trial.cost + best.cost - float(np.interp(trial.loss, losses, reached_at))


class Climb:
    """Making one trains solo, the first curriculum to beat.

    Attributes:
        candidates: Every curriculum tried, in order.
        finalists: Those that met in the final, the winner first.
    """

    def __init__(self, problem: Problem, trials: Trials, say: Callable[[str], None]) -> None:
        self._problem, self._trials, self._say = problem, trials, say
        self._budget = problem.settings.budget
        training = problem.variant.training
        self._limit = min(int(self._budget * SOLO_SHARE), training.max_epochs * problem.epoch)
        self._tried: dict[Prefix, Trial] = {}
        self.candidates: list[Candidate] = []
        self.finalists: list[Finalist] = []

        [[self._best]] = trials.run([()], problem.seeds[:1], self._limit)
        self._untrained_loss = float(next(iter(self._best.losses), math.inf))
        self._close_round(0, [self._best])
        self._menu = Menu.of(problem, self._limit)

    def winner(self) -> Prefix:
        """The cheapest prefix that the budget can find; the empty one if none beats solo."""
        for number in count(1):
            if not (prefixes := self._entrants(number)):
                break
            self._close_round(number, self._race(prefixes))
        return self._final()

    def _entrants(self, number: int) -> list[Prefix]:
        """Edits of the best prefix, as many as the budget covers even if none is dropped."""
        left, entrants = self._budget * _ROUNDS_SHARE - self._trials.spent, list[Prefix]()
        for prefix in self._menu.draw(self._best.prefix, self._tried, stream("search", number)):
            most = self._most_updates(prefix, self._limit)
            if fixed_updates(prefix) < self._limit and most <= left:
                left -= most
                entrants.append(prefix)
            if len(entrants) == self._problem.settings.width:
                break
        return entrants

    def _race(self, prefixes: list[Prefix]) -> list[Trial]:
        ended: dict[Prefix, Trial] = {}
        for share in (*_CUTS, 1.0):
            runs = self._trials.run(prefixes, self._problem.seeds[:1], self._limit, share)
            ranked = sorted((run for [run] in runs), key=lambda t: (self._forecast(t), t.loss))
            ended |= {trial.prefix: trial for trial in ranked}
            prefixes = [trial.prefix for trial in ranked[: math.ceil(len(ranked) / 2)]]
        return list(ended.values())

    def _forecast(self, trial: Trial) -> float:
        return forecast(trial, self._best, self._untrained_loss)

    def _close_round(self, number: int, trials: list[Trial]) -> None:
        target, spent = self._problem.target, self._trials.spent
        for trial in trials:
            self._tried[trial.prefix] = trial
            expected = self._forecast(trial)
            self.candidates.append(
                Candidate(
                    round=number,
                    spent=spent,
                    curriculum=describe(trial.prefix, target),
                    converged=trial.converged,
                    updates=trial.cost,
                    forecast=round(expected) if math.isfinite(expected) else None,
                )
            )
        self._best = best = min([self._best, *trials], key=lambda trial: trial.standing)
        if best.converged:
            self._limit = best.cost
        state = f"{best.cost:,} updates" if best.converged else "criterion not met"
        self._tell(f"Round {number}: {describe(best.prefix, target)}, {state}")

    def _final(self) -> Prefix:
        """The rounds saw one seed, so the best of all that beat solo there meet on others."""
        solo, seeds = self._tried[()], self._problem.seeds[1:]
        limit, left = int(self._limit * _FINAL_SLACK), self._budget - self._trials.spent
        better = [t for t in self._tried.values() if t.converged and t.standing < solo.standing]
        entrants = []
        for trial in sorted(better, key=lambda trial: trial.cost)[:_MOST_FINALISTS]:
            if (left := left - len(seeds) * self._most_updates(trial.prefix, limit)) >= 0:
                entrants.append(trial.prefix)
        if len(entrants) < 2:
            return self._best.prefix if better else ()

        runs = dict(zip(entrants, self._trials.run(entrants, seeds, limit), strict=True))
        means = {prefix: fmean(map(self._forecast, runs[prefix])) for prefix in entrants}
        entrants.sort(key=means.__getitem__)
        self.finalists = [
            Finalist(
                curriculum=describe(prefix, self._problem.target),
                converged=sum(trial.converged for trial in runs[prefix]),
                updates=round(means[prefix]) if math.isfinite(means[prefix]) else None,
            )
            for prefix in entrants
        ]
        self._tell(f"Final of {len(entrants)}: {self.finalists[0].curriculum}")
        return entrants[0]

    def _tell(self, news: str) -> None:
        self._say(f"[{self._trials.spent:,}/{self._budget:,}] {news}")

    def _most_updates(self, prefix: Prefix, limit: int) -> int:
        lessons = within(prefix, limit, self._problem.epoch)
        return max(limit, sum(lesson.updates for lesson in lessons))

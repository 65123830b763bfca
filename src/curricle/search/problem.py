"""The `[search]` table, checked against the rest of its study."""

import re
from collections.abc import Mapping, Sequence
from itertools import count, islice
from typing import Annotated, Any

from pydantic import Field

from curricle.base.errors import InputError, suggest
from curricle.base.settings import Natural, Settings, parse
from curricle.study import Study
from curricle.study.variant import normal
from curricle.training import Stage

# Solo training may take this share of the budget. What it has not learnt by then, a curriculum may.
SOLO_SHARE = 1 / 4
_FIRST_OWN_SEED = 1_000_000
_MOST_TASKS = 200


class SearchSettings(Settings):
    """What to search for, and how widely.

    Attributes:
        target: The task whose criterion is to be met.
        pool: The tasks that may come before it, each any number of times.
        budget: The most updates that the search may train. Its confirmation comes on top.
        leave_after: The fixed numbers of updates after which a stage may be left. By default
            1/32, 1/16, 1/8 and 1/4 of what solo training takes.
        width: The candidates in a round.
        final_seeds: The seeds on which the best candidates meet in the final.
    """

    target: str
    pool: tuple[str, ...]
    budget: Natural
    leave_after: tuple[Natural, ...] = ()
    width: Annotated[Natural, Field(le=1000)] = 8
    final_seeds: Annotated[Natural, Field(le=100)] = 4


class Problem:
    """A study's search, which is known to be runnable.

    Attributes:
        seeds: The search's own, none of them the study's. Rounds use the first, the final the rest.
        learnable: The tasks of the pool that may be left at their own criterion.
        widest: A study with every task in it.
    """

    def __init__(self, study: Study) -> None:
        outline = study.outline
        if not outline.search:
            raise InputError("search is missing; add [search] with a target, a pool and a budget")
        if outline.curricula:
            raise InputError("curricula: a search finds its own; remove [curricula]")
        if any(outline.sweep):
            raise InputError("sweep: a search has one set of settings; remove [sweep]")
        self.source, self.variant = study, study.variants[0]
        self.settings = parse(SearchSettings, outline.search, "search")
        self.target = self._task(self.settings.target, "target")
        self.pool = tuple(dict.fromkeys(self._task(name, "pool") for name in self.settings.pool))
        if not 1 <= len(self.pool) <= _MOST_TASKS:
            raise InputError(f"search.pool has {len(self.pool)} tasks; list 1 to {_MOST_TASKS}")
        self.epoch = self.variant.training.batches_per_epoch
        self._check_lengths()
        self.widest = self._widest()
        self.learnable = frozenset(filter(self._is_learnable, self.pool))
        fresh = (seed for seed in count(_FIRST_OWN_SEED) if seed not in study.seeds)
        self.seeds = tuple(islice(fresh, 1 + self.settings.final_seeds))

    def study(self, curricula: Mapping[str, Sequence[Any]]) -> Study:
        """The study with these curricula in place of its search."""
        return Study(
            name=self.source.name,
            folder=self.source.folder,
            seeds=self.source.seeds,
            network=self.source.outline.network,
            training=self.source.outline.training,
            tasks=self.variant.tasks,
            curricula=curricula,
        )

    def _task(self, name: str, key: str) -> str:
        if normal(name) not in (tasks := self.variant.tasks):
            raise InputError(f"search.{key}: there is no task {name!r}; {suggest(name, tasks)}")
        return normal(name)

    def _check_lengths(self) -> None:
        stage = Stage(self.variant.tasks[self.target], self.variant.training)
        if stage.criterion.epochs is None:
            raise InputError(
                "training.criterion: a fixed number of updates leaves nothing to save; "
                "give below or accuracy"
            )
        least = round(stage.criterion.epochs * self.epoch / SOLO_SHARE)
        if (budget := self.settings.budget) < least:
            raise InputError(
                f"search.budget is {budget:,} updates, too few to see the criterion met; "
                f"give at least {least:,}, and best some 40 times what solo training takes"
            )
        if (longest := max(self.settings.leave_after, default=0)) > stage.budget:
            raise InputError(
                f"search.leave_after has {longest:,}, past the {stage.budget:,} updates that a "
                "stage may run; lower it, or raise max_epochs"
            )

    def _widest(self) -> Study:
        brief = [{"task": name, "criterion": {"updates": 1}} for name in self.pool]
        try:
            return self.study({"all": [*brief, self.target]})
        except InputError as error:
            fault = re.sub(r"^curricula\.all\.\d+", "search", str(error))
            raise InputError(fault) from error.__cause__

    def _is_learnable(self, name: str) -> bool:
        try:
            self.study({"alone": [name]})
        except InputError:  # all else was checked, so a constant output meets its criterion
            return False
        return True

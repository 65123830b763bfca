"""The results of a study, finished or under way."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas as pd

from curricle.analysis.subject import Subject
from curricle.base.errors import InputError, suggest
from curricle.networks import Network
from curricle.runner import stagefile
from curricle.runner.entries import (
    Entry,
    check_number,
    check_seed,
    known_curriculum,
    matching_variants,
    read_entries,
)
from curricle.runner.status import Status
from curricle.runner.store import Store
from curricle.runner.subjects import Source, by_update, load_stage
from curricle.study import Study
from curricle.study.variant import normal
from curricle.tasks import Task, as_task
lazy from curricle import similarity
lazy from curricle.runner.analyses import Request, tables
lazy from curricle.runner.comparison import choose_cost, comparison_table, cost_table
lazy from curricle.runner.tables import curve_table, stage_table
lazy from curricle.similarity import Pairwise

Where = Mapping[str, Any] | None


class Results:
    """What a folder held of a study when it was first asked; `curricle.load` again to see more.

    `stage` counts from 0 and, if negative, from the end. `where` picks points of a sweep, as in
    `{"network.init.gain": 0.5}`.
    """

    def __init__(self, store: Store, manifest: dict[str, Any], live: Study | None = None) -> None:
        self.store, self.manifest, self._live = store, manifest, live

    def __repr__(self) -> str:
        done = sum(entry.outcome is not None for entry in self._entries)
        return f"<Results of {self.name!r} in {self.folder}: {done} of {len(self._entries)} stages>"

    @property
    def folder(self) -> Path:
        return self.store.root

    @property
    def name(self) -> str:
        return self.manifest["name"]

    @property
    def swept(self) -> list[str]:
        """The keys of the sweep, which are columns of every table."""
        return list(self.manifest["variants"][0]["where"])

    @cached_property
    def _entries(self) -> list[Entry]:
        return list(read_entries(self.store, self.manifest))

    def entries(
        self,
        curriculum: str | None = None,
        *,
        seed: int | None = None,
        stage: int | None = None,
        where: Where = None,
    ) -> list[Entry]:
        """The stages that match, stored or not."""
        variants = set(matching_variants(self.manifest, where))
        name = None if curriculum is None else known_curriculum(self.manifest, curriculum)
        if seed is not None:
            check_seed(self.manifest, seed)
        if stage is not None:
            check_number("stage", stage)

        def matches(entry: Entry) -> bool:
            length = len(self.manifest["variants"][entry.variant]["curricula"][entry.curriculum])
            return (
                entry.variant in variants
                and name in (None, entry.curriculum)
                and seed in (None, entry.seed)
                and stage in (None, entry.stage, entry.stage - length)
            )

        if not (found := list(filter(matches, self._entries))):
            raise InputError(f"there is no stage {stage}; stages count from 0")
        return found

    def status(self) -> Status:
        """How far the study has come, as the folder stands now."""
        return Status.of(self.name, read_entries(self.store, self.manifest))

    def table(self) -> pd.DataFrame:
        """A row for each curriculum, seed and stage that has ended."""
        return stage_table(self._entries, self.swept)

    def curves(self, curriculum: str | None = None, **which: Any) -> pd.DataFrame:
        """A row for each measurement of the test set, in the stages that `entries` picks."""
        return curve_table(self._entries, self.swept, set(self.entries(curriculum, **which)))

    def costs(self, cost: str | None = None) -> pd.DataFrame:
        """A row for each finished run, with the target and total cost that `compare` charges."""
        return cost_table(self._entries, choose_cost(self._entries, cost))

    def compare(self, cost: str | None = None) -> pd.DataFrame:
        """A row for each curriculum: mean costs, and speed-ups over solo training on its target.

        Speed-ups are geometric means over paired seeds, with 95% t intervals, and p-values that are
        Holm-corrected over the curricula of one target. A run that never met the target's criterion
        is charged the whole budget, and `bound` then says which way the true speed-up lies.

        Args:
            cost: "epochs", "updates" or "updates_to_criterion". By default epochs, unless the
                study's epochs differ in size.
        """
        return comparison_table(self._entries, choose_cost(self._entries, cost))

    def network(
        self, curriculum: str, seed: int, *, stage: int = -1, where: Where = None
    ) -> Network:
        """The network as a stage left it; by default, the last stage."""
        return self.stored(self._one(curriculum, seed, stage, where)).final

    def snapshots(
        self, curriculum: str, seed: int, *, stage: int = -1, where: Where = None
    ) -> dict[int, Network]:
        """A stage's network by update: at its start, each `snapshot_every`, and its end."""
        return by_update(self.stored(self._one(curriculum, seed, stage, where)))

    def subject(
        self, curriculum: str, seed: int, *, stage: int = -1, where: Where = None
    ) -> Subject:
        """A stage as an analysis sees it: its network, task, activity and history."""
        entry = _require_stored(self._one(curriculum, seed, stage, where))
        return self.source.recipe(entry).subject()

    def analyse(
        self,
        analysis: str | Callable[..., Any],
        curriculum: str | None = None,
        *,
        seed: int | None = None,
        stage: int | None = None,
        where: Where = None,
        workers: int | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Apply an analysis to every trained stage that matches, in parallel, as a tidy table.

        Args:
            analysis: The name of a function in `curricle.analysis`, whose results are cached; or
                your own function of a `Subject`, which returns a number, a dict or a list of dicts.
            workers: By default one for each core. With 1, it runs in this process.
            options: Passed on to the analysis.
        """
        entries = self.entries(curriculum, seed=seed, stage=stage, where=where)
        if analysis == "scores" and (on := options.get("on")) is not None:
            options["on"] = self.task(on, where=where) if isinstance(on, str) else as_task(on)
        [table] = tables(self.source, [Request(analysis, entries, options)], workers=workers)
        if list(table.columns[-2:]) == ["is_target", "note"] and table["note"].notna().all():
            raise InputError(table["note"].iloc[-1])
        return table

    def pairwise(
        self,
        measure: Callable[..., Any],
        *curricula: str,
        stage: int = -1,
        where: Where = None,
        **options: Any,
    ) -> Pairwise:
        """A measure of `curricle.similarity` between all trained seeds of these curricula.

        Every network runs the inputs of the first one's task.
        """
        subjects = {
            f"{name}, seed {seed}": self.source.recipe(entry).subject()
            for name in curricula
            for seed in self.manifest["seeds"]
            if (entry := self._one(name, seed, stage, where)).has_network
        }
        members, first = {}, next(iter(subjects.values()), None)
        over_time = measure in (similarity.dynamics_distance, similarity.trajectory_distances)
        for name, subject in subjects.items():
            run = (first or subject).simulate(subject.network)
            members[name] = (
                run.rates[:, run.settled.all(0)] if over_time else run.rates[run.settled]
            )
        return similarity.pairwise(members, measure, **options)

    def task(self, name: str, *, where: Where = None) -> Task:
        """A task of the study by its name. One of the user's own is imported for this."""
        variants, name = matching_variants(self.manifest, where), normal(name)
        prints = [self.manifest["variants"][index]["fingerprints"] for index in variants]
        if name not in prints[0]:
            raise InputError(f"there is no task {name!r}; {suggest(name, prints[0])}")
        if len({each.get(name) for each in prints}) > 1:
            raise InputError(f"{name} differs over the sweep; choose with where: {self.swept}")
        return self.source.task(variants[0], name)

    def stored(self, entry: Entry) -> stagefile.StoredStage:
        """All that is stored of a stage, with the user's own cell loaded if it has one."""
        return load_stage(_require_stored(entry).path, self.source.cell(entry.variant))

    @cached_property
    def source(self) -> Source:
        return Source(self.manifest, self._live, self._entries)

    def _one(self, curriculum: str, seed: int, stage: int, where: Where) -> Entry:
        check_number("seed", seed)
        check_number("stage", stage)
        first, *others = self.entries(curriculum, seed=seed, stage=stage, where=where)
        if open_keys := [
            k for k in self.swept if any(e.where[k] != first.where[k] for e in others)
        ]:
            values = list(dict.fromkeys(entry.where[open_keys[0]] for entry in (first, *others)))
            raise InputError(
                f"the sweep makes this ambiguous; say where {open_keys[0]} is in {values}"
            )
        return first


def _require_stored(entry: Entry) -> Entry:
    if not entry.summary:
        why = "was skipped, as the one before diverged" if entry.outcome else "is not trained yet"
        raise InputError(f"stage {entry.stage} of {entry.curriculum}, seed {entry.seed}, {why}")
    return entry

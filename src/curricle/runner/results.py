"""The results of a study, finished or under way."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curricle.base.errors import InputError, suggest
from curricle.networks import Network
from curricle.networks.settings import load_cell
from curricle.runner import stagefile
from curricle.runner.entries import Entry, known_curriculum, matching_variants, read_entries
from curricle.runner.overview import Status
from curricle.runner.store import Store
from curricle.study import Study
from curricle.study.variant import normal
from curricle.tasks import Task, parse_task

if TYPE_CHECKING:  # pandas is slow to import, and `status` and `export` need none
    import pandas as pd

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
        if seed is not None and seed not in (seeds := self.manifest["seeds"]):
            raise InputError(f"there is no seed {seed!r}; choose from {seeds[0]} to {seeds[-1]}")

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

    def table(self) -> "pd.DataFrame":
        """A row for each curriculum, seed and stage that has ended."""
        from curricle.runner.tables import stage_table

        return stage_table(self._entries, self.swept)

    def curves(self, curriculum: str | None = None, **which: Any) -> "pd.DataFrame":
        """A row for each measurement of the test set, in the stages that `entries` picks."""
        from curricle.runner.tables import curve_table

        return curve_table(self._entries, self.swept, set(self.entries(curriculum, **which)))

    def costs(self, cost: str | None = None) -> "pd.DataFrame":
        """A row for each finished run, with the target and total cost that `compare` charges."""
        from curricle.runner.comparison import choose_cost, cost_table

        return cost_table(self._entries, choose_cost(self._entries, cost))

    def compare(self, cost: str | None = None) -> "pd.DataFrame":
        """A row for each curriculum: mean costs, and speed-ups over solo training on its target.

        Speed-ups are geometric means over paired seeds, with 95% t intervals, and p-values that are
        Holm-corrected over the curricula of one target. A run that never met the target's criterion
        is charged the whole budget, and `bound` then says which way the true speed-up lies.

        Args:
            cost: "epochs", "updates" or "updates_to_criterion". By default epochs, unless the
                study's epochs differ in size.
        """
        from curricle.runner.comparison import choose_cost, comparison_table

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
        stored = self.stored(self._one(curriculum, seed, stage, where))
        return {0: stored.start, **stored.snapshots, stored.summary["updates"]: stored.final}

    def task(self, name: str, *, where: Where = None) -> Task:
        """A task of the study by its name. One of the user's own is imported for this."""
        variants, name = matching_variants(self.manifest, where), normal(name)
        prints = [self.manifest["variants"][index]["fingerprints"] for index in variants]
        if name not in prints[0]:
            raise InputError(f"there is no task {name!r}; {suggest(name, prints[0])}")
        if len({each.get(name) for each in prints}) > 1:
            raise InputError(f"{name} differs over the sweep; choose with where: {self.swept}")
        if self._live:
            return self._live.variants[variants[0]].tasks[name]
        table = self.manifest["variants"][variants[0]]["tasks"][name]
        return parse_task(table, f"tasks.{name}", Path(self.manifest["folder"]))

    def stored(self, entry: Entry) -> stagefile.StoredStage:
        """All that is stored of a stage, with the user's own cell loaded if it has one."""
        if not entry.summary:
            why = (
                "was skipped, as the one before diverged" if entry.outcome else "is not trained yet"
            )
            raise InputError(f"stage {entry.stage} of {entry.curriculum}, seed {entry.seed}, {why}")
        stored = stagefile.load(entry.path)
        if (cell := stored.final.cell).built_in:
            return stored
        if self._live:
            cell = self._live.variants[entry.variant].network.equation
        else:
            cell = load_cell(cell, stored.final.units, Path(self.manifest["folder"]))
        snapshots = {at: replace(net, cell=cell) for at, net in stored.snapshots.items()}
        start, final = replace(stored.start, cell=cell), replace(stored.final, cell=cell)
        return replace(stored, start=start, final=final, snapshots=snapshots)

    def _one(self, curriculum: str, seed: int, stage: int, where: Where) -> Entry:
        first, *others = self.entries(curriculum, seed=seed, stage=stage, where=where)
        if open_keys := [
            k for k in self.swept if any(e.where[k] != first.where[k] for e in others)
        ]:
            values = list(dict.fromkeys(entry.where[open_keys[0]] for entry in (first, *others)))
            raise InputError(
                f"the sweep makes this ambiguous; say where {open_keys[0]} is in {values}"
            )
        return first

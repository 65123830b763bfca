"""The part of a large study that a section can afford, by a rule that the page states."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from curricle.runner.entries import Entry

_MOST_LISTED = 8


def plural(count: int, noun: str) -> str:
    many = "curricula" if noun == "curriculum" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else many}"


def listed(items: Sequence[object]) -> str:
    rest = f" and {len(items) - _MOST_LISTED:,} more" * (len(items) > _MOST_LISTED)
    return ", ".join(map(str, items[:_MOST_LISTED])) + rest


@dataclass(frozen=True)
class Sample:
    """`entries` were chosen from `among`."""

    entries: Sequence[Entry]
    among: Sequence[Entry]

    @classmethod
    def of(
        cls, among: Sequence[Entry], budget: float, work: Callable[[Entry], float] = lambda _: 1
    ) -> Sample:
        """As many whole seeds as the budget allows, lowest first, or else a part of the first."""
        by_seed = defaultdict[int, float](float)
        for entry in among:
            by_seed[entry.seed] += work(entry)
        seeds = sorted(by_seed)
        spent = accumulate(by_seed[seed] for seed in seeds)
        if whole := {seed for seed, total in zip(seeds, spent, strict=True) if total <= budget}:
            return cls([entry for entry in among if entry.seed in whole], among)
        first = [entry for entry in among if entry.seed == seeds[0]]
        totals = zip(first, accumulate(map(work, first)), strict=True)
        return cls([entry for entry, total in totals if total <= budget], among)

    def rule(self, noun: str = "stage") -> list[str]:
        """A sentence on what was left out, if anything was."""
        if len(self.entries) == len(self.among):
            return []
        if not self.entries:
            return ["These networks are too large to measure for a report; use Results.analyse."]
        seeds, every = ({entry.seed for entry in own} for own in (self.entries, self.among))
        which = f"the first {len(seeds)} of {len(every)} seeds"
        if len(self.entries) < (total := sum(entry.seed in seeds for entry in self.among)):
            which = (
                f"the first {len(self.entries)} of the {plural(total, noun)} of seed {min(seeds)}"
            )
        return [f"To keep the report quick, this covers {which}."]

"""What a search tried and found: the content of `search.json`, and the same in words."""

from typing import Any

from pydantic import BaseModel, ValidationError

from curricle.base.errors import InputError
from curricle.runner.results import Results

RECORD_NAME = "search.json"


class Candidate(BaseModel, frozen=True):
    """A curriculum on the seed of the rounds.

    Attributes:
        spent: The search's updates by the end of this round.
        updates: From initialisation, until it met the criterion or was dropped.
        forecast: Its expected whole cost; None if it diverged or never came to the target.
    """

    round: int
    spent: int
    curriculum: str
    converged: bool
    updates: int
    forecast: int | None


class Finalist(BaseModel, frozen=True):
    """`updates` is the mean over the final's seeds, with a forecast for a run that was cut off."""

    curriculum: str
    converged: int
    updates: int | None


class Confirmation(BaseModel, frozen=True):
    """The winner against solo training on the study's seeds, as `Results.compare` has them."""

    curriculum: str
    seeds: int
    converged: int
    solo_converged: int
    updates: float
    solo_updates: float
    speedup: float
    speedup_low: float | None
    speedup_high: float | None
    bound: str

    @property
    def holds(self) -> bool:
        """Whether the whole interval or, with one seed, the speed-up itself is above 1."""
        least = self.speedup if self.seeds == 1 else self.speedup_low or 0
        # A failure is charged less than it would have cost, so failing more often may look cheap.
        return least > 1 and self.converged >= max(1, self.solo_converged)

    def __str__(self) -> str:
        low, high = self.speedup_low, self.speedup_high
        interval = f"95% interval {low:.2f} to {high:.2f}" if low and high else "no interval"
        bound = f"{self.bound} " if self.bound.startswith("at ") else ""
        failures = (
            f" It met the criterion on {self.converged} of them and solo on {self.solo_converged}; "
            "a run that did not is charged its whole budget."
        )
        return (
            f"On {self.seeds} fresh seed{'s' * (self.seeds > 1)} it needs {self.updates:,.0f} "
            f"updates against {self.solo_updates:,.0f} for solo training: a speed-up of "
            f"{bound}{self.speedup:.2f}x ({interval}).{failures if self.bound else ''}"
        )


class SearchRecord(BaseModel, frozen=True):
    """A finished search. `str` gives its answer in a few sentences.

    Attributes:
        spent: The updates that the search needed; `confirmation_spent` comes on top.
        seeds: The search's own.
        confirmation: None if no candidate beat solo training.
        address: Of the last stage of `found`, which ties the record to its study.
    """

    target: str
    pool: list[str]
    budget: int
    spent: int
    confirmation_spent: int
    seeds: list[int]
    candidates: list[Candidate]
    finalists: list[Finalist]
    confirmation: Confirmation | None
    address: str

    @property
    def recommends_solo(self) -> bool:
        return not (self.confirmation and self.confirmation.holds)

    def __str__(self) -> str:
        return "\n".join([*self._verdict(), self._cost()])

    def _verdict(self) -> list[str]:
        if (winner := self.confirmation) and not self.recommends_solo:
            return [f"Recommended: {winner.curriculum}.", str(winner)]
        lines = [f"Recommended: solo training on {self.target}."]
        if winner:
            doubt = "That does not show a gain."
            return [*lines, f"The best candidate was {winner.curriculum}.", f"{winner} {doubt}"]
        if self.candidates[0].converged:
            return [*lines, "No candidate was cheaper."]
        return [*lines, "Nothing met the criterion, nor did solo; raise budget or max_epochs."]

    def _cost(self) -> str:
        tried = len(self.candidates) - 1
        return (
            f"The search tried {tried} candidate{'s' * (tried != 1)} with {self.spent:,} of its "
            f"{self.budget:,} updates, and the study's seeds took {self.confirmation_spent:,} more."
        )


def found_address(manifest: dict[str, Any]) -> str | None:
    steps = manifest["variants"][0]["curricula"].get("found")
    return steps[-1]["address"] if steps else None


def record_of(results: Results) -> SearchRecord | None:
    """The search that found these results' curriculum `found`, or None if there was none."""
    if not (path := results.folder / RECORD_NAME).is_file():
        return None
    try:
        record = SearchRecord.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged; run the search again") from None
    return record if record.address == found_address(results.manifest) else None

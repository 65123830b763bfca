"""The stop rule. It reads the curve alone, so it can also judge one that was stored."""

import math
from typing import NamedTuple

from curricle.training.stage import Stage


class Record(NamedTuple):
    """One measurement of the test set, after `update` updates."""

    update: int
    loss: float
    accuracy: float
    worst_loss: float
    worst_accuracy: float


class Referee:
    """Keeps a stage's curve. `outcome` is None for as long as the stage should go on."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._criterion = stage, stage.criterion
        self._good_epochs = 0
        self._good_since: int | None = None
        self.curve: list[Record] = []
        self.outcome: str | None = None

    def add(self, record: Record) -> None:
        self.curve.append(record)
        criterion, update = self._criterion, record.update
        good = criterion.is_met(record) or update == criterion.updates
        if not good:
            self._good_since = None
        elif self._good_since is None:
            self._good_since = update
        if update and update % self._stage.training.batches_per_epoch == 0:
            self._good_epochs = self._good_epochs + 1 if good else 0

        if not math.isfinite(record.loss):
            self.outcome = "diverged"
        elif update == criterion.updates or self._good_epochs == criterion.epochs:
            self.outcome = "converged"
        elif update >= self._stage.budget:
            self.outcome = "exhausted"

    @property
    def updates_to_criterion(self) -> int | None:
        """The first recorded update from which the criterion stayed met, if it converged."""
        return self._good_since if self.outcome == "converged" else None


def replay(stage: Stage, curve: list[Record]) -> Referee | None:
    """A referee that has seen a stored curve, or None if this stage would have stopped sooner."""
    referee, due = Referee(stage), 0
    for record in curve:
        if referee.outcome or record.update > due:
            return None
        if record.update == due:  # a fixed budget may have ended between two regular records
            referee.add(record)
            due = stage.next_record(due)
    return referee

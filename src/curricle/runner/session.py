"""One seed's stage in training, from the furthest stored work that its stop rule accepts."""

import os
import time
from collections.abc import Callable
from typing import Any

from curricle.networks import Network
from curricle.runner.stagefile import StoredStage
from curricle.runner.store import Store
from curricle.runner.tree import Node
from curricle.training import Stage
from curricle.training.stopping import Record, Referee, replay
from curricle.training.trainer import Trainer

CHECKPOINT_SECONDS = 15.0
_STRIDE_SECONDS = 3.0


class Session:
    """Whatever moves `trainer` on towards `due` calls `review` afterwards."""

    def __init__(
        self, store: Store, node: Node, stage: Stage, before: Network, summary: dict[str, Any]
    ) -> None:
        self.seed: int = summary["seed"]
        self._store, self._address, self._stage = store, node.address, stage
        self._summary = summary | {"recording": stage.recording()}
        self._began = self._saved = time.monotonic()
        self._interval = float(os.getenv("CURRICLE_CHECKPOINT_SECONDS", CHECKPOINT_SECONDS))
        self._snapshots: dict[int, Network] = {}
        self.referee = Referee(stage)
        self.trainer = Trainer(stage, node.network, before, seed=self.seed, position=node.position)
        any(map(self._resume, store.relatives(self.seed, node.address, summary["parent"])))

    def _resume(self, stored: StoredStage) -> bool:
        if stored.summary["recording"] != self._summary["recording"]:
            return False
        if (referee := replay(self._stage, stored.curve)) is None:
            return False
        last, reached = referee.curve[-1].update, stored.summary["updates"]
        if reached > (last if referee.outcome else self._stage.next_record(last)):
            return False
        self.trainer.restore(reached, stored.final, stored.state)
        self.referee, self._snapshots = referee, dict(stored.snapshots)
        self._began -= stored.summary["seconds"]
        return True

    @property
    def due(self) -> int:
        """The update at which the test set is next measured."""
        curve = self.referee.curve
        return self._stage.next_record(curve[-1].update) if curve else 0

    def train_alone(self, tell: Callable[[Record], None]) -> None:
        stride = 1
        while self.review(self.trainer.measure):
            tell(self.referee.curve[-1])
            began, start = time.monotonic(), self.trainer.update
            self.trainer.train_until(min(self.due, start + stride))
            # A large network may take minutes between records, and must be saved sooner.
            pace = (time.monotonic() - began) / (self.trainer.update - start)
            stride = max(1, int(_STRIDE_SECONDS / pace))

    def review(self, measure: Callable[[], Record]) -> bool:
        """Measure and save, if either is due, and say whether the stage goes on."""
        if self.referee.outcome is None and self.trainer.update == self.due:
            self._record(measure())
        if self.referee.outcome:
            self._store.finish(self.seed, self._address, self._stored())
        elif time.monotonic() - self._saved > self._interval:
            self._store.checkpoint(self.seed, self._address, self._stored())
            self._saved = time.monotonic()
        return self.referee.outcome is None

    def _record(self, record: Record) -> None:
        self.referee.add(record)
        every = self._stage.training.snapshot_every
        if every and record.update % (every * self._stage.training.batches_per_epoch) == 0:
            self._snapshots[record.update] = self.trainer.network()

    def _stored(self) -> StoredStage:
        trainer, referee = self.trainer, self.referee
        summary = self._summary | {
            "outcome": referee.outcome,
            "updates": trainer.update,
            "epochs": -(-trainer.update // self._stage.training.batches_per_epoch),
            "updates_to_criterion": referee.updates_to_criterion,
            "test_loss": referee.curve[-1].loss,
            "test_accuracy": referee.curve[-1].accuracy,
            "seconds": time.monotonic() - self._began,
        }
        networks = (trainer.start, trainer.network())
        return StoredStage(summary, *networks, referee.curve, trainer.save(), self._snapshots)

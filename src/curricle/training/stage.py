"""A stage: one task, trained one way, until one criterion is met."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from curricle.tasks import Batch, Task
from curricle.training.settings import Criterion, Training

# These change what is seen of a stage and where it ends, but never the path its weights take.
_RECORDING = {"batches_per_epoch", "record_every", "test_sequences", "snapshot_every"}
_STOPPING = {"max_epochs", "criterion"}


@dataclass(frozen=True, eq=False)
class Stage:
    task: Task
    training: Training

    @cached_property
    def criterion(self) -> Criterion:
        usual = Criterion(**{"epochs": 10, "worst": False} | self.task.default_criterion)
        return self.training.criterion.over(usual)

    @property
    def budget(self) -> int:
        """The most updates that the stage may run."""
        return self.training.max_epochs * self.training.batches_per_epoch

    def trajectory(self) -> dict[str, Any]:
        """All that decides the weights after each update, given the seed and the stages before."""
        settings = self.training.content(exclude=_RECORDING | _STOPPING)
        settings["head"] = self.training.head or self.task.head
        return {"task": self.task.fingerprint(), **settings}

    def recording(self) -> dict[str, Any]:
        return self.training.content(include=_RECORDING)

    def stopping(self) -> dict[str, Any]:
        return {"criterion": self.criterion.content(), "max_epochs": self.training.max_epochs}

    def target(self) -> dict[str, Any]:
        """What two last stages must share for their costs to be compared."""
        batch = self.training.content(
            include={"batch_size", "sequence_length", "batches_per_epoch"}
        )
        return {"task": self.task.fingerprint(), "criterion": self.criterion.content(), **batch}

    def test_set(self, seed: int) -> Batch:
        sequences, steps = self.training.test_sequences, self.training.sequence_length
        return self.task.held_out("test", sequences=sequences, steps=steps, seed=seed)

    def next_record(self, update: int) -> int:
        """The first update after this one at which the test set is measured."""
        periods = (self.training.record_every, self.training.batches_per_epoch)
        regular = min(update - update % period + period for period in periods)
        return min(regular, self.criterion.updates or regular)

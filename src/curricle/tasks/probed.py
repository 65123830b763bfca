"""Tasks whose batches come from other code, and whose shape is learnt by trying that code."""

import json
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from curricle.base.errors import InputError
from curricle.base.seeding import digest, stream
from curricle.base.settings import Natural
from curricle.tasks.answers import after_waiting, answer_steps, resting_target
from curricle.tasks.conform import MOST_CLASSES, conform, holds_classes, unpack
from curricle.tasks.scoring import constant_scores
from curricle.tasks.task import Batch, Loss, Task, by_position

# No usual batch size, length or width, so that a fixed size or swapped axes show.
PROBE_SEQUENCES = 61
PROBE_STEPS = 200
_SHARE_OF_CONSTANT_LOSS = 0.05


@dataclass(frozen=True)
class Probe:
    """What one seeded batch showed. `rest` is set if the steps to score must be worked out."""

    digest: str
    steps: int
    widths: tuple[int, int]
    objective: str
    rest: NDArray[Any] | None = field(compare=False)


class Probed(Task):
    """Keys that are no settings of the task are gathered in `options`, for the code behind it.

    Attributes:
        loss: By default the cross-entropy if the targets are class numbers, else the MSE.
        inputs: Names for the channels, which are otherwise shared by position.
        classes: How many there are, if a batch may lack the last.
    """

    options: dict[str, Any] = Field(default_factory=dict)
    loss: Loss | None = None
    inputs: tuple[Annotated[str, Field(min_length=1)], ...] | None = None
    classes: Annotated[Natural, Field(ge=2, le=MOST_CLASSES)] | None = None

    @abstractmethod
    def draw(self, rng: np.random.Generator, batch_size: int, steps: int) -> Any:
        """What the code returns, unchecked."""

    @abstractmethod
    def try_out(self, rng: np.random.Generator) -> Any:
        """`PROBE_SEQUENCES` sequences as from `draw`, with any failure as an InputError."""

    def usual_loss(self) -> str | None:
        """The loss if none is given, or None to let the targets decide."""
        return "cross_entropy" if self.classes else None

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not isinstance(table.get("options", {}), dict):
            return table
        own = {key: value for key, value in table.items() if key in cls.model_fields}
        others = {key: value for key, value in table.items() if key not in own}
        return own | {"options": own.get("options", {}) | others}

    @field_validator("options")
    @classmethod
    def _as_json(cls, options: dict[str, Any]) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            raise InputError(
                f"should be numbers, text, lists and tables, not a {type(value).__name__}; "
                "bind other values with functools.partial"
            )

        return json.loads(json.dumps(options, default=plain))

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        width = self._probe.widths[0]
        if self.inputs is not None and not len(self.inputs) == len(set(self.inputs)) == width:
            raise InputError(f"inputs is {list(self.inputs)}; give {width} different names")
        return self

    def _probe_batch(self, seed: int) -> tuple[Batch, str, bool]:
        """A full batch, its loss, and whether the code said which steps to score."""
        raw = unpack(self.try_out(stream("probe", seed)))
        loss = self.loss or self.usual_loss()
        batch = conform(raw, PROBE_SEQUENCES, loss=loss, classes=self.classes).full()
        if not np.any(batch.scored):
            raise InputError("no step is both scored and unmasked; make some so")
        usual = "cross_entropy" if holds_classes(raw.targets, loss) else "mse"
        return batch, loss or usual, raw.scored is not True

    @cached_property
    def _probe(self) -> Probe:
        batch, objective, chose_steps = self._probe_batch(0)
        content = _digest_of(batch)  # at once, as the code may reuse its arrays
        if _digest_of(self._probe_batch(0)[0]) != content:
            raise InputError(
                "two batches from the same seed differ; take all chance from rng, as in "
                "rng.normal(...), and none from np.random, random or earlier calls"
            )
        widths = (batch.inputs.shape[2], batch.targets.shape[2])
        rest = None if chose_steps else resting_target(batch)
        distinct = len({sequence.tobytes() for sequence in batch.inputs})
        if distinct == PROBE_SEQUENCES and _digest_of(self._probe_batch(1)[0]) == content:
            raise InputError(
                "every seed gives the same batch, so the test set would be the training set; "
                "draw the sequences from rng, not from a generator with a seed of its own"
            )
        if objective == "cross_entropy" and widths[1] < 2:
            raise InputError("the targets hold one class only; say how many there are in classes")
        return Probe(content, batch.inputs.shape[1], widths, objective, rest)

    def __hash__(self) -> int:
        return hash(self.identity())

    @property
    def channels(self) -> tuple[str, ...]:
        return self.inputs or by_position(self._probe.widths[0])

    @property
    def output_width(self) -> int:
        return self._probe.widths[1]

    @property
    def objective(self) -> str:
        return self._probe.objective

    @cached_property
    def _constant_loss(self) -> float:
        return min(scores.loss for scores in constant_scores(self, self._probe_batch(0)[0]))

    @property
    def default_criterion(self) -> dict[str, Any]:
        """A twentieth of the least loss that a constant output has, to two digits."""
        below = max(_SHARE_OF_CONSTANT_LOSS * self._constant_loss, 1e-12)
        return {"below": float(f"{below:.2g}"), "epochs": 3}

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        raw = unpack(self.draw(rng, batch_size, steps))
        batch = conform(raw, batch_size, loss=self.objective, classes=self.output_width)
        if batch.inputs.shape[1] > steps:
            raise InputError(
                f"a batch has {batch.inputs.shape[1]} steps, but a sequence has {steps}; "
                "shorten the trial or raise the sequence length"
            )
        if (widths := (batch.inputs.shape[2], batch.targets.shape[2])) != self._probe.widths:
            raise InputError(
                f"a batch has {widths} inputs and outputs, but the first had {self._probe.widths}; "
                "keep them the same"
            )
        return batch

    def sample_to_score(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        batch = self.sample(rng, batch_size, steps).full()
        # Copies, since a test set outlives the call that overwrites a reused array.
        inputs, targets, mask = map(np.array, (batch.inputs, batch.targets, batch.mask))
        labels = {"time": np.arange(inputs.shape[1]), **batch.labels}
        scored = batch.scored if self._probe.rest is None else answer_steps(batch, self._probe.rest)
        return Batch(inputs, targets, mask, scored, labels).full()

    def correct(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        right = super().correct(outputs, batch)
        return right if self._probe.rest is None else after_waiting(right, batch)


def _digest_of(batch: Batch) -> str:
    return digest([batch.inputs, batch.targets, batch.mask, batch.scored])

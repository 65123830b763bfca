"""The `[training]` table. The defaults are the paper's, as far as it gives them."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from curricle.base.errors import InputError
from curricle.base.settings import (
    Array,
    Fraction,
    Natural,
    NonNegative,
    Positive,
    Settings,
    Whole,
    one_of,
)

MOST_SEQUENCES = 16_384
MOST_STEPS = 100_000
GROUPS = {"recurrent": "w_rec", "input": "w_in", "bias": "bias", "readout": "w_out"}
_GOALS = ("below", "accuracy", "updates")


class Criterion(Settings):
    """When a stage has learnt: by test loss, by test accuracy, or after a number of updates.

    A loss or accuracy must hold at the end of `epochs` epochs in a row, for the whole test set or,
    with `worst`, for every member of a mixture.
    """

    below: Positive | None = None
    accuracy: Fraction | None = None
    updates: Natural | None = None
    epochs: Natural | None = None
    worst: bool | None = None

    @model_validator(mode="after")
    def _check_one_goal(self) -> Self:
        if len(self.content().keys() & _GOALS) > 1:
            raise InputError("give only one of below, accuracy and updates")
        if self.updates and (self.epochs or self.worst):
            raise InputError("a fixed number of updates takes no epochs or worst; remove them")
        return self

    def over(self, usual: Criterion) -> Criterion:
        """This criterion, with what it leaves unsaid taken from another."""
        own = self.content()
        inherited = usual.content(exclude=set(_GOALS) if own.keys() & _GOALS else None)
        merged = inherited | own
        return Criterion(updates=merged["updates"]) if "updates" in merged else Criterion(**merged)

    def is_met(self, scores: Any) -> bool:
        """Whether one measurement of the test set is good enough."""
        if self.below is not None:
            return (scores.worst_loss if self.worst else scores.loss) < self.below
        if self.accuracy is not None:
            return (scores.worst_accuracy if self.worst else scores.accuracy) >= self.accuracy
        return False


class Selection(Settings):
    """Some weights: a group, or its given rows and columns, or where `mask` is not zero.

    Input columns may be named by their channel. `"input:cue"` is short for one such column.
    """

    group: Annotated[str, one_of(*GROUPS)]
    rows: tuple[Annotated[Whole, Field(ge=0)], ...] | None = None
    columns: tuple[int | str, ...] | None = None
    mask: Array | None = None


def _expand_selections(items: Any) -> Any:
    def expand(item: Any) -> Any:
        if not isinstance(item, str):
            return item
        group, _, column = item.partition(":")
        return {"group": group, "columns": [column]} if column else {"group": group}

    return [expand(item) for item in (items if isinstance(items, list | tuple) else [items])]


Selections = Annotated[tuple[Selection, ...], BeforeValidator(_expand_selections)]


class Training(Settings):
    """How a stage trains, what is recorded of it, and when it stops."""

    learning_rate: Positive = 1e-4
    batch_size: Annotated[Natural, Field(le=MOST_SEQUENCES)] = 32
    sequence_length: Annotated[Natural, Field(le=MOST_STEPS)] = 200
    optimizer: Annotated[str, one_of("adam", "adamw", "sgd")] = "adam"
    weight_decay: NonNegative | None = None
    momentum: Annotated[NonNegative, Field(lt=1)] | None = None
    clip: Positive | None = None
    weight_penalty: NonNegative = 0.0
    activity_penalty: NonNegative = 0.0
    freeze: Selections = ()
    train_only: Selections = ()
    head: str | None = None
    fresh_head: bool = False

    batches_per_epoch: Natural = 512
    record_every: Natural = 16
    test_sequences: Annotated[Natural, Field(le=MOST_SEQUENCES)] = 64
    snapshot_every: Natural | None = None

    max_epochs: Natural = 1000
    criterion: Criterion = Field(default_factory=Criterion)

    @model_validator(mode="after")
    def _check_optimizer(self) -> Self:
        for option, optimizer in (("weight_decay", "adamw"), ("momentum", "sgd")):
            if getattr(self, option) and self.optimizer != optimizer:
                raise InputError(
                    f'{option} needs optimizer = "{optimizer}"; set that, or make it 0'
                )
        return self

"""What a task is: a seeded source of batches, and a way to score answers to them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from curricle.base.arrays import count
from curricle.base.errors import InputError
from curricle.base.seeding import digest, stream
from curricle.base.settings import Settings, one_of

# How near every output must be to its target for a step to count as correct under the MSE.
TOLERANCE = 0.5

Loss = Annotated[str, one_of("mse", "cross_entropy")]


@dataclass(frozen=True, eq=False)
class Batch:
    """Sequences of one length.

    Attributes:
        inputs: (sequences, steps, inputs).
        targets: (sequences, steps, outputs); class probabilities under the cross-entropy.
        mask: The weight of each target in the loss; it broadcasts to `targets`.
        scored: The steps that accuracy counts; it broadcasts to (sequences, steps).
        labels: What to colour and group states by; each broadcasts to (sequences, steps).
            `time` counts steps from 0 within a trial, `trial` counts trials from 0 within a
            sequence, and `task` numbers the members of a mixture.
    """

    inputs: NDArray[Any]
    targets: NDArray[Any]
    mask: NDArray[Any] | float = 1.0
    scored: NDArray[np.bool_] | bool = True
    labels: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def full(self) -> Batch:
        """The same batch in float32, with everything broadcast to its whole shape."""
        steps = self.inputs.shape[:2]
        mask = np.broadcast_to(np.asarray(self.mask, np.float32), self.targets.shape)
        return replace(
            self,
            inputs=self.inputs.astype(np.float32, copy=False),
            targets=self.targets.astype(np.float32, copy=False),
            mask=mask,
            scored=np.broadcast_to(self.scored, steps) & mask.any(axis=-1),
            labels={name: np.broadcast_to(label, steps) for name, label in self.labels.items()},
        )


def by_position(width: int) -> tuple[str, ...]:
    """Names for input channels that are shared with other tasks by position."""
    return tuple(map(str, range(width)))


def random_signs(rng: np.random.Generator, shape: int | tuple[int, ...]) -> NDArray[np.float32]:
    return np.where(rng.random(shape, np.float32) < 0.5, np.float32(-1), np.float32(1))


class Task(Settings, ABC):
    """A supervised task. `head` names its readout, which is otherwise shared by kind and width."""

    kind: ClassVar[str]
    head: str | None = None

    @abstractmethod
    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        """`batch_size` sequences of at most `steps` steps, with all chance taken from `rng`."""

    @property
    @abstractmethod
    def channels(self) -> tuple[str, ...]:
        """The names of the inputs."""

    @property
    @abstractmethod
    def output_width(self) -> int: ...

    @property
    def longest_trial(self) -> int:
        """The steps that a sequence needs to hold any one trial."""
        return 1

    @property
    def objective(self) -> str:
        """The loss: "mse" or "cross_entropy"."""
        return "mse"

    @property
    def default_criterion(self) -> dict[str, Any]:
        return {"below": 0.2, "epochs": 10}

    def correct(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        """Whether each step of a full batch is answered correctly, as (sequences, steps)."""
        counted = np.asarray(batch.mask) > 0
        if self.objective == "mse":
            return ((np.abs(outputs - batch.targets) < TOLERANCE) | ~counted).all(axis=-1)
        return np.where(counted, outputs, -np.inf).argmax(axis=-1) == batch.targets.argmax(axis=-1)

    @property
    def readout_kind(self) -> str:
        return f"{self.kind}:{self.output_width}"

    def table(self) -> dict[str, Any]:
        """The task as JSON data, from which `parse_task` builds it again."""
        return {"kind": self.kind, **self.content()}

    def identity(self) -> str:
        """What names the task's random streams. An option left at its default plays no part."""
        return digest([self.kind, self.content(exclude={"head"}, exclude_defaults=True)])

    def fingerprint(self) -> str:
        """A digest that changes whenever the task's batches or scores could."""
        return digest([self.kind, self.content(exclude={"head"})])

    def held_out(self, purpose: str, *, sequences: int, steps: int, seed: int) -> Batch:
        """A full batch from a stream that training never sees, one for each `purpose`."""
        sequences, steps = count("sequences", sequences), count("steps", steps)
        if self.longest_trial > steps:
            raise InputError(
                f"a trial takes up to {self.longest_trial} steps, but a sequence has {steps}; "
                "shorten the trial or raise the sequence length"
            )
        return self.sample_to_score(stream(purpose, seed, self.identity()), sequences, steps)

    def sample_to_score(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        """A full batch, with whatever scores and analyses need that training can do without."""
        return self.sample(rng, batch_size, steps).full()

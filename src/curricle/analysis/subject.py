"""What an analysis is given: a trained network, its task, and how it came to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.arrays import count
from curricle.base.errors import InputError, suggest
from curricle.base.seeding import stream
from curricle.networks import Network, Simulation
from curricle.tasks import Batch, Task, as_task

Row = dict[str, Any]
_SEQUENCES = 64


@dataclass(frozen=True, eq=False)
class Lesson:
    """One step of a curriculum. An intervention has the task of the stage before it.

    Attributes:
        networks: By update: at the start, at each snapshot, and at the end.
        threshold: The loss that the criterion asked for, or 0 if it asked for none.
    """

    name: str
    task: Task
    start: Network
    final: Network
    networks: Mapping[int, Network] = field(default_factory=dict)
    converged: bool = True
    threshold: float = 0.0
    steps: int = 200


@dataclass(frozen=True, eq=False)
class Subject:
    """The network that the last of `history` left.

    Every subject with the same task runs the same sequences, which neither trained nor stopped it.
    """

    history: Sequence[Lesson]
    seed: int = 0

    @classmethod
    def of(cls, network: Network, task: Task, *, steps: int = 200) -> Subject:
        """Any network on a task, with no history."""
        task = as_task(task)
        return cls([Lesson(task.kind, task, network, network, steps=steps)])

    @property
    def lesson(self) -> Lesson:
        return self.history[-1]

    @property
    def network(self) -> Network:
        return self.lesson.final

    @property
    def task(self) -> Task:
        return self.lesson.task

    def before(self, stage: int = -1) -> Network:
        """The network as a stage began: by default this one, and with 0, at initialisation.

        Input columns and heads that came later have the values that they were first given.
        """
        if stage not in range(-len(self.history), len(self.history)):
            raise InputError(f"there is no stage {stage!r} up to here; stages count from 0")
        starts = [lesson.start for lesson in self.history[stage:]]
        w_in, heads = self.network.w_in.copy(), dict(self.network.heads)
        for start in reversed(starts):
            w_in[:, : len(start.channels)] = start.w_in
            heads |= start.heads
        first = starts[0]
        return replace(self.network, w_rec=first.w_rec, w_in=w_in, bias=first.bias, heads=heads)

    @cached_property
    def batch(self) -> Batch:
        return self.task.held_out("analysis", sequences=_SEQUENCES, steps=self.lesson.steps, seed=0)

    def simulate(self, network: Network) -> Simulation:
        """Another network on the same sequences."""
        return network.simulate(self.task, sequences=_SEQUENCES, steps=self.lesson.steps)

    @cached_property
    def run(self) -> Simulation:
        return self.simulate(self.network)

    @cached_property
    def settled(self) -> NDArray[np.bool_]:
        return self.run.settled

    @cached_property
    def rates(self) -> NDArray[Any]:
        """What the readout sees at the settled steps, as (samples, units)."""
        return self.run.rates[self.settled].astype(np.float64)

    @cached_property
    def states(self) -> NDArray[Any]:
        """The whole state at those steps, which `network.step()` takes."""
        return self.run.states[self.settled]

    @cached_property
    def targets(self) -> NDArray[Any]:
        return self.run.targets[self.settled]

    def label(self, name: str) -> NDArray[Any]:
        """One of the task's labels, such as "time", for each of `states`."""
        if name not in self.run.labels:
            raise InputError(f"the task has no label {name!r}; {suggest(name, self.run.labels)}")
        return self.run.labels[name][self.settled]

    def some(self, samples: int) -> NDArray[np.intp]:
        """The places in `states` of a fixed random choice of them."""
        return stream("states").permutation(len(self.states))[: count("starts", samples)]

    @property
    def readout(self) -> NDArray[Any]:
        """The readout's rows in the coordinates of `states`."""
        w_out = self.network.w_out
        return np.pad(w_out, ((0, 0), (0, self.states.shape[1] - w_out.shape[1])))

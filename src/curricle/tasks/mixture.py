"""Several tasks in one batch, told apart by rule inputs."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import InstanceOf, PlainSerializer, field_validator, model_validator

from curricle.base.errors import InputError
from curricle.base.seeding import digest
from curricle.base.settings import NonNegative, Settings
from curricle.tasks.custom import from_function
from curricle.tasks.task import Batch, Task
from curricle.tasks.trials import Period

# What a label reads where a member does not give it. Any other reads NaN.
_ABSENT = {"trial": 0, "period": Period.PADDING.value}


def _is_function(task: Any) -> bool:
    return callable(task) and not isinstance(task, type)


class Member(Settings):
    """A task in a mixture. With a weight of 0 it keeps its inputs and outputs but is not drawn."""

    name: str
    task: Annotated[InstanceOf[Task], PlainSerializer(lambda task: task.table())]
    weight: NonNegative = 1.0

    @property
    def readout(self) -> str:
        return self.task.head or self.task.readout_kind


class _Layout(NamedTuple):
    """The mixture's inputs and outputs, and where each member's lie among them."""

    channels: tuple[str, ...]
    widths: dict[str, int]
    columns: list[list[int]]
    outputs: list[slice]


class Mixture(Task):
    """Draw each sequence from one of several tasks, with a rule input that says which.

    `tasks` maps names to tasks, or to pairs of a task and its weight. Inputs of one name are one
    channel, and `rule_<name>` is 1 throughout a member's sequences. Members that share a readout
    share outputs; the others get outputs of their own, which are masked for the rest.
    """

    kind = "mixture"
    tasks: tuple[Member, ...]
    rules: bool = True

    @field_validator("tasks", mode="before")
    @classmethod
    def _list_members(cls, tasks: Any) -> Any:
        if not isinstance(tasks, Mapping):
            if isinstance(tasks, list | tuple) and any(isinstance(it, Task) for it in tasks):
                raise InputError('name each task, as in {"Pro": MemoryPro(), "Anti": MemoryAnti()}')
            return tasks
        pairs = {name: it if isinstance(it, tuple) else (it, 1) for name, it in tasks.items()}
        return [
            {"name": name, "task": from_function(task) if _is_function(task) else task, "weight": w}
            for name, (task, w) in pairs.items()
        ]

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if not any(member.weight for member in self.tasks):
            raise InputError("give the mixture at least one task with a weight above 0")
        if len(set(self.names)) < len(self.names):
            raise InputError("a task is named twice; name it once, and raise its weight")
        for member in self.tasks:
            task, first = member.task, self.tasks[0]
            if isinstance(task, Mixture):
                raise InputError(f"{member.name} is a mixture itself; list its tasks here instead")
            if task.objective != first.task.objective:
                raise InputError(
                    f"{first.name} has the loss {first.task.objective} and {member.name} "
                    f"{task.objective}; give all members the same one"
                )
            if task.output_width != self._layout.widths[member.readout]:
                raise InputError(f"the head {member.readout!r} has two widths; rename one of them")
        if self.head is None and len(self._layout.widths) == 1:
            object.__setattr__(self, "head", self.tasks[0].task.head)
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The members, in the order in which the label `task` numbers them."""
        return tuple(member.name for member in self.tasks)

    @cached_property
    def _layout(self) -> _Layout:
        inputs = list(dict.fromkeys(*it.task.channels for it in self.tasks))
        rules = [f"rule_{name}" for name in self.names] if self.rules else []
        if taken := set(inputs) & set(rules):
            raise InputError(f"the input {min(taken)} has the name of a rule; rename it")
        widths = dict(sorted({it.readout: it.task.output_width for it in self.tasks}.items()))
        ends = dict(zip(widths, np.cumsum(list(widths.values())).tolist(), strict=True))
        return _Layout(
            (*inputs, *rules),
            widths,
            [[inputs.index(name) for name in it.task.channels] for it in self.tasks],
            [slice(ends[it.readout] - widths[it.readout], ends[it.readout]) for it in self.tasks],
        )

    @property
    def channels(self) -> tuple[str, ...]:
        return self._layout.channels

    @property
    def output_width(self) -> int:
        return sum(self._layout.widths.values())

    @property
    def readout_kind(self) -> str:
        readouts = self._layout.widths
        return "+".join(readouts) if len(readouts) > 1 else self.tasks[0].task.readout_kind

    @property
    def longest_trial(self) -> int:
        return max(member.task.longest_trial for member in self.tasks if member.weight)

    @property
    def objective(self) -> str:
        return self.tasks[0].task.objective

    @property
    def default_criterion(self) -> dict[str, Any]:
        """For the worst member: the strictest loss if all go by their loss, else an accuracy."""
        each = [member.task.default_criterion for member in self.tasks if member.weight]
        if all("below" in criterion for criterion in each):
            goal = {"below": min(criterion["below"] for criterion in each)}
        else:
            goal = {"accuracy": min(it["accuracy"] for it in each if "accuracy" in it)}
        return {**goal, "epochs": max(criterion["epochs"] for criterion in each), "worst": True}

    def _digest(self, of_members: list[str]) -> str:
        rules = self.names if self.rules else None
        return digest([self.kind, of_members, [member.weight for member in self.tasks], rules])

    def identity(self) -> str:
        return self._digest([member.task.identity() for member in self.tasks])

    def fingerprint(self) -> str:
        return self._digest([it.task.fingerprint() + it.readout for it in self.tasks])

    def _share_out(self, sequences: int, offset: float) -> NDArray[Any]:
        """Counts within one of their expected values; unbiased if `offset` is uniform on [0, 1)."""
        weights = np.cumsum([0, *(member.weight for member in self.tasks)])
        edges = np.minimum((weights / weights[-1] * sequences + offset).astype(int), sequences)
        return edges[1:] - edges[:-1]

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        counts = enumerate(self._share_out(batch_size, rng.random()).tolist())
        return self._join({k: self.tasks[k].task.sample(rng, n, steps) for k, n in counts if n})

    def sample_to_score(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        """Every member that has a weight appears, and brings its labels."""
        drawn = np.array([member.weight > 0 for member in self.tasks])
        if batch_size < drawn.sum():
            raise InputError(
                f"{batch_size} sequences cannot test {drawn.sum()} tasks; ask for at least as many"
            )
        counts = enumerate((drawn + self._share_out(batch_size - drawn.sum(), 0.5)).tolist())
        parts = {k: self.tasks[k].task.sample_to_score(rng, n, steps) for k, n in counts if n}
        batch = self._join(parts)
        labels: dict[str, NDArray[Any]] = {}
        for k, part in parts.items():
            for name, label in part.labels.items():
                if name not in labels:
                    labels[name] = np.full(batch.inputs.shape[:2], _ABSENT.get(name, np.nan))
                if label.dtype.kind not in "biuf":
                    labels[name] = labels[name].astype(object)
                labels[name][batch.labels["task"][:, 0] == k, : label.shape[1]] = label
        labels |= batch.labels
        return Batch(batch.inputs, batch.targets, batch.mask, batch.scored, labels).full()

    def _join(self, parts: Mapping[int, Batch]) -> Batch:
        member = np.repeat(list(parts), [len(part.inputs) for part in parts.values()])
        shape = (len(member), max(part.inputs.shape[1] for part in parts.values()))
        inputs = np.zeros((len(self.channels), *shape), np.float32)  # time last: long inner loops
        targets, mask = np.zeros((2, self.output_width, *shape), np.float32).transpose(0, 2, 3, 1)
        scored, start = np.zeros(shape, bool), 0
        for k, part in parts.items():
            rows, steps = slice(start, start + len(part.inputs)), slice(part.inputs.shape[1])
            inputs[self._layout.columns[k], rows, steps] = part.inputs.transpose(2, 0, 1)
            if self.rules:
                inputs[k - len(self.tasks), rows] = 1
            targets[rows, steps, self._layout.outputs[k]] = part.targets
            mask[rows, steps, self._layout.outputs[k]] = part.mask
            scored[rows, steps], start = part.scored, rows.stop
        return Batch(inputs.transpose(1, 2, 0), targets, mask, scored, {"task": member[:, None]})

    def correct(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        right, member = np.zeros(outputs.shape[:2], bool), batch.labels["task"][:, 0]
        for k in np.unique(member):
            rows, own = member == k, self._layout.outputs[k]
            part = Batch(
                batch.inputs[rows][..., self._layout.columns[k]],
                batch.targets[rows, :, own],
                np.asarray(batch.mask)[rows, :, own],
                np.asarray(batch.scored)[rows],
                {name: label[rows] for name, label in batch.labels.items()},
            )
            right[rows] = self.tasks[k].task.correct(outputs[rows, :, own], part)
        return right

"""A network: a cell, its weights, and what can be asked of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import jax
lazy from jax.tree_util import Partial

from curricle.base.arrays import count, finite, with_units
from curricle.base.errors import InputError, suggest
from curricle.base.files import typed_path
from curricle.base.seeding import digest
from curricle.networks.cell import Cell, Weights
from curricle.networks.channels import assign_columns
from curricle.tasks import Batch, Scores, Task, as_task, score
lazy from curricle.networks.equations import advance, rates
lazy from curricle.networks.exporting import save
lazy from curricle.networks.importing import read_network
lazy from curricle.networks.rollout import Rollout, everything_of, outputs_of


class Head(NamedTuple):
    """A readout. `serves` is the kind and width of task it was made for; None if imported."""

    w_out: NDArray[Any]
    b_out: NDArray[Any]
    serves: str | None = None


@dataclass(frozen=True, eq=False)
class Simulation:
    """A network's run on a batch. Arrays are (sequences, steps, ...); labels (sequences, steps).

    `rates` are what the readout sees: the `states` themselves, except in a current-based cell or
    an LSTM. `outputs` is None if the network has no head for the task.
    """

    inputs: NDArray[Any]
    targets: NDArray[Any]
    mask: NDArray[Any]
    outputs: NDArray[Any] | None
    states: NDArray[Any]
    rates: NDArray[Any]
    labels: Mapping[str, NDArray[Any]]

    @property
    def settled(self) -> NDArray[np.bool_]:
        """The steps to analyse: no padding, and no first trial where others follow it."""
        masked = np.asarray(~self.mask.any(axis=-1))
        padding = np.logical_and.accumulate(masked[:, ::-1], axis=1)[:, ::-1]
        trial = self.labels.get("trial", np.zeros(padding.shape))
        return ~padding & ((trial > 0) | (trial.max(axis=1, keepdims=True) == 0))


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A cell with its weights (see `Weights`), and a readout for each task that it has met.

    Attributes:
        head: The name of the readout in use, which `w_out` and `b_out` belong to. They have no
            rows in a network without heads.
        channels: The name of each input column.
        lesioned: Units that were cut out, and stay out in later training.
    """

    cell: Cell
    w_rec: NDArray[Any]
    w_in: NDArray[Any]
    bias: NDArray[Any]
    heads: Mapping[str, Head]
    head: str
    channels: tuple[str, ...]
    lesioned: tuple[int, ...] = ()

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        cell: str | Callable[..., Any] | None = None,
        leak: float | None = None,
        activation: str | None = None,
        orientation: str | None = None,
        **options: Any,
    ) -> Network:
        """Read a .npz, .safetensors or PyTorch file. One that `save` wrote needs no options.

        Args:
            cell: "leaky", "current", "gru", "lstm", or a function of your own.
            leak: dt / tau, for a leaky or current-based cell. A plain nn.RNN has 1.
            activation: "tanh", "relu" or "softplus", for the same two.
            orientation: "to_from" if the cell computes W @ h, and "from_to" if h @ W.
            options: `w_rec`, `w_in`, `bias`, `w_out` and `b_out` name the keys of those weights,
                and `ignore` has patterns for keys to leave out. `channels` names the inputs, and
                `noise` sets the recurrent noise.

        Raises:
            InputError: With the options to give, if the file leaves something unsaid.
        """
        given = {"cell": cell, "leak": leak, "activation": activation, "orientation": orientation}
        return read_network(typed_path(path), given | options, Path())

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the weights and the cell's settings as .npz, .safetensors, or .pt for PyTorch."""
        save(self, typed_path(path), overwrite)

    def fingerprint(self) -> str:
        """A digest of all but the cell."""
        weights, heads = (self.w_rec, self.w_in, self.bias), list(self.heads.items())
        return digest([weights, heads, self.head, self.channels, self.lesioned])

    def __repr__(self) -> str:
        return f"<Network {self.fingerprint()[:6]}: {self.units} {self.cell.kind} units>"

    @property
    def units(self) -> int:
        return self.w_rec.shape[1]

    @property
    def _readout(self) -> Head:
        return self.heads[self.head] if self.heads else Head(self.w_rec[:0], self.bias[:0])

    @property
    def w_out(self) -> NDArray[Any]:
        return self._readout.w_out

    @property
    def b_out(self) -> NDArray[Any]:
        return self._readout.b_out

    def weights(self, columns: Sequence[int] | slice = slice(None)) -> Weights:
        """The weights with the head in use, and with some or all of the input columns."""
        return Weights(self.w_rec, self.w_in[:, columns], self.bias, self.w_out, self.b_out)

    def with_weights(self, **arrays: ArrayLike) -> Network:
        """A copy with some of `w_rec`, `w_in`, `bias`, `w_out` and `b_out` replaced."""
        weights = self.weights()._asdict()
        for name, array in arrays.items():
            if name not in weights:
                raise InputError(f"a network has no {name!r}; {suggest(name, weights)}")
            if np.shape(array) != weights[name].shape:
                raise InputError(f"{name} has shape {np.shape(array)}, not {weights[name].shape}")
            weights[name] = np.asarray(array, weights[name].dtype)
        head = Head(weights.pop("w_out"), weights.pop("b_out"), self._readout.serves)
        heads = {name: head if name == self.head else kept for name, kept in self.heads.items()}
        return replace(self, **weights, heads=heads)

    def with_head(self, name: str) -> Network:
        """The same network, read out through another of its heads."""
        if name not in self.heads:
            raise InputError(f"the network has no head {name!r}; {suggest(name, self.heads)}")
        return replace(self, head=name)

    def head_for(self, task: Task) -> str | None:
        """The name of the head that answers a task, if there is one."""
        if task.head in self.heads:
            return task.head
        for name in (self.head, task.readout_kind, *self.heads):
            if head := self.heads.get(name):
                imported = head.serves is None and len(head.w_out) == task.output_width
                if imported or head.serves == task.readout_kind:
                    return name
        return None

    @property
    def update(self) -> Callable[[Any, Any], Any]:
        """The JAX function (state, inputs) -> next state, without noise."""
        return Partial(_bound(self.cell), self.weights())

    def step(self, inputs: ArrayLike | None = None) -> Callable[[Any], Any]:
        """The JAX function state -> next state under constant inputs; by default, none."""
        held = np.zeros(len(self.channels)) if inputs is None else np.asarray(inputs, float)
        if held.shape != (len(self.channels),):
            raise InputError(f"inputs has shape {held.shape}; give {len(self.channels)} values")
        return Partial(_bound(self.cell), self.weights(), inputs=held)

    def read_out(self, states: ArrayLike) -> NDArray[np.float64]:
        """The outputs of the head in use at `states` (..., state size), in float64."""
        checked: Any = with_units("states", states, self.cell.state_size(self.units)).astype(float)
        with jax.enable_x64(True):
            return np.asarray(rates(self.cell, checked)) @ self.w_out.T + self.b_out

    def simulate(
        self, task: Task, *, sequences: int = 64, steps: int = 200, seed: int = 0
    ) -> Simulation:
        """Run sequences of a task that were used neither to train nor to stop training."""
        task, batch = _unseen(task, sequences, steps, seed)
        head = self.head_for(task)
        weights = (self if head is None else self.with_head(head))._weights_for(task)
        run = everything_of(self.cell, weights, batch.inputs, np.uint32(seed))
        outputs, rates, states = map(np.asarray, run)
        given = (batch.inputs, batch.targets, np.asarray(batch.mask))
        return Simulation(*given, None if head is None else outputs, states, rates, batch.labels)

    def respond(self, inputs: ArrayLike, *, seed: int = 0) -> Rollout:
        """The `outputs`, `rates` and `states` for your own inputs (sequences, steps, channels)."""
        given = finite("inputs", inputs, "sequences", "steps", "channels").astype(np.float32)
        if given.shape[-1] != len(self.channels):
            raise InputError(f"inputs has {given.shape[-1]} channels; give {len(self.channels)}")
        weights = Weights(*(np.asarray(array, np.float32) for array in self.weights()))
        run = everything_of(self.cell, weights, given, np.uint32(seed))
        return Rollout._make(map(np.asarray, run))

    def evaluate(
        self, task: Task, *, sequences: int = 64, steps: int = 200, seed: int = 0
    ) -> Scores:
        """The loss and accuracy on the sequences that `simulate` runs."""
        return self.score(*_unseen(task, sequences, steps, seed), seed=seed)

    def score(self, task: Task, batch: Batch, *, seed: int = 0) -> Scores:
        """The loss and accuracy on a full batch of a task; `seed` draws the recurrent noise."""
        if (head := self.head_for(task)) is None:
            raise InputError(
                f"the network has no head for {task.readout_kind}, only {list(self.heads)}; "
                "train it on that kind of task first"
            )
        weights = self.with_head(head)._weights_for(task)
        outputs = outputs_of(self.cell, weights, batch.inputs, np.uint32(seed))
        return score(task, batch, np.asarray(outputs))

    def _weights_for(self, task: Task) -> Weights:
        channels, columns = assign_columns(self.channels, task.channels)
        if missing := channels[len(self.channels) :]:
            raise InputError(f"the task needs inputs {missing}; the network has {self.channels}")
        return Weights(*(np.asarray(array, np.float32) for array in self.weights(columns)))


def _unseen(given: Task, sequences: int, steps: int, seed: int) -> tuple[Task, Batch]:
    task, seed = as_task(given), count("seed", seed, least=0)
    return task, task.held_out("analysis", sequences=sequences, steps=steps, seed=seed)


@cache
def _bound(cell: Cell) -> Callable[..., Any]:
    """One function object for each cell, so that JAX compiles an analysis once for all networks."""
    return partial(advance, cell)

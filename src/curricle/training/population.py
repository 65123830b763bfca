"""Many seeds of one stage as one computation, which is the shape that fills a GPU."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import jax
import numpy as np
from numpy.typing import NDArray

from curricle.training.batches import Block
from curricle.training.stopping import Record
from curricle.training.trainer import Trainer
from curricle.training.update import Program, run_updates


@partial(jax.jit, static_argnums=0)
def run_together(program: Program, *stacked: Any) -> Any:
    """`run_updates` along a first axis of networks, with no product in reduced precision."""
    with jax.default_matmul_precision("highest"):
        return jax.vmap(partial(run_updates, program))(*stacked)


@partial(jax.jit, static_argnums=0)
def outputs_together(program: Program, *stacked: Any) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return jax.vmap(program.rollout)(*stacked).outputs


class Population:
    """Moves trainers of one stage on together. Each may stand at an update of its own.

    Args:
        largest: The size that it began with. Below that, the first axis is padded to a power of
            two, so that members can leave with few compilations.
    """

    def __init__(self, trainers: Sequence[Trainer], largest: int) -> None:
        self._trainers = trainers
        self._size = min(largest, 1 << (len(trainers) - 1).bit_length())
        self._program = trainers[0].program
        self._bounds = self._stack([trainer.bounds for trainer in trainers])
        self._state = self._stack([trainer.state for trainer in trainers])
        self._weights = self._stack([trainer.weights for trainer in trainers])
        self._tests = self._stack(
            [(trainer.test.inputs, np.uint32(trainer.seed)) for trainer in trainers]
        )
        self._outputs: NDArray[Any] | None = None
        self._helper = ThreadPoolExecutor(1)
        self._coming: Future[tuple[Block, Any, list[int]]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        self._helper.shutdown()

    def advance(self) -> None:
        """Train each member on one block of batches, which ends at its next record or sooner."""
        coming = self._coming or self._helper.submit(
            self._prepare, [trainer.update for trainer in self._trainers]
        )
        block, counts, reached = coming.result()
        self._coming = self._helper.submit(self._prepare, reached)  # while the device works
        moved = run_together(self._program, self._state, self._bounds, block, counts)
        (self._state, self._weights), self._outputs = moved, None
        leaves, structure = jax.tree.flatten(jax.device_get(moved))
        for index, trainer in enumerate(self._trainers):
            own = [leaf[index] for leaf in leaves]
            trainer.state, trainer.weights = jax.tree.unflatten(structure, own)
            trainer.update = reached[index]

    def measure(self, index: int) -> Record:
        """A member's scores on its test set. All the members' outputs are computed at once."""
        if self._outputs is None:
            self._outputs = np.asarray(outputs_together(self._program, self._weights, *self._tests))
        trainer = self._trainers[index]
        return trainer.judge(self._outputs[index, :, : trainer.test.inputs.shape[1]])

    def _prepare(self, updates: list[int]) -> tuple[Block, Any, list[int]]:
        """The stacked blocks that start at these updates, their counts, and where they end."""
        drawn = [
            next(trainer.feed.blocks(update, trainer.stage.next_record(update)))
            for trainer, update in zip(self._trainers, updates, strict=True)
        ]
        reached = [update + count for update, (_, count) in zip(updates, drawn, strict=True)]
        block, counts = self._stack([(block, np.int32(count)) for block, count in drawn])
        return block, counts, reached

    def _stack(self, members: list[Any]) -> Any:
        """Arrays of unequal length are padded with zeros, which no loss or score counts."""

        def stack(*arrays: Any) -> jax.Array:
            shape = np.max([array.shape for array in arrays], axis=0).astype(int)
            stacked = np.zeros((self._size, *shape), arrays[0].dtype)
            for index, array in enumerate(arrays):
                stacked[index, ...][tuple(slice(length) for length in array.shape)] = array
            return jax.device_put(stacked)

        return jax.tree.map(stack, *members)

"""Training batches, stacked into blocks so that JAX is entered once for many updates."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.training.stage import Stage

_LONGEST_BLOCK = 16
_BLOCK_FLOATS = 4_000_000


class Block(NamedTuple):
    """Batches along the first axis of each array."""

    inputs: Any
    targets: Any
    mask: Any
    noise_seed: Any


class Feed:
    """The batch of an update depends on the seed, the task, its position and the update alone.

    Batches of varying length are padded to `usual_steps` or, if longer, to the sequence length,
    so that the update is compiled at most twice.
    """

    def __init__(self, stage: Stage, seed: int, position: int, usual_steps: int) -> None:
        self._task, self._training, self._usual_steps = stage.task, stage.training, usual_steps
        self._purpose = ("train", seed, stage.task.identity(), position)

    def blocks(self, start: int, stop: int) -> Iterator[tuple[Block, int]]:
        """Blocks for the updates from `start` up to `stop`, and how many batches each holds."""
        size, longest = self._training.batch_size, self._training.sequence_length
        block, count = self._empty(self._usual_steps), 0
        for update in range(start, stop):
            rng = stream(*self._purpose, update)
            batch = self._task.sample(rng, size, longest)
            if (steps := batch.inputs.shape[1]) > longest:
                raise InputError(f"a batch has {steps} steps; raise sequence_length from {longest}")
            padded = self._usual_steps if steps <= self._usual_steps else longest
            if count == len(block.inputs) or padded != block.inputs.shape[2]:
                if count:
                    yield block, count
                block, count = self._empty(padded), 0
            block.inputs[count, :, :steps] = batch.inputs
            block.targets[count, :, :steps] = batch.targets
            block.mask[count, :, :steps] = batch.mask
            block.noise_seed[count] = rng.bit_generator.random_raw() >> 32
            count += 1
        yield block, count

    def _empty(self, steps: int) -> Block:
        widths = (len(self._task.channels), self._task.output_width, self._task.output_width)
        floats = self._training.batch_size * steps * sum(widths)
        shape = (min(_LONGEST_BLOCK, 1 + _BLOCK_FLOATS // floats), self._training.batch_size, steps)
        inputs, targets, mask = (np.zeros((*shape, width), np.float32) for width in widths)
        return Block(inputs, targets, mask, np.zeros(shape[0], np.uint32))

"""One network in one stage: train it to a given update, and measure it."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from curricle.networks import Network, Weights
from curricle.networks.channels import assign_columns
from curricle.networks.constraints import connections, factorise, unit_signs
from curricle.networks.initial import equip
from curricle.networks.rollout import outputs_of
from curricle.networks.settings import NetworkSettings
from curricle.tasks import score
from curricle.training.batches import Feed
from curricle.training.freezing import trainable
from curricle.training.stage import Stage
from curricle.training.stopping import Record
from curricle.training.update import Bounds, Program, State, run_updates


class Trainer:
    """Only the task's own input columns and head enter the loop; the others cannot change.

    Args:
        before: The network that the previous stage left.
        position: The number of stages trained before this one.
    """

    def __init__(
        self, stage: Stage, settings: NetworkSettings, before: Network, *, seed: int, position: int
    ) -> None:
        task, training = stage.task, stage.training
        self.start = equip(
            before, task, settings, seed, head=training.head, fresh_head=training.fresh_head
        )
        self.update = 0
        self.stage, self.seed, self.test = stage, seed, stage.test_set(seed)
        self.feed = Feed(stage, seed, position, usual_steps=self.test.inputs.shape[1])
        _, self._columns = assign_columns(self.start.channels, task.channels)
        self.weights = self.start.weights(self._columns)

        shapes = Weights(*(array.shape for array in self.start.weights()))
        chosen = trainable(training, shapes, self.start.channels)
        free = Weights(
            *map(np.logical_and, chosen, connections(settings, seed, before.lesioned), strict=True)
        )
        free = free._replace(w_in=free.w_in[:, self._columns])
        self.bounds = jax.device_put(Bounds(self.weights, free, unit_signs(settings)))

        options = {field.name for field in fields(Program)}
        chosen_options = {name: value for name, value in training if name in options}
        self.program = Program(settings.equation, task.objective, **chosen_options)
        raw = self.weights
        if settings.rank is not None:
            raw = raw._replace(w_rec=factorise(raw.w_rec, settings.rank))
        memory = jax.eval_shape(self.program.optimiser().init, raw)  # it starts at zero
        self.state = State(raw, jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), memory))

    def train_until(self, update: int) -> None:
        for block, count in self.feed.blocks(self.update, update):
            self.state, self.weights = run_updates(
                self.program, self.state, self.bounds, block, count
            )
        jax.block_until_ready(self.weights)
        self.update = update

    def measure(self) -> Record:
        outputs = outputs_of(
            self.program.cell, self.weights, self.test.inputs, np.uint32(self.seed)
        )
        return self.judge(np.asarray(outputs))

    def judge(self, outputs: NDArray[Any]) -> Record:
        """The scores of outputs on the test set. They are NaN if any weight is not finite."""
        if not all(np.isfinite(np.asarray(array)).all() for array in self.weights):
            outputs = np.full_like(outputs, np.nan)
        return Record(self.update, *score(self.stage.task, self.test, outputs))

    def network(self) -> Network:
        w_in = self.start.w_in.copy()
        w_in[:, self._columns] = self.weights.w_in
        return self.start.with_weights(**self.weights._replace(w_in=w_in)._asdict())

    def save(self) -> list[NDArray[Any]]:
        """The raw weights and the optimiser's memory."""
        return [np.asarray(leaf) for leaf in jax.tree.leaves(self.state)]

    def restore(self, update: int, network: Network, saved: Sequence[NDArray[Any]]) -> None:
        """Go on from what `network` and `save` gave after `update` updates."""
        self.update, self.weights = update, network.weights(self._columns)
        self.state = jax.tree.unflatten(jax.tree.structure(self.state), saved)

"""A worker's job: bring one seed's node from its parent to the store."""

import platform
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

from curricle.networks import Network
from curricle.networks.initial import initial_network
from curricle.runner import stagefile
from curricle.runner.stagefile import StoredStage
from curricle.runner.store import Store
from curricle.runner.tree import Node, describe
from curricle.training import Stage
from curricle.training.stopping import Record, Referee, replay

CHECKPOINT_SECONDS = 15.0
_STRIDE_SECONDS = 3.0


@cache
def _provenance() -> dict[str, Any]:
    import jax

    libraries = ("curricle", "jax", "numba", "numpy", "optax")
    return {
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in libraries},
        "device": f"{jax.devices()[0].device_kind} ({platform.machine()})",
    }


def complete(store: Store, seed: int, node: Node, tell: Callable[[Record], None]) -> None:
    """Train or edit the node's network, unless that is stored. `tell` hears each measurement."""
    if store.path(seed, node.address).exists():  # another run into this folder was quicker
        return
    if node.parent is None:
        before, parent = initial_network(node.network, seed), None
    else:
        stored = stagefile.load(store.path(seed, node.parent))
        before, parent = replace(stored.final, cell=node.network.equation), stored.summary["digest"]
    settings = {"network": node.network.resolved(), **describe(node.step)}
    summary = {"seed": seed, "parent": parent, "settings": settings, **_provenance()}

    if isinstance(action := node.step.action, Stage):
        finished = _Session(store, seed, node, action, before, summary).train(tell)
    else:
        summary |= {"outcome": "converged", "updates": 0, "epochs": 0, "updates_to_criterion": 0}
        finished = StoredStage(summary, before, action.apply(before, node.network, seed))
    store.finish(seed, node.address, finished)


class _Session:
    """A stage in training. It starts from the furthest stored work that its stop rule accepts."""

    def __init__(
        self,
        store: Store,
        seed: int,
        node: Node,
        stage: Stage,
        before: Network,
        summary: dict[str, Any],
    ) -> None:
        from curricle.training.trainer import Trainer  # the parent process never loads JAX

        self._save = lambda: store.checkpoint(seed, node.address, self.stored())
        self._stage, self._summary = stage, summary | {"recording": stage.recording()}
        self._began = time.monotonic()
        self._snapshots: dict[int, Network] = {}
        self.referee = Referee(stage)
        self.trainer = Trainer(stage, node.network, before, seed=seed, position=node.position)
        any(map(self._resume, store.relatives(seed, node.address, summary["parent"])))

    def _resume(self, stored: StoredStage) -> bool:
        if stored.summary["recording"] != self._summary["recording"]:
            return False
        if (referee := replay(self._stage, stored.curve)) is None:
            return False
        last, reached = referee.curve[-1].update, stored.summary["updates"]
        if reached > (last if referee.outcome else self._stage.next_record(last)):
            return False
        self.trainer.restore(reached, stored.final, stored.state)
        self.referee, self._snapshots = referee, dict(stored.snapshots)
        self._began -= stored.summary["seconds"]
        return True

    def train(self, tell: Callable[[Record], None]) -> StoredStage:
        saved, stride = time.monotonic(), 1
        while self.referee.outcome is None:
            curve, began, start = self.referee.curve, time.monotonic(), self.trainer.update
            due = self._stage.next_record(curve[-1].update) if curve else 0
            if start < due:
                self.trainer.train_until(min(due, start + stride))
                # A large network may take minutes between records, and must be saved sooner.
                pace = (time.monotonic() - began) / (self.trainer.update - start)
                stride = max(1, int(_STRIDE_SECONDS / pace))
            if self.trainer.update == due:
                tell(self._record())
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                self._save()
                saved = time.monotonic()
        return self.stored()

    def _record(self) -> Record:
        record, training = self.trainer.measure(), self._stage.training
        self.referee.add(record)
        every = training.snapshot_every
        if every and record.update % (every * training.batches_per_epoch) == 0:
            self._snapshots[record.update] = self.trainer.network()
        return record

    def stored(self) -> StoredStage:
        trainer, referee = self.trainer, self.referee
        summary = self._summary | {
            "outcome": referee.outcome,
            "updates": trainer.update,
            "epochs": -(-trainer.update // self._stage.training.batches_per_epoch),
            "updates_to_criterion": referee.updates_to_criterion,
            "test_loss": referee.curve[-1].loss,
            "test_accuracy": referee.curve[-1].accuracy,
            "seconds": time.monotonic() - self._began,
        }
        networks = (trainer.start, trainer.network())
        return StoredStage(summary, *networks, referee.curve, trainer.save(), self._snapshots)

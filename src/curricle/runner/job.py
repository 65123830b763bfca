"""A worker's job: bring a node from its parent to the store, for one seed or for many at once."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any

lazy import jax

from curricle.networks.initial import initial_network
from curricle.runner import stagefile
from curricle.runner.stagefile import StoredStage
from curricle.runner.store import Store
from curricle.runner.tree import Node, describe
from curricle.training import Stage
from curricle.training.stopping import Record
lazy from curricle.kernels.cache import keep_xla_code
lazy from curricle.runner.session import Session
lazy from curricle.training.population import Population

# Hears the latest measurement of each seed in training.
Tell = Callable[[dict[int, Record]], None]


@cache
def _provenance() -> dict[str, Any]:
    libraries = ("curricle", "jax", "numba", "numpy", "optax")
    return {
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in libraries},
        "device": f"{jax.devices()[0].device_kind} ({platform.machine()})",
    }


def _begin(store: Store, seed: int, node: Node) -> Session | None:
    """A session, if the node is left to train. An intervention is made and stored at once."""
    if store.path(seed, node.address).exists():  # another run into this folder was quicker
        return None
    store.path(seed, node.address, "failed").unlink(missing_ok=True)
    if node.parent is None:
        before, parent = initial_network(node.network, seed), None
    else:
        stored = stagefile.load(store.path(seed, node.parent))
        before, parent = replace(stored.final, cell=node.network.equation), stored.summary["digest"]
    settings = {"network": node.network.resolved(), **describe(node.step)}
    summary = {"seed": seed, "parent": parent, "settings": settings, **_provenance()}

    if isinstance(action := node.step.action, Stage):
        return Session(store, node, action, before, summary)
    summary |= {"outcome": "converged", "updates": 0, "epochs": 0, "updates_to_criterion": 0}
    edited = action.apply(before, node.network, seed)
    store.finish(seed, node.address, StoredStage(summary, before, edited))
    return None


def complete(store: Store, seed: int, node: Node, tell: Tell) -> None:
    """Train or edit one seed's network, unless that is stored."""
    if session := _begin(store, seed, node):
        session.train_alone(lambda record: tell({seed: record}))


def complete_together(store: Store, seeds: Sequence[int], node: Node, tell: Tell) -> None:
    """As `complete`, in one population. Each seed is stored as soon as it leaves."""
    sessions = [session for seed in seeds if (session := _begin(store, seed, node))]
    while members := sessions:
        with Population([session.trainer for session in members], len(seeds)) as population:
            while True:
                sessions = [
                    session
                    for index, session in enumerate(members)
                    if session.review(partial(population.measure, index))
                ]
                if len(sessions) < len(members):
                    break
                tell({session.seed: session.referee.curve[-1] for session in sessions})
                population.advance()


def work(store: Store, seeds: Sequence[int], node: Node, tell: Tell) -> None:
    """What a worker is sent."""
    keep_xla_code()
    if len(seeds) == 1:
        complete(store, seeds[0], node, tell)
    else:
        complete_together(store, seeds, node, tell)

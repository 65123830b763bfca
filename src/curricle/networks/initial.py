"""Starting weights. Each matrix, input column and head is drawn from the seed and its own name."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.networks.channels import assign_columns
from curricle.networks.constraints import connections, factorise, unit_signs
from curricle.networks.network import Head, Network
from curricle.networks.settings import NetworkSettings
from curricle.tasks import Task

# A column's scale must not depend on how many others a curriculum adds; this is the paper's count.
_NOMINAL_INPUTS = 2


def _xavier(rng: np.random.Generator, shape: tuple[int, ...], fan: int) -> NDArray[Any]:
    return rng.uniform(-1, 1, shape) * np.sqrt(6 / fan)


def _square(kind: str, rng: np.random.Generator, units: int, rank: int | None) -> NDArray[Any]:
    if kind == "identity":
        return np.eye(units)
    if kind == "xavier":
        return _xavier(rng, (units, units), 2 * units)
    gaussian = rng.standard_normal((units, units)) / np.sqrt(units)
    if kind == "gaussian":
        return gaussian
    if kind == "orthogonal":
        q, r = np.linalg.qr(gaussian)
        return q * np.sign(np.diag(r))
    left, _, right = np.linalg.svd(gaussian)
    return left[:, :rank] @ right[:rank]


def _balance(weights: NDArray[Any], signs: NDArray[Any], radius: float) -> NDArray[Any]:
    """Inhibition cancels excitation in every row, which leaves no outlying eigenvalue."""
    sizes = np.abs(weights)
    excitation, inhibition = sizes[:, signs > 0].sum(axis=1), sizes[:, signs < 0].sum(axis=1)
    both = (excitation > 0) & (inhibition > 0)
    sizes[:, signs < 0] *= np.divide(excitation, inhibition, np.ones(len(both)), where=both)[
        :, None
    ]
    return sizes * signs * radius / (np.abs(np.linalg.eigvals(sizes * signs)).max() or 1.0)


def _recurrent(settings: NetworkSettings, seed: int) -> NDArray[Any]:
    (kind, gain), signs = settings.drawn_as, unit_signs(settings)
    rng, exist = stream("recurrent", seed), connections(settings, seed).w_rec
    if (weights := settings.init.weights) is None:
        gates = range(settings.equation.gates)
        weights = np.vstack([_square(kind, rng, settings.units, settings.init.rank) for _ in gates])
    weights = np.where(exist, weights, 0.0)
    if signs is None:
        return gain * weights
    return gain * np.abs(weights) * signs if kind == "given" else _balance(weights, signs, gain)


def _truncate(matrix: NDArray[Any], rank: int | None) -> NDArray[Any]:
    return matrix if rank is None else np.matmul(*factorise(matrix, rank))


def initial_network(settings: NetworkSettings, seed: int) -> Network:
    """The network before it has met a task. Only a given start has input columns and heads."""
    if settings.start:
        return conform(replace(settings.start, cell=settings.equation), settings, seed)
    cell, w_rec = settings.equation, _truncate(_recurrent(settings, seed), settings.rank)
    w_in = np.zeros((len(w_rec), 0), np.float32)
    bias = np.zeros(cell.bias_blocks * settings.units, np.float32)
    return Network(cell, w_rec.astype(np.float32), w_in, bias, heads={}, head="", channels=())


def _add_columns(
    network: Network, channels: tuple[str, ...], settings: NetworkSettings, seed: int
) -> Network:
    shape, fan = (len(network.w_in),), settings.units + _NOMINAL_INPUTS
    added = [
        _xavier(stream("input", seed, name), shape, fan)
        for name in channels[len(network.channels) :]
    ]
    w_in = np.column_stack([network.w_in, *added]).astype(np.float32)
    return replace(network, w_in=w_in, channels=channels)


def _new_head(settings: NetworkSettings, seed: int, name: str, width: int) -> Head:
    w_out = _xavier(stream("head", seed, name), (width, settings.units), settings.units + width)
    if (signs := unit_signs(settings)) is not None:
        w_out = np.abs(w_out) * signs
    return Head(w_out.astype(np.float32), np.zeros(width, np.float32))


def _within_masks(network: Network, settings: NetworkSettings, seed: int) -> Network:
    """Zero wherever a mask, a lesion or Dale's law allows no such weight."""
    exist, signs = connections(settings, seed, network.lesioned), unit_signs(settings)

    def outgoing(weights: NDArray[Any], allowed: NDArray[Any]) -> NDArray[Any]:
        return np.where(allowed if signs is None else allowed & (weights * signs >= 0), weights, 0)

    return replace(
        network,
        w_rec=outgoing(network.w_rec, exist.w_rec),
        w_in=np.where(exist.w_in, network.w_in, 0),
        bias=np.where(exist.bias, network.bias, 0),
        heads={
            name: head._replace(w_out=outgoing(head.w_out, exist.w_out))
            for name, head in network.heads.items()
        },
    )


def conform(network: Network, settings: NetworkSettings, seed: int) -> Network:
    """The nearest network that keeps to the settings' rank, masks and signs."""
    network = replace(network, w_rec=_truncate(network.w_rec, settings.rank))
    return _within_masks(network, settings, seed)


def equip(
    network: Network,
    task: Task,
    settings: NetworkSettings,
    seed: int,
    *,
    head: str | None = None,
    fresh_head: bool = False,
) -> Network:
    """The network with the input columns and the head that a task needs, and that head in use."""
    name, width = head or task.head or task.readout_kind, task.output_width
    heads = dict(network.heads)
    for imported, readout in network.heads.items():
        if readout.serves is None and len(readout.w_out) == width and name not in heads:
            heads[name] = heads.pop(imported)
    if fresh_head or name not in heads:
        heads[name] = _new_head(settings, seed, name, width)
    if (has := len(heads[name].w_out)) != width:
        raise InputError(f"head {name!r} has {has} outputs, not {width}; name another head")
    heads[name] = heads[name]._replace(serves=task.readout_kind)
    channels, _ = assign_columns(network.channels, task.channels)
    network = _add_columns(replace(network, heads=heads, head=name), channels, settings, seed)
    return _within_masks(network, settings, seed)


def rewind(network: Network, settings: NetworkSettings, seed: int) -> Network:
    """A network with the same columns and heads as this one, and every weight as it began."""
    initial = _add_columns(initial_network(settings, seed), network.channels, settings, seed)
    # An imported head took the name of the task that claimed it.
    claimed = {len(it.w_out): it for name, it in initial.heads.items() if name not in network.heads}
    heads = {}
    for name, head in network.heads.items():
        width = len(head.w_out)
        began = initial.heads.get(name) or claimed.pop(width, None)
        if began is None or len(began.w_out) != width:
            began = _new_head(settings, seed, name, width)
        heads[name] = began._replace(serves=head.serves)
    initial = replace(initial, heads=heads, head=network.head, lesioned=network.lesioned)
    return _within_masks(initial, settings, seed)

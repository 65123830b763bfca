"""Starting weights. Each matrix, input column and head is drawn from the seed and its own name."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.networks.channels import assign_columns
from curricle.networks.constraints import connections, unit_signs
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
    (kind, gain), signs = settings.start, unit_signs(settings)
    rng, exist = stream("recurrent", seed), connections(settings, seed).w_rec
    if (weights := settings.init.weights) is None:
        gates = range(settings.equation.gates)
        weights = np.vstack([_square(kind, rng, settings.units, settings.init.rank) for _ in gates])
    weights = np.where(exist, weights, 0.0)
    if signs is None:
        return gain * weights
    return gain * np.abs(weights) * signs if kind == "given" else _balance(weights, signs, gain)


def initial_network(settings: NetworkSettings, seed: int) -> Network:
    """The network before it has met a task: it has no input columns and no heads yet."""
    cell, w_rec = settings.equation, _recurrent(settings, seed)
    if settings.rank is not None:
        left, values, right = np.linalg.svd(w_rec, full_matrices=False)
        w_rec = (left * values)[:, : settings.rank] @ right[: settings.rank]
    w_in = np.zeros((len(w_rec), 0), np.float32)
    bias = np.zeros(cell.bias_blocks * settings.units, np.float32)
    return Network(cell, w_rec.astype(np.float32), w_in, bias, heads={}, head="", channels=())


def initial_column(settings: NetworkSettings, seed: int, channel: str) -> NDArray[Any]:
    rows = settings.equation.gates * settings.units
    return _xavier(stream("input", seed, channel), (rows,), settings.units + _NOMINAL_INPUTS)


def initial_readout(settings: NetworkSettings, seed: int, name: str, width: int) -> NDArray[Any]:
    w_out = _xavier(stream("head", seed, name), (width, settings.units), settings.units + width)
    signs = unit_signs(settings)
    return w_out if signs is None else np.abs(w_out) * signs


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
    exist = connections(settings, seed, network.lesioned)
    channels, _ = assign_columns(network.channels, task.channels)
    added = [initial_column(settings, seed, name) for name in channels[len(network.channels) :]]
    w_in = np.where(exist.w_in, np.column_stack([network.w_in, *added]), 0).astype(np.float32)

    name, width, heads = (
        head or task.head or task.readout_kind,
        task.output_width,
        dict(network.heads),
    )
    for imported, readout in network.heads.items():
        if readout.serves is None and len(readout.w_out) == width and name not in heads:
            heads[name] = heads.pop(imported)
    if fresh_head or name not in heads:
        w_out = np.where(exist.w_out, initial_readout(settings, seed, name, width), 0)
        heads[name] = Head(w_out.astype(np.float32), np.zeros(width, np.float32))
    if len(heads[name].w_out) != width:
        raise InputError(
            f"head {name!r} has {len(heads[name].w_out)} outputs, but the task {width}"
        )
    heads[name] = heads[name]._replace(serves=task.readout_kind)
    return replace(network, w_in=w_in, channels=channels, heads=heads, head=name)

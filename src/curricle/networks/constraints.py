"""Which weights exist, which sign each may take, and how a rank is held fixed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.seeding import stream
from curricle.networks.cell import Weights
from curricle.networks.settings import NetworkSettings


def unit_signs(settings: NetworkSettings) -> NDArray[np.float32] | None:
    """Under Dale's law, the sign of each unit's outgoing weights. Excitatory units come first."""
    if settings.excitatory is None:
        return None
    excitatory = np.arange(settings.units) < round(settings.excitatory * settings.units)
    return np.where(excitatory, np.float32(1), np.float32(-1))


def connections(settings: NetworkSettings, seed: int, lesioned: Sequence[int] = ()) -> Weights:
    """Where weights may differ from zero, as Boolean arrays that broadcast to the weights."""
    cell, units = settings.equation, settings.units
    alive = np.ones(units, bool)
    alive[list(lesioned)] = False

    def allowed(mask: NDArray[Any] | None) -> NDArray[np.bool_]:
        return alive if mask is None else alive & (mask != 0)

    recurrent = np.outer(alive, alive)
    if settings.density is not None:
        recurrent &= stream("connections", seed).random((units, units)) < settings.density
    recurrent = np.tile(recurrent, (cell.gates, 1))
    if settings.recurrent_mask is not None:
        recurrent &= np.resize(settings.recurrent_mask != 0, recurrent.shape)
    return Weights(
        w_rec=recurrent,
        w_in=np.tile(allowed(settings.input_mask), cell.gates)[:, None],
        bias=np.tile(alive, cell.bias_blocks),
        w_out=allowed(settings.readout_mask),
        b_out=np.array(settings.output_bias),
    )


def factorise(matrix: NDArray[Any], rank: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Two factors of equal norm, whose product is the nearest matrix of that rank."""
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    roots = np.sqrt(values[:rank])
    return left[:, :rank] * roots, roots[:, None] * right[:rank]

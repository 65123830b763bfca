"""Edits to a network between two stages, to test which part of it carries a benefit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator, Field, Tag, model_validator
lazy from scipy.linalg import eig

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.base.settings import Natural, Settings, Whole, one_of
from curricle.networks import Network
from curricle.networks.initial import conform, rewind
from curricle.networks.settings import NetworkSettings
from curricle.training.settings import GROUPS

_Group = Annotated[str, one_of(*GROUPS)]
_Units = Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], Field(min_length=1)]
# The tags let an error speak of the one form that was meant.
_Lesion = Annotated[
    Annotated[Natural, Tag("count")] | Annotated[_Units, Tag("units")],
    Discriminator(lambda given: "units" if isinstance(given, Iterable) else "count"),
]


class Intervention(Settings):
    """One edit. "The change" is the recurrent weights less their initial values.

    Attributes:
        keep_modes: Keep only this many of the change's largest singular modes.
        remove_modes: Remove this many of them.
        keep_oscillations: Keep only this many complex pairs of the change's eigenmodes, those with
            the largest imaginary parts; in a gated cell, for each gate.
        remove_oscillations: Remove this many of them.
        randomize: Give the change random singular vectors, and keep its singular values.
        reset: Put one group of weights back to its initial values.
        lesion: Cut out these units, or this many at random, for good.
    """

    keep_modes: Natural | None = None
    remove_modes: Natural | None = None
    keep_oscillations: Natural | None = None
    remove_oscillations: Natural | None = None
    randomize: Annotated[str, one_of("recurrent")] | None = None
    reset: _Group | None = None
    lesion: _Lesion | None = None

    @model_validator(mode="after")
    def _check_one_edit(self) -> Self:
        if len(self.content()) != 1:
            raise InputError("an intervention makes one edit; put each in a table of its own")
        return self

    @property
    def label(self) -> str:
        [(edit, value)] = self.content().items()
        return f"{edit}({value})"

    def check(self, units: int) -> None:
        lesion = self.lesion or 0
        if isinstance(lesion, tuple) and max(lesion) >= units:
            raise InputError(f"lesion names unit {max(lesion)}; choose from 0 to {units - 1}")
        if (len(set(lesion)) if isinstance(lesion, tuple) else lesion) >= units:
            raise InputError(f"lesion leaves none of the {units} units; cut out fewer")

    def apply(self, network: Network, settings: NetworkSettings, seed: int) -> Network:
        """The edited network, within the settings' masks, signs and rank."""
        initial, rng = rewind(network, settings, seed), stream("intervention", seed, self.label)
        if self.lesion is not None:
            alive = np.setdiff1d(np.arange(network.units), network.lesioned)
            cut = (
                rng.permutation(alive)[: self.lesion]
                if isinstance(self.lesion, int)
                else self.lesion
            )
            edited = replace(network, lesioned=tuple(sorted({*network.lesioned, *map(int, cut)})))
            if len(edited.lesioned) == network.units:
                raise InputError("with the earlier lesions, this one leaves no unit; cut out fewer")
        elif self.reset is not None:
            part = "heads" if self.reset == "readout" else GROUPS[self.reset]
            edited = replace(network, **{part: getattr(initial, part)})
        else:
            change = network.w_rec.astype(float) - initial.w_rec
            edited = network.with_weights(w_rec=initial.w_rec + self._edit(change, rng))
        return conform(edited, settings, seed)

    def _edit(self, change: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        if pairs := self.keep_oscillations or self.remove_oscillations:
            gates = np.split(change, len(change) // change.shape[1])
            part = np.vstack([_oscillations(gate, pairs) for gate in gates])
            return part if self.keep_oscillations else change - part
        left, values, right = np.linalg.svd(change, full_matrices=False)
        if modes := self.keep_modes or self.remove_modes:
            part = (left * values)[:, :modes] @ right[:modes]
            return part if self.keep_modes else change - part
        return (_random_frame(rng, left.shape) * values) @ _random_frame(rng, right.shape)


def _random_frame(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[Any]:
    q, r = np.linalg.qr(rng.standard_normal(shape))
    return q * np.sign(np.diag(r))


def _oscillations(matrix: NDArray[Any], pairs: int) -> NDArray[Any]:
    """The part of a matrix that lies in its most oscillatory pairs of eigenmodes."""
    values, left, right = eig(matrix, left=True)
    # Float32 weights leave every real or zero eigenvalue with an imaginary part of rounding size.
    chosen = [
        i for i in np.argsort(-values.imag)[:pairs] if values[i].imag > 1e-5 * abs(values).max()
    ]
    dual = np.linalg.solve(left[:, chosen].conj().T @ right[:, chosen], left[:, chosen].conj().T)
    return 2 * ((right[:, chosen] * values[chosen]) @ dual).real

"""The `[network]` table."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from curricle.base.errors import InputError
from curricle.base.settings import (
    Array,
    Fraction,
    Natural,
    NonNegative,
    Positive,
    Settings,
    folder_of,
    one_of,
    parse,
)
from curricle.networks.cell import ACTIVATIONS, MOST_GATES, MOST_UNITS, RATE_CELLS, Cell, CellChoice
from curricle.networks.network import Network
from curricle.networks.start import check_fit, read_start, settings_of

INIT_KINDS = ("identity", "xavier", "gaussian", "orthogonal", "low_rank", "given")


class Init(Settings):
    """How the recurrent weights start: `gain` times a matrix of this kind."""

    kind: Annotated[str, one_of(*INIT_KINDS)] | None = None
    gain: NonNegative | None = None
    rank: Natural | None = None
    weights: Array | None = None

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for kind, option in (("low_rank", "rank"), ("given", "weights")):
            if (self.kind == kind) != (getattr(self, option) is not None):
                raise InputError(f'kind = "{kind}" and {option} go together; give both or neither')
        return self


class NetworkSettings(Settings):
    """The cell, how its weights start, and what constrains them."""

    cell: CellChoice = "leaky"
    units: Annotated[Natural, Field(le=MOST_UNITS)] = 100
    leak: Fraction | None = None
    dt: Positive | None = None
    tau: Positive | None = None
    activation: Annotated[str, one_of(*ACTIVATIONS)] = "tanh"
    noise: NonNegative = 0.0
    gates: Annotated[Natural, Field(le=MOST_GATES)] = 1
    output_bias: bool = False
    init: Init = Field(default_factory=Init)
    start: Any = None  # a Network, once checked
    excitatory: Annotated[Fraction, Field(lt=1)] | None = None
    density: Fraction | None = None
    recurrent_mask: Array | None = None
    input_mask: Array | None = None
    readout_mask: Array | None = None
    rank: Natural | None = None

    @model_validator(mode="before")
    @classmethod
    def _take_defaults_from_start(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, Mapping) or table.get("start") is None:
            return table
        if "init" in table:
            raise InputError("start and init both say how the weights begin; remove one")
        start = read_start(table, folder_of(info))
        return {**settings_of(start, table), **table, "start": start}

    @field_serializer("start", when_used="json-unless-none")
    def _fingerprint_start(self, start: Network) -> str:
        return start.fingerprint()

    @field_validator("init", mode="before")
    @classmethod
    def _expand_init(cls, init: Any) -> Any:
        return {"kind": init} if isinstance(init, str) else init

    @model_validator(mode="after")
    def _check_cell(self) -> Self:
        if (self.dt is None) != (self.tau is None) or (self.dt and self.leak):
            raise InputError("give either leak, or both dt and tau")
        if self.dt and self.tau and self.dt > self.tau:
            raise InputError(f"dt is {self.dt}, but should be at most tau, which is {self.tau}")
        if self.cell not in RATE_CELLS and (self.excitatory or self.activation != "tanh"):
            raise InputError("only the leaky and current cells take excitatory or an activation")
        if self.gates != 1 and not callable(self.cell):
            raise InputError("gates is for a cell of your own; remove it")
        return self

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        square = (self.equation.gates * self.units, self.units)
        for name, array, shapes in (
            ("init.weights", self.init.weights, [square]),
            ("recurrent_mask", self.recurrent_mask, [square, (self.units, self.units)]),
            ("input_mask", self.input_mask, [(self.units,)]),
            ("readout_mask", self.readout_mask, [(self.units,)]),
        ):
            if array is not None and array.shape not in shapes:
                raise InputError(f"{name} has shape {array.shape}, but should have {shapes[0]}")
            if array is not None and "mask" in name and ((array != 0) & (array != 1)).any():
                raise InputError(f"{name} should hold only 0 and 1")
        if self.start:
            check_fit(self.start, self.equation, self.units)
        if max(self.rank or 0, self.init.rank or 0) > self.units:
            raise InputError(f"a rank should be at most units, which is {self.units}")
        if self.rank and (self.excitatory or self.density or self.recurrent_mask is not None):
            raise InputError("signs and masks do not keep a rank; remove either them or rank")
        if self.excitatory and not 0 < round(self.excitatory * self.units) < self.units:
            raise InputError("excitatory leaves no units of one sign; add units or change it")
        return self

    @cached_property
    def equation(self) -> Cell:
        if callable(self.cell):
            return Cell.of(self.cell, self.units, self.gates, self.noise)
        leak = self.dt / self.tau if self.dt and self.tau else self.leak or 0.9
        return Cell(
            self.cell, self.activation, leak if self.cell in RATE_CELLS else 1.0, self.noise
        )

    @property
    def drawn_as(self) -> tuple[str, float]:
        """The kind and gain of `init`. The paper's identity suits only a plain rate network."""
        if self.excitatory or self.rank:
            usual = "gaussian"
        else:
            usual = "identity" if self.cell in RATE_CELLS else "xavier"
        kind = self.init.kind or usual
        usual_gain = 0.5 if kind == "identity" else 1.0
        return kind, usual_gain if self.init.gain is None else self.init.gain

    def resolved(self) -> dict[str, Any]:
        """What the settings amount to, however they were spelt."""
        table = self.content(exclude={"cell", "leak", "dt", "tau", "activation", "noise", "gates"})
        if self.start:
            del table["init"]
        else:
            table["init"]["kind"], table["init"]["gain"] = self.drawn_as
        return {"cell": self.equation.content(), **table}


def load_cell(cell: Cell, units: int, folder: Path) -> Cell:
    """A stored cell of the user's with its function, if that can be found and is still the same.

    Without its function a network still gives its weights, but cannot run.
    """
    table = {"cell": cell.kind, "units": units, "gates": cell.gates, "noise": cell.noise}
    with suppress(InputError):
        if (found := parse(NetworkSettings, table, "network", folder).equation) == cell:
            return found
    return cell

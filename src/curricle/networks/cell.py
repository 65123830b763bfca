"""What a cell is, and the weights that its equation uses."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from curricle.base import usercode
from curricle.base.errors import InputError, suggest
from curricle.base.settings import folder_of
lazy from curricle.networks.equations import trace

MOST_UNITS = 8192
MOST_GATES = 8
GATES = {"leaky": 1, "current": 1, "gru": 3, "lstm": 4}
RATE_CELLS = ("leaky", "current")
ACTIVATIONS = ("tanh", "relu", "softplus")


class Weights(NamedTuple):
    """Matrices are (to, from). Gates are stacked along the rows, in PyTorch's order.

    Attributes:
        w_rec: (gates * units, units).
        w_in: (gates * units, inputs).
        bias: (gates * units,). A GRU has a fourth block, the bias inside its reset gate's product.
        w_out: (outputs, units).
        b_out: (outputs,).
    """

    w_rec: Any
    w_in: Any
    bias: Any
    w_out: Any
    b_out: Any


@dataclass(frozen=True)
class Cell:
    """A built-in cell by its `kind`, or a user's `function(weights, state, inputs) -> state`.

    `activation` and `leak` belong to the leaky and current-based cells alone.
    """

    kind: str
    activation: str = "tanh"
    leak: float = 1.0
    noise: float = 0.0
    gates: int = 1
    # Equal digests mean equal functions, so a copy sent to a worker compiles only once.
    digest: str | None = None
    function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gates", GATES.get(self.kind, self.gates))

    @classmethod
    def of(cls, function: Callable[..., Any], units: int, gates: int, noise: float) -> Cell:
        """A user's function, once it has been tried on a network of this size."""
        name, digest = usercode.reference(function), trace(function, units, gates)
        return cls(name, noise=noise, gates=gates, digest=digest, function=function)

    @property
    def built_in(self) -> bool:
        return self.kind in GATES

    @property
    def bias_blocks(self) -> int:
        return self.gates + (self.kind == "gru")

    @property
    def noise_scale(self) -> float:
        """The SD per step. A lone linear rate unit's is then about `noise` at any leak."""
        return self.noise * (math.sqrt(2 / self.leak) if self.kind in RATE_CELLS else 1.0)

    def state_size(self, units: int) -> int:
        """An LSTM's state is its output followed by its memory."""
        return 2 * units if self.kind == "lstm" else units

    def content(self) -> dict[str, Any]:
        """The cell as JSON data, from which `Cell(**content)` builds all but its function."""
        return {name: value for name, value in vars(self).items() if name != "function"}


def _find(cell: Any, info: ValidationInfo) -> str | Callable[..., Any]:
    if callable(cell):
        return cell
    if ":" in str(cell):
        return usercode.find(cell, folder_of(info))
    if (kind := str(cell).strip().casefold()) not in GATES:
        raise InputError(f"{cell!r} is unknown; {suggest(kind, GATES)}")
    return kind


# A setting that is a built-in cell's kind, a function, or the `module:name` of one.
CellChoice = Annotated[Any, AfterValidator(_find)]

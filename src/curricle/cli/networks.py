"""The commands about one network."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import curricle
from curricle.base.errors import InputError
from curricle.cli.kinds import tasks
from curricle.cli.outputs import OUT, check_figure, pairs, write_figure
lazy from curricle.analysis import inspection
lazy from curricle.kernels.cache import keep_xla_code
lazy from curricle.plot.inspection import portrait


@contextmanager
def _options_as_flags() -> Iterator[None]:
    """The library's messages name an option as `w_rec`; here it is --w-rec."""
    try:
        yield
    except InputError as error:
        message = re.sub(r"`([a-z_]+)`", lambda name: f"--{name[1].replace('_', '-')}", str(error))
        raise InputError(message) from error


def export(
    folder: Path,
    /,
    *,
    curriculum: str,
    seed: int,
    out: Annotated[Path, OUT],
    stage: int = -1,
    where: list[str] | None = None,
    study: int = -1,
    overwrite: bool = False,
) -> None:
    """Write one trained network's weights and settings to a file.

    Args:
        folder: The folder of results.
        curriculum: The curriculum's name.
        seed: The seed.
        out: The file to write: .npz, .safetensors, or .pt for PyTorch.
        stage: The network as this stage left it, from 0; -1 is the last.
        where: KEY=VALUE, once for each swept setting.
        study: Which of the studies run into the folder, from 0; -1 is the latest.
        overwrite: Replace the file if it exists.
    """
    results, point = curricle.load(folder, study=study), pairs("--where", where)
    network = results.network(curriculum, seed, stage=stage, where=point)
    with _options_as_flags():
        network.save(out, overwrite=overwrite)
    print(f"Wrote {out}")


def inspect(
    file: Path,
    /,
    *,
    cell: str | None = None,
    leak: float | None = None,
    activation: str | None = None,
    orientation: str | None = None,
    w_rec: str | None = None,
    w_in: str | None = None,
    bias: list[str] | None = None,
    w_out: str | None = None,
    b_out: str | None = None,
    ignore: list[str] | None = None,
    held: Annotated[str | None, Parameter(name="--input", allow_leading_hyphen=True)] = None,
    starts: int = 1024,
    seed: int = 0,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    out: Annotated[Path | None, OUT] = None,
    no_figure: bool = False,
) -> None:
    """Print and draw the attractors and fixed points of one network.

    It asks for whatever the file does not say. One from `curricle export` says everything.

    Args:
        file: A .npz, .safetensors or PyTorch file.
        cell: leaky, current, gru, lstm, or your own my_module:my_cell.
        leak: dt / tau, for a leaky or current cell. A plain nn.RNN is leaky, with a leak of 1.
        activation: tanh, relu or softplus, for a leaky or current cell.
        orientation: to_from if the cell computes W @ h, from_to if h @ W.
        w_rec: The key of the recurrent weights.
        w_in: The key of the input weights.
        bias: The key of the bias. Give two for the input's bias and then the state's.
        w_out: The key of the readout's weights.
        b_out: The key of the readout's bias.
        ignore: A key to leave out, or a pattern such as 'encoder.*'. It can be repeated.
        held: A constant input, with a value for each channel, as in 0.3,0. By default zero.
        starts: How many states the search starts from.
        seed: Draws those states.
        as_json: Print all states and eigenvalues as JSON.
        out: The figure to write; by default a PNG in this folder, named after the file.
        no_figure: Draw nothing.
    """
    check_figure(out)
    try:
        inputs = None if held is None else [float(value) for value in held.split(",")]
    except ValueError:
        raise InputError(f"--input is {held!r}; give a number for each channel: 0.3,0") from None
    keys = {"w_rec": w_rec, "w_in": w_in, "bias": bias, "w_out": w_out, "b_out": b_out}
    with _options_as_flags():
        network = curricle.Network.from_file(
            file,
            cell=cell,
            leak=leak,
            activation=activation,
            orientation=orientation,
            ignore=ignore,
            **keys,
        )
    keep_xla_code()
    found = inspection.inspect(network, inputs, starts=starts, seed=seed)
    print(json.dumps(found.content()) if as_json else found, flush=True)
    if not no_figure:
        path = write_figure(portrait(found), out or Path(f"{file.stem}-dynamics.png"))
        print(f"Wrote {path}", file=sys.stderr)


COMMANDS = (export, inspect, tasks)

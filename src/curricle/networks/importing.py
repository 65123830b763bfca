"""A network from anybody's file. What the file does not say is asked for, never guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from curricle.base.errors import InputError
from curricle.base.settings import Fraction, NonNegative, Settings, one_of, parse
from curricle.networks import formats
from curricle.networks.assembly import IMPORTED, assemble, gate_count, numbers
from curricle.networks.cell import ACTIVATIONS, GATES, RATE_CELLS, Cell, CellChoice, Weights
from curricle.networks.exporting import FORMAT, spare_head_keys
from curricle.networks.formats import Contents, Stored
from curricle.networks.network import Head, Network
from curricle.networks.roles import TORCH_RECURRENT, Roles, assign_roles

_Words = Annotated[tuple[str, ...], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)]

_QUESTIONS = {
    "cell": "leaky, current, gru, lstm, or your own function",
    "leak": "dt / tau, above 0 and at most 1",
    "activation": ", ".join(ACTIVATIONS),
    "orientation": "to_from if the cell computes W @ h, as nn.Linear does, from_to if h @ W",
}


class Answers(Settings):
    """What a file may leave unsaid. `Network.from_file` describes each."""

    cell: CellChoice = None
    leak: Fraction | None = None
    activation: Annotated[str, one_of(*ACTIVATIONS)] | None = None
    orientation: Annotated[str, one_of("to_from", "from_to")] | None = None
    noise: NonNegative = 0.0
    channels: _Words | None = None
    w_rec: str | None = None
    w_in: str | None = None
    bias: Annotated[_Words, Field(max_length=2)] = ()
    w_out: str | None = None
    b_out: str | None = None
    ignore: _Words = ()

    def roles(self) -> Roles:
        named = {role: keys for role in Weights._fields if (keys := getattr(self, role))}
        return {role: (keys,) if isinstance(keys, str) else keys for role, keys in named.items()}


def read_network(
    path: Path, given: Mapping[str, Any], folder: Path, usual: Mapping[str, Any] | None = None
) -> Network:
    """`usual` answers what neither the file nor `given` does. `folder` holds the user's modules."""
    given = {name: value for name, value in given.items() if value is not None}
    try:
        asked = parse(Answers, given, "", folder)
        with formats.opened(path) as tables:
            return _read(tables, asked, folder, usual or {})
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _read(
    tables: Sequence[Contents], asked: Answers, folder: Path, usual: Mapping[str, Any]
) -> Network:
    arrays = {key: stored for table in tables for key, stored in table.arrays.items()}
    settings = tables[0].settings
    if (version := settings.get("curricle_format", 0)) > FORMAT:
        raise InputError(f"is in network format {version}, and not {FORMAT}; upgrade curricle")
    named, ignore = asked.roles(), asked.ignore
    if version:
        ignore += spare_head_keys("[0-9]*")
        named = {"w_out": ("readout.weight",)} | named if len(tables) > 1 else named
    roles = assign_roles(tables, named, ignore)
    said = _implied(roles, arrays) | _stated(settings, is_own=bool(version))
    answers = parse(Answers, {**usual, **said, **asked.given()}, "", folder)
    if version:
        _refuse_contradictions(said, asked)
    weights = {role: [numbers(key, arrays[key]) for key in keys] for role, keys in roles.items()}
    w_rec = weights["w_rec"][0]
    _ask(answers, asked, w_rec, roles["w_rec"][0])
    network = assemble(
        _cell(answers, w_rec),
        weights,
        roles,
        transposed=answers.orientation == "from_to" if answers.orientation else None,
        channels=answers.channels,
    )
    return _with_own_heads(network, settings, arrays) if version else network


def _implied(roles: Roles, arrays: Mapping[str, Stored]) -> dict[str, Any]:
    """What follows from the names of PyTorch's layers, or from the whole of curricle's layout."""
    (recurrent,) = roles["w_rec"]
    rows, units = arrays[recurrent].shape[0], arrays[recurrent].shape[-1]
    if TORCH_RECURRENT.fullmatch(recurrent):
        gated = {3 * units: {"cell": "gru"}, 4 * units: {"cell": "lstm"}}
        return {"orientation": "to_from", **gated.get(rows, {})}
    if all(roles.get(role) == (role,) for role in Weights._fields[:4]):
        fits = (arrays["w_in"].shape[0], arrays["w_out"].shape[-1]) == (rows, units)
        return {"orientation": "to_from"} if fits and rows >= units else {}
    return {}


def _stated(settings: Mapping[str, Any], is_own: bool) -> dict[str, Any]:
    names = [*_QUESTIONS, "noise", "channels"] if is_own else list(_QUESTIONS)
    stated = {name: settings[name] for name in names if name in settings}
    if str(stated.get("cell")).casefold() not in GATES:  # a file never chooses code to import
        stated.pop("cell", None)
    return stated


def _refuse_contradictions(said: Mapping[str, Any], asked: Answers) -> None:
    for name in _QUESTIONS.keys() & said.keys() & asked.given().keys():
        if (value := getattr(asked, name)) != said[name]:
            raise InputError(f"says that its {name} is {said[name]}, not {value}; drop `{name}`")


def _ask(answers: Answers, asked: Answers, w_rec: NDArray[Any], key: str) -> None:
    needed, gates = ["cell"], gate_count(w_rec)
    if answers.cell in RATE_CELLS or (answers.cell is None and gates == 1):
        needed += ["leak", "activation"]
    elif answers.cell and (asked.leak not in (None, 1) or asked.activation not in (None, "tanh")):
        raise InputError("only the leaky and current cells take `leak` and `activation`; drop them")
    if not np.array_equal(w_rec, w_rec.T):  # which reads the same either way
        needed.append("orientation")
    if missing := [name for name in needed if getattr(answers, name) is None]:
        questions = "; ".join(f"`{name}` ({_QUESTIONS[name]})" for name in missing)
        is_torch = TORCH_RECURRENT.fullmatch(key)
        hint = ". A plain nn.RNN is the leaky cell with a leak of 1" if is_torch else ""
        raise InputError(f"does not say all that running it needs; give {questions}{hint}")


def _cell(answers: Answers, w_rec: NDArray[Any]) -> Cell:
    if callable(answers.cell):
        return Cell.of(answers.cell, min(w_rec.shape), gate_count(w_rec), answers.noise)
    if answers.cell in RATE_CELLS:
        assert answers.activation and answers.leak
        return Cell(answers.cell, answers.activation, answers.leak, answers.noise)
    return Cell(answers.cell, noise=answers.noise)


def _with_own_heads(
    network: Network, settings: Mapping[str, Any], arrays: Mapping[str, Stored]
) -> Network:
    heads = {}
    for index, (name, serves) in enumerate(zip(settings["heads"], settings["serves"], strict=True)):
        if name == settings["head"]:
            w_out, b_out, _ = network.heads[IMPORTED]
        else:
            w_out, b_out = (numbers(key, arrays[key]) for key in spare_head_keys(index))
        if w_out.shape != (len(b_out), network.units):
            raise InputError(f"the head {name!r} has shape {w_out.shape}; export it again")
        heads[name] = Head(w_out, b_out, serves or None)
    lesioned = tuple(map(int, settings["lesioned"]))
    if not all(0 <= unit < network.units for unit in lesioned):
        raise InputError("lesioned names a unit that is not there; export it again")
    return replace(network, heads=heads, head=settings["head"], lesioned=lesioned)

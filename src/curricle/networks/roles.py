"""Which array of a file is which weight. Only curricle's and PyTorch's names speak for themselves.

Messages put options in backticks, which the CLI turns into its flags.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from curricle.base.errors import InputError, suggest
from curricle.networks.cell import Weights
from curricle.networks.formats import Contents, Stored

# Each weight's keys. A bias may have two, that of the input's product and that of the state's.
Roles = dict[str, tuple[str, ...]]

TORCH_RECURRENT = re.compile(r"(.*\.|)weight_hh(_l0|)")
_DEEPER = re.compile(r"(.*\.|)weight_(hh_l[1-9]\d*|hh_l0_reverse|hr_l0)")
_MOST_LISTED = 12
_THE_REST = "*"  # ignores only what is left once the weights have been found


def _listed(arrays: Mapping[str, Stored]) -> str:
    shown = [f"{key!r} {stored.shape}" for key, stored in list(arrays.items())[:_MOST_LISTED]]
    more = f" and {len(arrays) - len(shown)} more" if len(arrays) > len(shown) else ""
    return (", ".join(shown) or "no arrays") + more


def _matching(typed: str, keys: Sequence[str]) -> list[str]:
    """A key may be cut to its last words, so that a prefix such as `module.` plays no part."""
    return [typed] if typed in keys else [key for key in keys if key.endswith(f".{typed}")]


def _find(role: str, typed: str, keys: Sequence[str]) -> str:
    if len(found := _matching(typed, keys)) > 1:
        raise InputError(f"`{role}`: {typed!r} could be {found[0]!r} or {found[1]!r}; give one")
    if not found:
        raise InputError(f"`{role}`: there is no array {typed!r}; {suggest(typed, keys[:100])}")
    return found[0]


def _recurrent(arrays: Mapping[str, Stored], named: Roles) -> str:
    if "w_rec" in named:
        return _find("w_rec", named["w_rec"][0], list(arrays))
    found = _matching("w_rec", list(arrays)) + list(filter(TORCH_RECURRENT.fullmatch, arrays))
    if len(found) != 1:
        candidates = {key: arrays[key] for key in found} or arrays
        raise InputError(
            f"does not say which array is which; it has {_listed(candidates)}. "
            "Name the recurrent weights with `w_rec`, and any others with `w_in`, `bias`, "
            "`w_out` and `b_out`"
        )
    return found[0]


def _beside(recurrent: str) -> Roles:
    """The keys that go with this one, in curricle's naming or in PyTorch's."""
    if match := TORCH_RECURRENT.fullmatch(recurrent):
        module, layer = match.groups()
        biases = (f"{module}bias_ih{layer}", f"{module}bias_hh{layer}")
        return {"w_in": (f"{module}weight_ih{layer}",), "bias": biases}
    if recurrent.endswith(".weight"):  # a layer of its own
        return {}
    prefix = recurrent[: recurrent.rfind(".") + 1]
    return {role: (f"{prefix}{role}",) for role in Weights._fields[1:]}


def _linear_bias(*keys: str) -> tuple[str, ...]:
    return tuple(f"{key.removesuffix('weight')}bias" for key in keys if key.endswith(".weight"))


def _is_ignored(key: str, patterns: Sequence[str]) -> bool:
    return any(
        key == pattern or fnmatchcase(f".{key}", f"*.{pattern}")
        for pattern in patterns
        if pattern != _THE_REST
    )


def assign_roles(tables: Sequence[Contents], named: Roles, ignore: Sequence[str]) -> Roles:
    """Every array in the table of the recurrent weights must be used, or ignored by name."""
    arrays = {key: stored for table in tables for key, stored in table.arrays.items()}
    recurrent = _recurrent(arrays, named)
    own = next(table.arrays for table in tables if recurrent in table.arrays)
    if deeper := next(filter(_DEEPER.fullmatch, own), None):
        raise InputError(
            f"{deeper!r} belongs to a stacked, bidirectional or projected network; "
            "only one plain recurrent layer can be imported"
        )

    def find(role: str, typed: str) -> str:
        return _find(role, typed, _matching(typed, list(own)) or list(arrays))

    roles = {role: tuple(find(role, key) for key in keys) for role, keys in named.items()}
    roles["w_rec"] = (recurrent,)

    def unused() -> dict[str, Stored]:
        used = {*keys for keys in roles.values()}
        return {key: it for key, it in own.items() if not (key in used or _is_ignored(key, ignore))}

    def offer(role: str, keys: Sequence[str]) -> None:
        if role not in roles and (present := tuple(filter(unused().__contains__, keys))):
            roles[role] = present

    for role, keys in _beside(recurrent).items():
        offer(role, keys)
    offer("bias", _linear_bias(*roles.get("w_in", ()), recurrent))
    if TORCH_RECURRENT.fullmatch(recurrent):
        offer("w_out", _lone_readout(unused(), units=own[recurrent].shape[-1]))
    offer("b_out", _linear_bias(*roles.get("w_out", ())))
    if (left := unused()) and _THE_REST not in ignore:
        free = ", ".join(f"`{role}`" for role in Weights._fields if role not in roles)
        raise InputError(
            f"does not say what these are: {_listed(left)}. "
            + (f"Name them with {free}, or leave" if free else "Leave")
            + " them out with `ignore` ('*' for all)"
        )
    return roles


def _lone_readout(arrays: Mapping[str, Stored], units: int) -> list[str]:
    """The only Linear layer that is left, unless it is square, as one before the cell may be."""
    layers = [key for key in arrays if key.endswith(".weight")]
    if len(layers) != 1 or (shape := arrays[layers[0]].shape)[1:] != (units,):
        return []
    return [] if shape[0] == units else layers

"""A network as a file that says all there is to know about it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.base.files import publish
from curricle.networks import formats
from curricle.networks.network import Network
lazy from curricle.networks.pytorch import as_checkpoint

FORMAT = 1
SUFFIXES = (".npz", ".safetensors", ".pt", ".pth")


def spare_head_keys(index: int | str) -> tuple[str, str]:
    """Where the weights and bias of a head that is not in use are kept."""
    return f"w_out_{index}", f"b_out_{index}"


def _spare_heads(network: Network) -> dict[str, NDArray[Any]]:
    return {
        key: array
        for index, (name, head) in enumerate(network.heads.items())
        if name != network.head
        for key, array in zip(spare_head_keys(index), head[:2], strict=True)
    }


def _settings(network: Network) -> dict[str, Any]:
    """Numbers, words and lists of words, which every format can hold."""
    cell = network.cell
    return {
        "curricle_format": FORMAT,
        "cell": cell.kind,
        "activation": cell.activation,
        "leak": float(cell.leak),
        "noise": float(cell.noise),
        "orientation": "to_from",
        "channels": list(network.channels),
        "head": network.head,
        "heads": list(network.heads),
        "serves": [head.serves or "" for head in network.heads.values()],
        "lesioned": list(map(str, network.lesioned)),
    }


def state_dict(network: Network) -> dict[str, NDArray[Any]]:
    """The weights as those of PyTorch modules named `rnn` and `readout`."""
    rows = len(network.w_rec)
    recalled = network.bias[rows:]  # a GRU's fourth block; other cells have none
    return {
        "rnn.weight_ih_l0": network.w_in,
        "rnn.weight_hh_l0": network.w_rec,
        "rnn.bias_ih_l0": network.bias[:rows],
        "rnn.bias_hh_l0": np.pad(recalled, (rows - len(recalled), 0)),
        "readout.weight": network.w_out,
        "readout.bias": network.b_out,
    }


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} names no format; end it in one of {', '.join(SUFFIXES)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")


def _encode(network: Network, suffix: str) -> bytes:
    spare, settings = _spare_heads(network), _settings(network)
    if suffix in (".pt", ".pth"):
        return as_checkpoint(state_dict(network), spare, settings)
    encode = formats.as_npz if suffix == ".npz" else formats.as_safetensors
    return encode(network.weights()._asdict() | spare, settings)


def save(network: Network, path: Path, overwrite: bool) -> None:
    check_destination(path)
    content = _encode(network, path.suffix.lower())
    if path.exists() and not overwrite and path.read_bytes() != content:
        raise InputError(f"{path} exists already; choose another name, or give `overwrite`")
    publish(path, content, overwrite=overwrite)

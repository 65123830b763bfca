"""The commands about one network, or one kind of task."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import curricle
from curricle.base.errors import InputError

_OUT = Parameter(name=["--out", "-o"])


@contextmanager
def _options_as_flags() -> Iterator[None]:
    """The library's messages name an option as `w_rec`; here it is --w-rec."""
    try:
        yield
    except InputError as error:
        message = re.sub(r"`([a-z_]+)`", lambda name: f"--{name[1].replace('_', '-')}", str(error))
        raise InputError(message) from error


def _pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items or ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key in pairs:
            raise InputError(f"{flag} {item}: give each key once, as KEY=VALUE")
        pairs[key] = value
    return pairs


def export(
    folder: Path,
    /,
    *,
    curriculum: str,
    seed: int,
    out: Annotated[Path, _OUT],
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
    results, point = curricle.load(folder, study=study), _pairs("--where", where)
    network = results.network(curriculum, seed, stage=stage, where=point)
    with _options_as_flags():
        network.save(out, overwrite=overwrite)
    print(f"Wrote {out}")


COMMANDS = (export,)

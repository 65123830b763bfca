"""What the commands that write one file share. None of them replaces a file unasked."""

import io
import itertools
from pathlib import Path

from cyclopts import Parameter
lazy from matplotlib.figure import Figure

from curricle.base.errors import InputError
from curricle.base.files import publish
lazy from curricle.plot.style import styled

OUT = Parameter(name=["--out", "-o"])
_FIGURES = (".png", ".pdf", ".svg")


def pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items or ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key in found:
            raise InputError(f"{flag} {item}: give each key once, as KEY=VALUE")
        found[key] = value
    return found


def check_figure(path: Path | None) -> None:
    if path and path.suffix.lower() not in _FIGURES:
        raise InputError(f"{path} names no format; end it in one of {', '.join(_FIGURES)}")
    if path and path.exists():
        raise InputError(f"{path} exists already; choose another name")


def write_figure(figure: Figure, path: Path) -> Path:
    """To `path` or, if that holds something else, to the first free name with a number."""
    styled(figure.savefig)(buffer := io.BytesIO(), format=path.suffix[1:].lower())
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    free = next(
        name
        for name in itertools.chain([path], numbered)
        if not name.exists() or (name.is_file() and name.read_bytes() == buffer.getvalue())
    )
    publish(free, buffer.getvalue())
    return free

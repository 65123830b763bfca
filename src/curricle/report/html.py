"""Sections as one HTML page that needs nothing else."""

import base64
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from curricle.base.errors import InputError
from curricle.report.blocks import Block, Picture, Section, Table

_PNG = b"\x89PNG\r\n\x1a\n"
_NUMBER = re.compile(r"([<>=?\u2264\u2265+\u2212-]+ ?)?\d[-+\d\s.,/%x\u00b1\[\]e]*( of \d+)?")


def _embedded(picture: Picture) -> dict[str, Any]:
    content = Path(picture.path).read_bytes()
    if not content.startswith(_PNG):
        raise InputError(f"{picture.path} is not a PNG file; save the figure as one")
    width, height = struct.unpack(">II", content[16:24])
    return {"data": base64.b64encode(content).decode(), "width": width, "height": height}


def _column_kinds(table: Table) -> list[str]:
    def kind(cells: Sequence[str]) -> str:
        if all(_NUMBER.fullmatch(str(cell)) for cell in cells if cell):
            return "number"
        return "prose" if max(len(str(cell)) for cell in cells) > 24 else "name"

    if any(len(row) != len(table.headings) for row in table.rows):
        raise InputError(f"each row needs a cell for each of the headings {table.headings}")
    return [kind([row[index] for row in table.rows]) for index in range(len(table.headings))]


def _kind(block: Block) -> str:
    if not isinstance(block, Block):
        raise InputError(f"a block is a str, a Table or a Picture, not {type(block).__name__}")
    return "str" if isinstance(block, str) else type(block).__name__


def render(title: str, summary: str, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"embedded": _embedded, "column_kinds": _column_kinds, "kind": _kind}
    return environment.get_template("page.html").render(
        title=title, summary=summary, sections=sections
    )

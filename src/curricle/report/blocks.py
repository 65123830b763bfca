"""What a page is made of. All text is shown as it is, and never read as HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Table:
    """Columns that hold only numbers are set flush right."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    """A PNG file, which is copied into the page."""

    path: Path | str
    caption: str


@dataclass(frozen=True)
class Finding:
    """A sentence to be read first, under the name of what it is about."""

    topic: str
    sentence: str


@dataclass(frozen=True)
class Notice:
    """What the reader must know to be missing."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Listing:
    text: str


@dataclass(frozen=True)
class Fold:
    """Blocks that stay closed until the reader opens them."""

    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Viewer:
    """The 3-D viewer, with the JSON data that assets/viewer.js reads."""

    data: Mapping[str, Any]


Block = str | Table | Picture | Finding | Notice | Listing | Fold | Viewer


@dataclass(frozen=True)
class Section:
    """A titled part of the page. A block that is a string is a paragraph."""

    title: str
    blocks: Sequence[Block]

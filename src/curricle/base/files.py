"""Write files so that a crash, a full disk or a second writer never leaves half of one."""

import errno
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)
_STALE_SECONDS = 3600
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def typed_path(text: str | Path) -> Path:
    """As a shell reads it. Unlike `Path.expanduser`, it leaves a `~name` that is no user alone."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def publish(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """Make `path` appear whole or not at all. Without `overwrite`, the first writer wins."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            draft.replace(path)
        else:
            _link(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _link(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in (errno.EEXIST, *_NO_HARD_LINKS):
            raise
        if not path.exists():  # network shares and exFAT drives have no hard links
            draft.rename(path)


def sweep_drafts(folder: Path) -> None:
    """Remove what killed writers left in a folder and those just under it, once it is old."""
    for draft in (*folder.glob(".*.draft"), *folder.glob("*/.*.draft")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                draft.unlink()


def to_csv(frame: Any) -> str:
    """A DataFrame as CSV. Text that a spreadsheet would run gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    safe = frame.copy()
    for name, column in frame.items():
        if column.dtype.kind == "O":
            safe[name] = column.map(inert)
    return safe.rename(columns=inert).to_csv(index=False, lineterminator="\n")

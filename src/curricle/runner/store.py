"""A results folder. Finished stages are never overwritten, and nothing rests on a lock."""

import json
import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curricle.base.errors import InputError
from curricle.base.files import publish, sweep_drafts, typed_path
from curricle.base.seeding import digest
from curricle.runner import stagefile
from curricle.runner.stagefile import DamagedFileError, StoredStage

_log = logging.getLogger("curricle")
_OUR_NAMES = ("stages", "figures", "report.html")


def _tidy(finished: Path) -> None:
    """Remove a finished stage's checkpoint, its old failure, and drafts that a kill left."""
    with suppress(OSError):  # the folder may be read-only, or another run at the same task
        for entry in os.scandir(finished.parent):
            name = entry.name.removeprefix(".")
            if name.startswith(finished.stem) and name.endswith((".partial", ".failed", ".draft")):
                Path(entry).unlink()


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def of(cls, name: str, out: str | Path | None) -> Store:
        """The folder `out` or, by default, `runs/` and the study's name."""
        root = typed_path(Path("runs", name) if out is None else out).absolute()
        if root.exists() and not root.is_dir():
            raise InputError(f"{out or root} is a file; give a folder for the results")
        return cls(root)

    def check_format(self) -> None:
        """Refuse a folder that a newer release wrote."""
        with suppress(DamagedFileError):
            if self.manifests():
                self.manifest()

    def path(self, seed: int, address: str, suffix: str = "npz") -> Path:
        """A stage's file: `npz` once finished, `partial` while under way, `failed` if it raised."""
        return self.root / f"stages/seed-{seed}/{address}.{suffix}"

    def summary(self, seed: int, address: str, parent: str | None) -> dict[str, Any] | None:
        """A finished stage's summary, if it is whole and grew from the digest `parent`."""
        try:
            summary = stagefile.read_summary(self.path(seed, address))
        except FileNotFoundError:
            return None
        except DamagedFileError as error:
            _log.warning("%s", error)
            return None
        return summary if summary["parent"] == parent else None

    def verified(self, seed: int, address: str, parent: str | None) -> dict[str, Any] | None:
        """As `summary`, but every byte is checked, and a file that fails is set aside."""
        path = self.path(seed, address)
        try:
            summary = stagefile.read_summary(path, verify=True)
            if summary["parent"] == parent:
                _tidy(path)
                return summary
            self._set_aside(path, "grew from other weights than its parent now has")
        except FileNotFoundError:
            pass
        except DamagedFileError:
            self._set_aside(path, "is damaged")
        return None

    def _set_aside(self, path: Path, why: str) -> None:
        aside = self.root / "set-aside" / f"{path.stem}-{uuid.uuid4().hex[:8]}{path.suffix}"
        aside.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # another run was quicker
            path.rename(aside)
        _log.warning("%s %s; it is now %s, and will be trained again", path, why, aside)

    def relatives(self, seed: int, address: str, parent: str | None) -> Iterator[StoredStage]:
        """Finished or partial stages of the same family and parent, the furthest first."""
        found = []
        for pattern in ("*.npz", "*.partial"):
            for path in self.path(seed, address).parent.glob(pattern):
                with suppress(FileNotFoundError, DamagedFileError):
                    if (summary := stagefile.read_summary(path))["parent"] == parent:
                        found.append((summary["updates"], path))
        for _, path in sorted(found, reverse=True):
            with suppress(FileNotFoundError, DamagedFileError):
                yield stagefile.load(path)

    def checkpoint(self, seed: int, address: str, stage: StoredStage) -> None:
        with suppress(FileNotFoundError):  # another run finished the stage, and tidied the draft
            publish(self.path(seed, address, "partial"), stagefile.encode(stage), overwrite=True)

    def finish(self, seed: int, address: str, stage: StoredStage) -> None:
        with suppress(FileNotFoundError):
            publish(self.path(seed, address), stagefile.encode(stage))

    def manifests(self) -> list[Path]:
        """One file for each study that was run into the folder, the latest last."""
        return sorted((self.root / "studies").glob("[0-9]*.json"))

    def manifest(self, index: int = -1) -> dict[str, Any]:
        if not (paths := self.manifests()):
            raise InputError(f"{self.root} holds no results; give the folder that `run` wrote")
        if not -len(paths) <= index < len(paths):
            raise InputError(f"{self.root} has no study {index}; choose from 0 to {len(paths) - 1}")
        path = paths[index]
        try:
            manifest = json.loads(path.read_bytes())
            stagefile.check_format(manifest["format"], path)
        except InputError:
            raise
        except ValueError, KeyError, TypeError:
            manifest = None
        if not path.stem.endswith(digest(manifest)):
            raise DamagedFileError(f"{path} is damaged; run the study again")
        return manifest

    def register(self, manifest: dict[str, Any]) -> None:
        """Make a study the folder's latest, unless it is already."""
        if paths := self.manifests():
            sweep_drafts(self.root)
            with suppress(DamagedFileError):
                if digest(self.manifest()) == digest(manifest):
                    return
        elif not (self.root / "studies").exists():
            for name in _OUR_NAMES:
                if (self.root / name).exists():
                    raise InputError(f"{self.root / name} is not curricle's; choose another folder")
        number = int(paths[-1].name.partition("-")[0]) + 1 if paths else 0
        path = self.root / "studies" / f"{number:06}-{digest(manifest)}.json"
        publish(path, json.dumps(manifest, indent=1).encode())

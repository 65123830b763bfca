"""One stage as one pickle-free .npz. docs/store.md describes the format."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.base.seeding import digest
from curricle.networks import Cell, Head, Network
from curricle.training.stopping import Record

FORMAT = 1
_CURVE = np.dtype([("update", "<i8"), *((name, "<f8") for name in Record._fields[1:])])
_MOST_HEADER_BYTES = 1_000_000


class DamagedFileError(InputError):
    """A stored file fails its checksum."""


@dataclass(frozen=True, eq=False)
class StoredStage:
    """`summary` is JSON data; `state` is what `Trainer.save` gave; snapshots go by update."""

    summary: dict[str, Any]
    start: Network
    final: Network
    curve: list[Record] = field(default_factory=list)
    state: Sequence[NDArray[Any]] = ()
    snapshots: Mapping[int, Network] = field(default_factory=dict)


def check_format(found: Any, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path} is in store format {found}, and this curricle reads up to format {FORMAT}; "
            "upgrade curricle"
        )


def _arrays(network: Network) -> dict[str, NDArray[Any]]:
    arrays = {"w_rec": network.w_rec, "w_in": network.w_in, "bias": network.bias}
    for index, head in enumerate(network.heads.values()):
        arrays |= {f"w_out_{index}": head.w_out, f"b_out_{index}": head.b_out}
    return arrays


def _layout(network: Network) -> dict[str, Any]:
    return {
        "cell": network.cell.content(),
        "heads": [[name, head.serves] for name, head in network.heads.items()],
        "head": network.head,
        "channels": network.channels,
        "lesioned": network.lesioned,
    }


def _network(record: Any, layout: Mapping[str, Any]) -> Network:
    heads = {
        name: Head(record[f"w_out_{index}"].copy(), record[f"b_out_{index}"].copy(), serves)
        for index, (name, serves) in enumerate(layout["heads"])
    }
    w_rec, w_in, bias = (record[name].copy() for name in ("w_rec", "w_in", "bias"))
    names = (layout["head"], tuple(layout["channels"]), tuple(layout["lesioned"]))
    return Network(Cell(**layout["cell"]), w_rec, w_in, bias, heads, *names)


def network_digest(network: Network) -> str:
    return digest([_arrays(network), _layout(network)])


def _records(rows: Sequence[Mapping[str, Any]]) -> NDArray[Any]:
    """Many arrays as one, since a zip opens in a time that grows with its number of members."""
    fields = [(name, array.dtype, array.shape) for name, array in rows[0].items()]
    return np.array([tuple(row.values()) for row in rows], fields)


def encode(stage: StoredStage) -> bytes:
    networks = {"start": stage.start, "final": stage.final}
    summary = stage.summary | {
        "format": FORMAT,
        "digest": network_digest(stage.final),
        "layouts": {name: _layout(network) for name, network in networks.items()},
    }
    members: dict[str, Any] = {name: _records([_arrays(net)]) for name, net in networks.items()}
    members["curve"] = np.array([tuple(record) for record in stage.curve], _CURVE)
    if stage.state:
        members["state"] = _records([{str(i): leaf for i, leaf in enumerate(stage.state)}])
    if stage.snapshots:
        rows = [{"update": np.int64(at), **_arrays(net)} for at, net in stage.snapshots.items()]
        members["snapshots"] = _records(rows)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **members)
    with zipfile.ZipFile(buffer, "a") as archive:
        summary["members"] = list(members)
        archive.writestr(zipfile.ZipInfo("summary.json"), json.dumps(summary))
    return buffer.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                summary = json.loads(archive.read("summary.json"))
                check_format(summary["format"], path)
                yield archive, summary
        except InputError, MemoryError:
            raise
        except Exception as error:  # a flipped bit can trip any part of the zip reader
            raise DamagedFileError(f"{path} is damaged ({error}); run the study again") from error


def read_summary(path: Path, *, verify: bool = False) -> dict[str, Any]:
    """The summary alone. With `verify`, every array's checksum is tested too."""
    with _opened(path) as (archive, summary):
        for name in summary["members"] if verify else ():
            archive.read(f"{name}.npy")
    return summary


def read(path: Path, *members: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The summary and the named members, or all of them."""
    with _opened(path) as (archive, summary):
        # Read whole, since the checksum is tested only at a member's end.
        raw = {name: archive.read(f"{name}.npy") for name in members or summary["members"]}
    return summary, {
        name: np.load(io.BytesIO(data), max_header_size=_MOST_HEADER_BYTES)
        for name, data in raw.items()
    }


def load(path: Path) -> StoredStage:
    summary, members = read(path)
    start, final = (
        _network(members[end][0], summary["layouts"][end]) for end in ("start", "final")
    )
    state = [np.array(leaf) for record in members.get("state", ()) for leaf in record]
    snapshots = {
        int(record["update"]): _network(record, summary["layouts"]["final"])
        for record in members.get("snapshots", ())
    }
    curve = [Record(*record) for record in members["curve"].tolist()]
    return StoredStage(summary, start, final, curve, state, snapshots)

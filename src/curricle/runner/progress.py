"""Progress on stderr: live on a terminal or in a notebook, and plain lines in a log."""

import time
from collections.abc import Mapping
from typing import Any, Self

from rich import progress as bars
from rich.console import Console
from rich.table import Column

from curricle.runner.tree import Node
from curricle.training.stopping import Record

_LOG_SECONDS = 60.0
_WIDEST = 120


class Progress:
    """Counts stages from 0 up to `total`. Nothing is shown until one has to be trained."""

    def __init__(self, total: int, *, show: bool = True) -> None:
        self._console = Console(
            stderr=True, quiet=not show, markup=False, highlight=False, emoji=False
        )
        self._live = show and (self._console.is_terminal or self._console.is_jupyter)
        # Were a row to fill the terminal, the echo of Ctrl-C would wrap and leave a stale one.
        self._console.width = min(self._console.width - 3, _WIDEST)
        label = Column(no_wrap=True, ratio=1)  # it alone gives way
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False, table_column=label),
            bars.TextColumn("{task.fields[note]}", style="dim", markup=False),
            bars.BarColumn(10),
            bars.TimeElapsedColumn(),
            console=self._console,
            expand=True,
            transient=True,
            refresh_per_second=4,
        )
        self._overall = self._bars.add_task("Stages", total=total, note="")
        self._rows: dict[tuple[int, str], bars.TaskID] = {}
        self._total, self._done, self._trained = total, 0, 0
        self._began = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, fault: object, *details: object) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
        if fault is None:
            seconds, stored = time.monotonic() - self._began, self._done - self._trained
            trained = f"{self._trained:,} stage{'s' * (self._trained != 1)}"
            self._log(f"Trained {trained} in {seconds:.1f} s; {stored:,} needed no training.")

    def started(self, seed: int, node: Node) -> None:
        if self._live:
            self._bars.start()
        if (seed, node.address) not in self._rows:
            row = self._bars.add_task(f"  seed {seed}: {node.label}", total=None, note="starting")
            self._rows[seed, node.address] = row

    def measured(self, seed: int, node: Node, record: Record) -> None:
        note = f"update {record.update:,}, loss {record.loss:.3g}"
        self._bars.update(self._rows[seed, node.address], note=note)
        if not self._live and time.monotonic() - self._logged > _LOG_SECONDS:
            self._log(f"[{self._done}/{self._total}] {node.label}, seed {seed}: {note}")

    def settled(self, seed: int, node: Node, summary: Mapping[str, Any], *, stages: int) -> None:
        """A node is in the store, whether or not this run put it there."""
        if self._advance(seed, node, stages):
            self._trained += 1
            if not self._live or summary["outcome"] == "diverged":
                ending = f"{summary['outcome']} after {summary['epochs']} epochs"
                self._log(f"[{self._done}/{self._total}] {node.label}, seed {seed}: {ending}")

    def failed(self, seed: int, node: Node, error: BaseException, *, stages: int) -> None:
        self._advance(seed, node, stages)
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        self._log(f"[{self._done}/{self._total}] {node.label}, seed {seed}: failed with {cause}")

    def _advance(self, seed: int, node: Node, stages: int) -> bool:
        """Count stages as over, and say whether a worker had this one."""
        self._done += stages
        self._bars.update(self._overall, completed=self._done, note=f"{self._done}/{self._total}")
        if (row := self._rows.pop((seed, node.address), None)) is not None:
            self._bars.remove_task(row)
        return row is not None

    def _log(self, line: str) -> None:
        self._console.print(line, soft_wrap=True)
        self._logged = time.monotonic()

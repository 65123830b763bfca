"""The commands that read a folder of results."""

import sys
from pathlib import Path

import curricle
lazy from curricle.base.files import to_csv


def status(folder: Path, /, *, study: int = -1) -> None:
    """Show how far a run has come.

    Args:
        folder: The folder of results.
        study: Which of the studies run into the folder, from 0; -1 is the latest.
    """
    print(curricle.load(folder, study=study).status())


def table(folder: Path, /, *, study: int = -1, compare: bool = False) -> None:
    """Print CSV with a row for each curriculum, seed and stage.

    Args:
        folder: The folder of results.
        study: Which of the studies run into the folder, from 0; -1 is the latest.
        compare: Print the comparison instead, with a row for each curriculum.
    """
    results = curricle.load(folder, study=study)
    sys.stdout.buffer.write(to_csv(results.compare() if compare else results.table()).encode())


def report(folder: Path, /, *, study: int = -1, workers: int | None = None) -> None:
    """Write report.html and figures/, also of a run under way.

    Args:
        folder: The folder of results.
        study: Which of the studies run into the folder, from 0; -1 is the latest.
        workers: Processes to analyse in; by default one for each core.
    """
    print(f"Wrote {curricle.write_report(curricle.load(folder, study=study), workers=workers)}")


COMMANDS = (status, table, report)

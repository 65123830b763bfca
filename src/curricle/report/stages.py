"""The sections that look inside the networks, with a row for each stage."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from curricle.plot.stages import measures
from curricle.report import figures
from curricle.report.behaviour import LOCKING, STARTS
from curricle.report.blocks import Block, Fold, Picture, Section, Table
from curricle.report.sample import plural
from curricle.report.survey import PATH, Measured

_OPEN_ROWS = 16
_MOST_ROWS = 300


def _section(title: str, found: Measured, blocks: Sequence[Block]) -> Section | None:
    """With what was left out. A section that has nothing to show or to explain is left out too."""
    notes = found.table.get("note", pd.Series()).dropna()
    gaps = [f"Not measured in {plural(len(notes), 'network')}: {note}" for note in notes[:1]]
    blocks = [*blocks, *found.sample.rule(), *gaps]
    return Section(title, blocks) if blocks else None


def _having(found: Measured, column: str) -> pd.DataFrame:
    return found.table.dropna(subset=column) if column in found.table else pd.DataFrame()


def _dots(found: Measured, columns: Mapping[str, str], path: Path, text: str) -> Iterator[Block]:
    if len(table := _having(found, next(iter(columns)))):
        png = figures.save(measures(table, columns, by=PATH), found.table, path.parent, path.name)
        yield text
        yield Picture(png, "Each row measures the last step that it names.")


def _rows(table: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[list[str], pd.DataFrame]]:
    for names, own in table.groupby(list(keys), sort=False, dropna=False):
        yield list(map(str, names)), own


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Block:
    """Without its empty columns, and folded if it is long."""
    kept = [index for index in range(len(headings)) if any(row[index] for row in rows)]
    table = Table(
        [headings[i] for i in kept], [[row[i] for i in kept] for row in rows[:_MOST_ROWS]]
    )
    count = plural(len(rows), "row") if len(rows) <= _MOST_ROWS else f"the first {_MOST_ROWS} rows"
    return table if len(rows) <= _OPEN_ROWS else Fold(f"Show {count}", [table])


def _tally(values: pd.Series, seeds: int) -> str:
    counts = values.value_counts().items()
    return ", ".join(f"{value}" if n == seeds else f"{value} ({n})" for value, n in counts)


def rank(found: Measured, folder: Path) -> Section | None:
    text = (
        "How many directions of the change to the recurrent weights does the task need? The change "
        "is cut to its largest singular modes, as few as keep the loss below the criterion or "
        "within 10% of the uncut one. A stage that did not converge has no rank."
    )
    columns = {
        "rank": "Rank of the\nstage's change",
        "total_rank": "Rank of the change\nsince the start",
    }
    return _section("Rank", found, list(_dots(found, columns, folder / "rank", text)))


def similarity(found: Measured, folder: Path) -> Section | None:
    text = (
        "How much of the activity does a stage keep? The networks at its start and end run the "
        "same inputs of its task, so a first stage is compared with the untrained network. CKA "
        "compares the shape of their states, and the dynamics distance how the states move. "
        "figures/similarity.csv has five more measures."
    )
    columns = {
        "cka": "CKA\n(1 = the same)",
        "dynamics_distance": "Dynamics distance\n(0 = the same)",
    }
    blocks = list(_dots(found, columns, folder / "similarity", text))
    return _section("Similarity between stages", found, blocks)


def _behaviour(own: pd.DataFrame) -> list[str]:
    own = own.reindex(columns=["settles_on", "turns", "sustained", "steps_per_turn", "is_birdcage"])
    turning, cages = own.dropna(subset="turns"), own["is_birdcage"].dropna()
    verdicts = turning["sustained"].map({True: "yes", False: "no"}).fillna("undecided")
    return [
        str(len(own)),
        _tally(own["settles_on"], len(own)),
        "" if (pace := own["steps_per_turn"].dropna()).empty else f"{pace.median():.2f}",
        _tally(turning["turns"].astype(int), len(own)),
        _tally(verdicts, len(own)),
        f"{int(cages.sum())} of {len(cages)}" if len(cages) else "",
    ]


def attractors(found: Measured, swept: Sequence[str], folder: Path) -> Section | None:
    if (table := _having(found, "settles_on")).empty:
        return _section("Attractors", found, [])
    figures.save_table(found.table, folder, "attractors")
    text = (
        "What does a network do when all its input stops? Where seeds differ, brackets count them."
    )
    method = (
        "It runs on from a state that its task visits. If that orbit comes to rest or repeats, "
        f"{STARTS} more look for other attractors."
    )
    if "turns" in table:
        method += (
            " Turns per trial are those of the mean state during the task, where single states "
            f"follow it (a locking of {LOCKING} or more). A rotation that does not go on without "
            "the cue is driven by the input."
        )
    if "is_birdcage" in table:
        method += " A birdcage is a ring of parallel bars, along which the output is read."
    headings = [*swept, "stage", "seeds", "settles on", "steps per turn (median)"]
    headings += ["turns per trial", "goes on without the cue", "birdcage"]
    rows = [[*names, *_behaviour(own)] for names, own in _rows(table, [*swept, PATH])]
    return _section("Attractors", found, [text, _table(headings, rows), method])


def _scores(own: pd.DataFrame) -> list[str]:
    by_seed = own.groupby("seed")[["loss", "accuracy"]]
    before, after = (ends.mean(skipna=False) for ends in (by_seed.nth(0), by_seed.nth(-1)))
    losses = [f"{scores['loss']:.3g}" for scores in (before, after)]
    return [*losses, *(f"{scores['accuracy']:.0%}" for scores in (before, after))]


def forgetting(found: Measured, swept: Sequence[str], folder: Path) -> Section | None:
    if (table := _having(found, "earlier_task")).empty:
        return _section("Forgetting", found, [])
    figures.save_table(found.table, folder, "forgetting")
    text = (
        "Can a network still do its earlier tasks? Each is scored through its own readout, before "
        "and after the last step of the row. These are means over seeds."
    )
    headings = [*swept, "stage", "earlier task", "loss before", "loss after"]
    headings += ["accuracy before", "accuracy after"]
    rows = [[*names, *_scores(own)] for names, own in _rows(table, [*swept, PATH, "earlier_task"])]
    return _section("Forgetting", found, [text, _table(headings, rows)])

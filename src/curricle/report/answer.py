"""The sections that every study has: the answer, the learning curves and the costs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from curricle.plot.cost import costs
from curricle.plot.curves import last_task, learning_curves, median_curves
from curricle.report import figures
from curricle.report.blocks import Block, Finding, Fold, Notice, Picture, Section, Table
from curricle.report.sample import Sample, listed, plural
from curricle.runner import wording
from curricle.runner.results import Results
from curricle.runner.tables import curve_table

_OPEN_TABLES = 4
_MOST_ANSWERS = 48
_GROUPS_A_FIGURE = 6
_MOST_FIGURES = 4
_MOST_CURRICULA = 30
_MOST_CURVES = 2000
_MOST_FAILURES = 3


def _missing(results: Results) -> Iterator[str]:
    status = results.status()
    counts, total = status.outcomes, sum(status.outcomes.values())
    if not status.finished:
        lacking = [f"{name} ({n} of {of})" for name, (n, of) in status.runs.items() if n < of]
        yield (
            f"Unfinished: {counts['pending']:,} of {total:,} stages are not trained yet, and are "
            f"missing from everything below. Finished runs: {listed(lacking)}."
        )
        yield from (line.partition(" (see ")[0] for line in status.failures[:_MOST_FAILURES])
    if count := counts.get("diverged"):
        after = f" and {counts['skipped']:,} after them skipped" if "skipped" in counts else ""
        yield f"{plural(count, 'stage')} diverged{after}. Such runs count as failed."
    if count := counts.get("exhausted"):
        yield f"{plural(count, 'stage')} ran out of epochs before meeting the criterion."


def answer(results: Results, gaps: Sequence[str], folder: Path) -> Section:
    comparison = results.compare()
    figures.save_table(comparison, folder, "comparison")
    groups = comparison["group"].nunique()
    blocks: list[Block] = [Notice(lines)] if (lines := [*_missing(results), *gaps]) else []
    started = comparison[comparison.groupby("group")["seeds"].transform("sum") > 0]
    for one in islice(wording.blocks(started, results.swept), _MOST_ANSWERS):
        table = Table(one.headings, one.rows)
        fold = Fold(f"Compare {plural(len(one.rows), 'curriculum')}", [table])
        blocks += [Finding(one.title, one.answer), table if groups <= _OPEN_TABLES else fold]
    if started.empty:
        return Section("Answer", [*blocks, "No run has finished yet."])
    if (shown := min(started["group"].nunique(), _MOST_ANSWERS)) < groups:
        blocks.append(f"These are {shown} of {groups} comparisons; figures/comparison.csv has all.")
    return Section("Answer", [*blocks, wording.NOTE])


def _pictures(
    table: pd.DataFrame,
    keys: Sequence[str],
    draw: Callable[[pd.DataFrame], tuple[Figure, pd.DataFrame]],
    path: Path,
    caption: str,
) -> Iterator[Block]:
    """A few figures of a few groups each, so that no study makes an endless one."""
    groups = table.groupby(list(keys), sort=False, dropna=False)
    pages = groups.ngroup() // _GROUPS_A_FIGURE
    places = groups["curriculum"].transform(lambda names: pd.factorize(names)[0])
    shown = (pages < _MOST_FIGURES) & (places < _MOST_CURRICULA)
    for index, (_, rows) in enumerate(table[shown].groupby(pages[shown])):
        name = f"{path.name}-{index + 1}" if index else path.name
        picture = Picture(figures.save(*draw(rows), path.parent, name), caption)
        yield Fold(f"More comparisons ({name}.png)", [picture]) if index else picture
    if not shown.all():
        yield (
            f"Only the first {_MOST_FIGURES * _GROUPS_A_FIGURE} comparisons, and the first "
            f"{_MOST_CURRICULA} curricula of each, are drawn. curricle.plot draws any others."
        )


def curves(results: Results, folder: Path) -> Section | None:
    entries = results.entries()
    stored = [entry for entry in entries if entry.summary and "training" in entry.step]
    if not stored:
        return None
    sample = Sample.of(stored, _MOST_CURVES)
    table = curve_table(entries, results.swept, set(sample.entries))
    table["target"] = last_task(table, results.swept)
    caption = (
        "The median test loss over seeds; a seed that has stopped keeps its last value. Left: the "
        "last stage, with a band between the quartiles if there are at most seven curricula. "
        "Right: all stages end to end, each for its median length. Pretraining is faint, and its "
        "loss is that of its own task."
    )
    if not table.groupby([*results.swept, "curriculum"], dropna=False)["is_target"].any().all():
        caption += " A curriculum that has not come to its target is under the last task it met."
    if any(entry.outcome == "diverged" for entry in stored):
        caption += " A cross at the top marks a median that has diverged."
    pictures = _pictures(
        table,
        [*results.swept, "target"],
        lambda rows: (learning_curves(rows), median_curves(rows)),
        folder / "learning-curves",
        caption,
    )
    return Section("Learning curves", [*pictures, *sample.rule()])


def cost(results: Results, folder: Path) -> Section | None:
    if (table := results.costs()).empty:
        return None
    caption = (
        "What each run took on its target, and in total from initialisation. "
        "A stage that curricula share is charged to each of them."
    )
    pictures = _pictures(
        table, ["group"], lambda rows: (costs(rows), rows), folder / "costs", caption
    )
    return Section("Cost", list(pictures))

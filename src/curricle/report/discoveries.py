"""The sections of a search for a curriculum, and of a transfer matrix."""

from pathlib import Path

import pandas as pd

from curricle import plot, search
from curricle.base.errors import InputError
from curricle.report import figures
from curricle.report.blocks import Block, Finding, Notice, Picture, Section, Table
from curricle.report.sample import plural
from curricle.report.survey import reachable, work
from curricle.runner.results import Results

_BUDGET = 600  # runs of the paper's size


def search_record(results: Results, folder: Path) -> Section | None:
    try:
        record = search.record_of(results)
    except InputError as error:
        return Section("Search", [Notice([str(error)])])
    if record is None:
        return None
    verdict, *details = str(record).splitlines()
    tried = pd.DataFrame([one.model_dump() for one in record.candidates])
    png = figures.save(plot.search_progress(record), tried, folder, "search")
    blocks: list[Block] = [
        Finding(f"{record.target}, from a pool of {plural(len(record.pool), 'task')}", verdict),
        " ".join(details),
        Picture(png, "Every candidate on the search's own seed and, last, the confirmed costs."),
    ]
    if record.finalists:
        rows = [
            [one.curriculum, str(one.converged), f"{one.updates:,}" if one.updates else ""]
            for one in record.finalists
        ]
        blocks.append(Table(["finalist", "seeds converged", "mean updates"], rows))
    return Section("Search", blocks)


def _predictors(results: Results, matrix: pd.DataFrame, workers: int | None) -> list[Block]:
    names = {*matrix["curriculum"], *matrix["baseline"]}
    runs = [one for one in results.entries(stage=-1) if one.summary and one.curriculum in names]
    if sum(work(results, entry) for entry in runs) > _BUDGET:
        return ["This study is too large to test predictors here; use search.transfer_of."]
    if reachable(results, runs)[1]:
        return ["No predictors of these costs were tested, since some stages cannot be run again."]
    found = search.transfer_of(results, workers=workers)
    if found is None or found.predictors.empty:
        return []
    table, folder = found.predictors, results.folder / "figures"
    figures.save_table(found.runs, folder, "transfer-runs")
    caption = (
        "How well cheap measures of the pretrained network rank the real cost, on targets and "
        "seeds that they were not chosen on. 0 is chance, and 1 a perfect ranking."
    )
    return [Picture(figures.save(plot.predictors(table), table, folder, "predictors"), caption)]


def transfer(results: Results, folder: Path, workers: int | None) -> Section | None:
    matrix = search.transfer_matrix(results)
    if not matrix["group"].duplicated().any():
        return None
    shown = matrix
    for keys, most in ((results.swept, 6), (["target"], 10), (["pretraining"], 20)):
        if keys:
            shown = shown[shown.groupby(keys, sort=False, dropna=False).ngroup() < most]
    caption = (
        "Speed-up on the target stage after each pretraining task, against solo training, with "
        "seed-paired 95% intervals. Bold ones leave out 1."
    )
    if len(shown) < len(matrix):
        caption += f" These are {len(shown)} of {len(matrix):,}; figures/transfer.csv has all."
    png = figures.save(plot.transfer_matrix(shown), matrix, folder, "transfer")
    return Section("Transfer", [Picture(png, caption), *_predictors(results, matrix, workers)])

"""Gather the sections of a report, and write it."""

from collections.abc import Sequence
from pathlib import Path

from curricle.base.files import publish
from curricle.report import answer, discoveries, html, settings, stages, viewer
from curricle.report.blocks import Section
from curricle.report.survey import survey
from curricle.runner.results import Results


def write(results: Results, *, workers: int | None = None, extra: Sequence[Section] = ()) -> Path:
    """Write `report.html` and `figures/` into the results' folder, and return the page's path.

    Args:
        results: Finished or under way.
        workers: Processes to analyse in; by default one for each core.
        extra: Sections of your own, which follow the answer.
    """
    folder, path = results.folder / "figures", results.folder / "report.html"
    found, swept = survey(results, workers), results.swept
    sections = [
        answer.answer(results, found.gaps, folder),
        *extra,
        discoveries.search_record(results, folder),
        answer.curves(results, folder),
        answer.cost(results, folder),
        discoveries.transfer(results, folder, workers),
        viewer.states(found.measured["frames"], swept),
        stages.rank(found.measured["rank"], folder),
        stages.attractors(found.measured["behaviour"], swept, folder),
        stages.similarity(found.measured["similarity"], folder),
        stages.forgetting(found.measured["forgetting"], swept, folder),
        settings.settings(results),
    ]
    page = html.render(results.name, settings.summary(results), list(filter(None, sections)))
    publish(path, page.encode(), overwrite=True)
    return path

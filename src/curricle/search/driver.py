"""Run a search from its study to its confirmed answer."""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curricle.base.errors import InputError
from curricle.runner.devices import Crew
from curricle.runner.execute import pool_for
from curricle.runner.manifest import manifest_of
from curricle.runner.results import Results
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.search.bestfile import BEST_NAME, supersede, write_best
from curricle.search.climb import Climb
from curricle.search.edits import describe
from curricle.search.problem import Problem
from curricle.search.record import RECORD_NAME, Confirmation, SearchRecord, found_address
from curricle.search.trials import Ledger, Trials
from curricle.study import Study


@dataclass(frozen=True, eq=False)
class Search:
    """A finished search. `str` gives its answer.

    Attributes:
        record: All that was tried, the confirmed speed-up, and the cost of the search.
        study: The curricula `solo` and `found`, which are equal if solo is recommended.
        results: Of that study, beside the winner as `rejected` if its gain was not confirmed.
    """

    record: SearchRecord
    study: Study
    results: Results

    @property
    def file(self) -> Path:
        """The study as a file."""
        return self.results.folder / BEST_NAME

    def __repr__(self) -> str:
        return str(self.record)


def run(
    study: Study | str | Path,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    progress: bool = True,
) -> Search:
    """Look for the curriculum that meets a target's criterion in the fewest total updates.

    The search trains on seeds of its own, and confirms its winner on the study's. It is safe to
    interrupt and to call again, and its answer depends on the study alone.

    Args:
        study: A `Study` with `search` in place of `curricula`, its file, or a bundled name.
        out: The folder for results; by default `runs/` and the study's name.
        workers: By default one for each core.
        progress: Show progress on stderr.

    Raises:
        InputError: The study is at fault. Nothing was written.
        RunError: Some stages raised. All others are stored.
    """

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr, flush=True)

    problem = _problem(study)
    store, solo = Store.of(problem.source.name, out), [problem.target]
    store.check_format()
    with pool_for(Tree.of(problem.widest), workers) as pool:
        if not store.manifests():  # this claims the folder, or refuses one that is not ours
            store.register(_results(problem.study({"solo": solo}), store).manifest)
        trials = Trials(problem, store, pool)
        climb = Climb(problem, trials, say)
        prefix = climb.winner()
        winner = [*(lesson.table(problem.epoch) for lesson in prefix), problem.target]

        say(f"Training on the study's {len(problem.source.seeds)} seeds.")
        both = problem.study({"solo": solo, "found": winner})
        Crew(Tree.of(both), pool).train(store, both.seeds, progress=progress)

    trained, ledger = _results(both, store), Ledger()
    ledger.charge(trained.entries())
    confirmation = _confirm(trained, describe(prefix, problem.target)) if prefix else None
    rejected = {"rejected": winner} if confirmation and not confirmation.holds else {}
    curricula: dict[str, list[Any]] = {"solo": solo, "found": solo if rejected else winner}
    best, shown_study = problem.study(curricula), problem.study(curricula | rejected)
    record = SearchRecord(
        target=problem.target,
        pool=list(problem.pool),
        budget=problem.settings.budget,
        spent=trials.spent,
        confirmation_spent=ledger.spent,
        seeds=list(problem.seeds),
        candidates=climb.candidates,
        finalists=climb.finalists,
        confirmation=confirmation,
        address=str(found_address(_results(best, store).manifest)),
    )
    shown_study.source = write_best(problem, curricula["found"], store.root, str(record))
    supersede(store.root / RECORD_NAME, record.model_dump_json(indent=1).encode())
    results = _results(shown_study, store)
    store.register(results.manifest)
    return Search(record, best, results)


def _problem(study: Study | str | Path) -> Problem:
    if isinstance(study, Study):
        return Problem(study)
    source = Study.from_file(study)
    try:
        return Problem(source)
    except InputError as error:
        raise InputError(f"{study}: {error}") from error.__cause__


def _results(study: Study, store: Store) -> Results:
    return Results(store, manifest_of(study, Tree.of(study)), study)


def _confirm(results: Results, curriculum: str) -> Confirmation:
    solo, found = results.compare("updates").to_dict("records")
    low, high = (found[f"total_speedup_{end}"] for end in ("low", "high"))
    return Confirmation(
        curriculum=curriculum,
        seeds=found["seeds"],
        converged=found["converged"],
        solo_converged=solo["converged"],
        updates=found["total_cost"],
        solo_updates=solo["total_cost"],
        speedup=found["total_speedup"],
        speedup_low=None if math.isnan(low) else low,
        speedup_high=None if math.isnan(high) else high,
        bound=found["bound"],
    )

"""Apply analyses to stored stages, in parallel, and gather their rows into tidy tables."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from curricle import analysis
from curricle.base.errors import InputError, suggest
from curricle.base.usercode import reference
from curricle.runner.analysis_cache import Cache, cache_key
from curricle.runner.entries import Entry
from curricle.runner.subjects import Recipe, Source
from curricle.runner.workers import Pool, worker_count
lazy from curricle.kernels.cache import keep_xla_code

Rows = list[dict[str, Any]]
BUILT_IN = (
    *("scores", "forgetting", "rank", "rank_curve", "similarity", "dimension", "birdcage", "phase"),
    *("attractors", "rotation", "fixed_points", "lyapunov", "flow", "recovery"),
)


@dataclass(frozen=True, eq=False)
class Request:
    """An analysis, by its name or as a function of a `Subject`, for some stages."""

    analysis: str | Callable[..., Any]
    entries: Sequence[Entry]
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def function(self) -> Callable[..., Any]:
        if not callable(function := self.analysis):
            if function not in BUILT_IN:
                raise InputError(
                    f"there is no analysis {function!r}; {suggest(function, BUILT_IN)}"
                )
            function = getattr(analysis, function)
        try:
            inspect.signature(function).bind(None, **self.options)
        except TypeError as error:
            raise InputError(f"{reference(function)}: {error}") from None
        return function

    @cached_property
    def key(self) -> str | None:
        """What its rows are cached under. A user's function has none, so it always runs."""
        ours = inspect.isfunction(self.function) and reference(self.function).startswith(
            "curricle."
        )
        return cache_key(self.function, self.options) if ours else None


def _plain(value: Any) -> Any:
    return value.item() if getattr(value, "shape", None) == () else value


def _rows(result: Any) -> Rows:
    if isinstance(result, pd.DataFrame):
        result = result.to_dict("records")
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    many = [] if result is None else result if isinstance(result, list) else [result]
    rows = [row if isinstance(row, Mapping) else {"value": row} for row in many]
    return [{name: _plain(value) for name, value in row.items()} for row in rows]


def _measure(recipe: Recipe, calls: Sequence[tuple[Any, Mapping[str, Any], bool]]) -> list[Rows]:
    """One of our analyses that does not apply to this stage says why in a note."""
    subject, results = recipe.subject(), []
    for function, options, ours in calls:
        try:
            results.append(_rows(function(subject, **options)))
        except (InputError, np.linalg.LinAlgError) as error:
            if not ours:
                raise
            results.append([{"note": str(error)}])
    return results


def _measure_in_worker(*job: Any) -> list[Rows]:
    keep_xla_code()
    return _measure(*job)


def _in_parallel(jobs: Sequence[tuple[Any, ...]], workers: int | None) -> Iterator[tuple[int, Any]]:
    """The place and result of each job, as they finish."""
    if (size := min(worker_count(workers), len(jobs))) <= 1:
        yield from ((index, _measure(*job)) for index, job in enumerate(jobs))
        return
    waiting = list(enumerate(jobs))[::-1]
    with Pool[int](size) as pool:
        while waiting or pool.busy:
            while waiting and pool.busy < size:
                index, job = waiting.pop()
                pool.submit(index, _measure_in_worker, *job)
            yield from ((index, future.result()) for index, future in pool.finished())


def tables(
    source: Source, requests: Sequence[Request], *, workers: int | None = None
) -> list[pd.DataFrame]:
    """A table for each request. A stage is loaded and run once for all that ask about it."""
    asked: dict[Any, tuple[Entry, dict[Request, None]]] = {}
    for request in requests:
        for entry in filter(attrgetter("has_network"), request.entries):
            asked.setdefault(source.identity(entry), (entry, {}))[1][request] = None

    found: dict[tuple[Any, Request], Rows] = {}
    jobs, lacking = [], []
    for identity, (entry, own) in asked.items():
        cache = Cache(source.history(entry))
        found |= {(identity, one): cache.rows[one.key] for one in own if one.key in cache.rows}
        if missing := [one for one in own if one.key not in cache.rows]:
            calls = [(one.function, one.options, bool(one.key)) for one in missing]
            jobs.append((source.recipe(entry), calls))
            lacking.append((identity, cache, missing))
    for index, results in _in_parallel(jobs, workers):
        identity, cache, missing = lacking[index]
        found |= {(identity, one): rows for one, rows in zip(missing, results, strict=True)}
        cache.add({one.key: found[identity, one] for one in missing if one.key})

    def table(request: Request) -> pd.DataFrame:
        labelled = [
            _labelled(entry, row)
            for entry in filter(attrgetter("has_network"), request.entries)
            for row in found[source.identity(entry), request]
        ]
        names = [*request.entries[0].labels(), "is_target"] if request.entries else []
        return pd.DataFrame(labelled) if labelled else pd.DataFrame(columns=names)

    return [table(request) for request in requests]


def _labelled(entry: Entry, row: Mapping[str, Any]) -> dict[str, Any]:
    labels = entry.labels() | {"is_target": entry.is_target}
    if clash := labels.keys() & row.keys():
        raise InputError(f"the analysis returns {min(clash)!r}, which names the stage; rename it")
    return {**labels, **row}

"""The analysis behind the viewer: a run's states in 3-D, from before training to its last stage.

Its rows are cached under the text of this file, so it uses no other part of the report.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curricle.analysis.subject import Lesson, Row, Subject
from curricle.base.arrays import Floats

DOTS = 1200
SNAPSHOTS = 4  # at most, in a stage
MISSING = 255  # the code of a state that has no such label
_MOST_CATEGORIES = 7
_MOST_LABELS = 8
_MOST_TARGETS = 3


class _Cloud(NamedTuple):
    """Centred states. Each spread is a covariance with a trace of 1, so all stages weigh alike."""

    states: Floats
    spread: Floats
    spread_over_time: Floats  # of the mean state at each time in the trial, if trials have times

    @classmethod
    def of(cls, states: Floats, time: NDArray[Any] | None) -> _Cloud:
        states = np.pad(states - states.mean(axis=0), ((0, 0), (0, max(0, 3 - states.shape[1]))))
        means = states if time is None else pd.DataFrame(states).groupby(time).transform("mean")
        spreads = (one.T @ one / (np.vdot(one, one) or 1) for one in (states, np.asarray(means)))
        return cls(states, *spreads)


def _packed(array: NDArray[Any], dtype: str) -> str:
    """Rounded to whole numbers, as base64."""
    return base64.b64encode(np.round(array).astype(dtype).tobytes()).decode()


def _colouring(values: NDArray[Any], *, ordered: bool = False, wraps: bool = False) -> Row | None:
    """A code for each state on one of the viewer's scales, and the words of the key."""
    codes, levels = pd.factorize(values, sort=values.dtype.kind != "O")
    if len(levels) < 2:
        return None
    is_text = values.dtype.kind not in "iuf"
    if is_text or (len(levels) <= _MOST_CATEGORIES and not ordered):
        key = [str(one) if is_text else f"{one:g}" for one in levels[:_MOST_CATEGORIES]]
        codes = np.where((codes < 0) | (codes >= len(key)), MISSING, codes)
        return {"scale": "categories", "key": key, "codes": _packed(codes, "u1")}
    low, high, scale = float(levels[0]), float(levels[-1]), "cyclic" if wraps else "sequential"
    if low < 0 < high:
        low, high, scale = -max(-low, high), max(-low, high), "diverging"
    span = high - low + wraps  # one step's room keeps the first and last from sharing a colour
    codes = np.nan_to_num((values - low) / span * (MISSING - 1), nan=MISSING)
    key = [f"{low:.3g}", f"{high:.3g}"]
    return {"scale": scale, "key": key, "reach": (high - low) / span, "codes": _packed(codes, "u1")}


def _colourings(subject: Subject, picks: NDArray[np.intp]) -> Row:
    """By name, each colouring that tells some of the picked states from others."""
    labels = {name: subject.label(name)[picks] for name in list(subject.run.labels)[:_MOST_LABELS]}
    repeats, found = bool(np.any(labels.pop("trial", 0))), {}
    if "time" in labels:
        found["time in trial"] = _colouring(labels.pop("time"), ordered=True, wraps=repeats)
    targets = subject.targets[picks].T[:_MOST_TARGETS]
    for index, values in enumerate(targets):
        found[f"target {index + 1}" if len(targets) > 1 else "target"] = _colouring(values)
    found = found | {name: _colouring(values) for name, values in labels.items()}
    return {name: colouring for name, colouring in found.items() if colouring}


def _moments(subject: Subject) -> Iterator[tuple[str, Lesson, bool]]:
    """Each moment's name, a lesson that ends there, and whether a stage does."""
    first = subject.history[0]
    yield "before training", replace(first, final=first.start), False
    for stage, lesson in enumerate(subject.history):
        inner = list(lesson.networks)[1:-1]
        places = np.linspace(-1, len(inner), min(len(inner), SNAPSHOTS) + 2)[1:-1]
        for update in (inner[round(place)] for place in places):
            name = f"{stage}: {lesson.name}, update {update:,}"
            yield name, replace(lesson, final=lesson.networks[update]), False
        yield f"{stage}: {lesson.name}", lesson, True


def _top_axes(covariance: Floats, count: int) -> Floats:
    """(units, count). Activity that is flat or dead has axes too, and shows as what it is."""
    axes = np.linalg.eigh(covariance)[1][:, ::-1][:, :count]
    return axes * np.sign(axes[abs(axes).argmax(axis=0), range(count)])


def _fixed_views(stages: Sequence[_Cloud], readout: Floats) -> dict[str, Floats]:
    """The axes that all moments of a run share. The output's need a single one that is alive."""
    shared = {"shared": _top_axes(np.sum([stage.spread for stage in stages], axis=0), 3)}
    if len(readout) > 1 or readout.size < 3 or not readout.any():
        return shared
    outside = np.linalg.svd(readout)[2][1:]
    over_time = np.sum([stage.spread_over_time for stage in stages], axis=0)
    plane = outside.T @ _top_axes(outside @ over_time @ outside.T, 2)
    return {"output": np.hstack([readout.T / np.linalg.norm(readout), plane]), **shared}


def frames(subject: Subject) -> list[Row]:
    """A row for each moment of the run, with its states in each of the viewer's sets of axes."""
    rows, clouds, stages = list[Row](), [], []
    for name, lesson, ends_stage in _moments(subject):
        moment = subject if lesson is subject.lesson else Subject([lesson])
        states = moment.run.rates[moment.settled][picks := moment.some(DOTS)].astype(float)
        if np.isfinite(states).all():
            time = moment.label("time")[picks] if "time" in moment.run.labels else None
            rows.append({"moment": name, "colourings": _colourings(moment, picks), "views": {}})
            clouds.append(_Cloud.of(states, time))
            stages += [clouds[-1]] * ends_stage
    if not stages:
        return []
    fixed = _fixed_views(stages, subject.network.w_out.astype(float))
    views = [fixed | {"own": _turned(_top_axes(one.spread, 3), fixed["shared"])} for one in clouds]
    for name in views[0]:
        points = [cloud.states @ own[name] for cloud, own in zip(clouds, views, strict=True)]
        radius = max(np.linalg.norm(one, axis=1).max() for one in points) or 1.0
        for row, cloud, own, dots in zip(rows, clouds, views, points, strict=True):
            held = round(float(np.trace(own[name].T @ cloud.spread @ own[name])), 3)
            row["views"][name] = {"points": _packed(dots / radius * 32767, "<i2"), "held": held}
    return rows


def _turned(axes: Floats, towards: Floats) -> Floats:
    """The same space, in the orthonormal axes that lie nearest to others."""
    left, _, right = np.linalg.svd(axes.T @ towards)
    return axes @ left @ right

"""The loss of `before + (after - before)` as the change is truncated to each rank by SVD."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, SupportsFloat, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError, suggest

Loss = Callable[[NDArray[Any]], SupportsFloat]
Rule = Literal["solved", "relative"]

_SLACK = 1.1  # "solved": no worse than this many times the full loss
_FRACTION = 0.05  # "relative": this share of the rank-0 loss


@dataclass(frozen=True, eq=False)
class RankCurve:
    """The loss at every rank of the change, and the minimum rank by both rules."""

    losses: Floats  # (min(rows, columns) + 1,) indexed by rank; the last is the full loss
    singular_values: Floats  # (min(rows, columns),) of the change
    limit: float  # max(threshold, 1.1 * full loss)
    relative_limit: float  # 0.05 * rank-0 loss
    rank: int | None  # the first within `limit`; None if training never converged
    relative_rank: int | None  # the first within `relative_limit`; None also if none is


def rank_curve(
    before: ArrayLike,
    after: ArrayLike,
    loss: Loss,
    *,
    threshold: float = 0.0,
    converged: bool = True,
) -> RankCurve:
    """`loss(before + U[:, :k] S[:k] V'[:k])` for k = 0, 1, ..., where U S V' = after - before.

    `before` and `after` are one weight matrix (rows, columns) at two stages. `loss` scores the
    model with that matrix replaced, and gets it in `after`'s precision. `threshold` is the loss
    below which the task counts as solved.
    A truncation whose loss is NaN has diverged, and counts as infinitely bad.
    """
    _check(threshold)
    change = _Change(before, after)
    full = change.full_loss(loss)
    losses = np.full(len(change.singular_values) + 1, full)
    losses[: change.rank] = list(change.truncated_losses(loss))
    limit, relative_limit = max(threshold, _SLACK * full), _FRACTION * float(losses[0])
    return RankCurve(
        losses,
        change.singular_values,
        limit,
        relative_limit,
        rank=_first_within(losses, limit) if converged else None,
        relative_rank=_first_within(losses, relative_limit) if converged else None,
    )


def minimum_rank(
    before: ArrayLike,
    after: ArrayLike,
    loss: Loss,
    *,
    threshold: float = 0.0,
    converged: bool = True,
    rule: Rule = "solved",
) -> int | None:
    """`rank_curve`'s `rank` (or `relative_rank`), in at most k + 2 calls of `loss` for rank k.

    Ranks are tried in order: the loss need not fall with rank, so bisection could miss the first.
    """
    if rule not in get_args(Rule):
        raise InputError(f"unknown rule {rule!r}; {suggest(str(rule), get_args(Rule))}")
    _check(threshold)
    change = _Change(before, after)
    if not converged:
        return None
    full = change.full_loss(loss)
    losses = chain(change.truncated_losses(loss), [full])
    unchanged = next(losses)
    limit = max(threshold, _SLACK * full) if rule == "solved" else _FRACTION * unchanged
    return _first_within(chain([unchanged], losses), limit)


def truncate(before: ArrayLike, after: ArrayLike, *, rank: int) -> NDArray[Any]:
    """`before` plus the closest matrix of at most this rank to `after - before`."""
    return _Change(before, after).weights(arrays.count("rank", rank, least=0))


class _Change:
    """The SVD of a weight change, taken once."""

    def __init__(self, before: ArrayLike, after: ArrayLike) -> None:
        self.before = arrays.finite("before", before, "rows", "columns")
        self.after = arrays.finite("after", after, "rows", "columns")
        if self.before.shape != self.after.shape:
            raise InputError(
                f"before has shape {self.before.shape} and after {self.after.shape}; "
                "pass the same matrix at two stages"
            )
        change = np.subtract(self.after, self.before, dtype=np.float64)
        left, values, self.right = np.linalg.svd(change, full_matrices=False)
        self.left, self.singular_values = left * values, values
        # Weights are rounded at their own scale and precision, however small their change.
        entry = max(np.finfo(w.dtype).eps * abs(w).max() for w in (self.before, self.after))
        rounding = entry * np.sqrt(change.shape).sum()
        self.rank = int(np.sum(values > rounding + values[0] * len(values) * np.finfo(float).eps))

    def weights(self, rank: int) -> NDArray[Any]:
        return (self.before + self.left[:, :rank] @ self.right[:rank]).astype(self.after.dtype)

    def full_loss(self, loss: Loss) -> float:
        full = float(loss(self.after.copy()))
        if not 0 <= full < math.inf:
            raise InputError(f"loss(after) is {full}; pass a loss that is finite and at least 0")
        return full

    def truncated_losses(self, loss: Loss) -> Iterator[float]:
        """Lazily, for each rank below the change's own; from there on the loss is the full one."""
        for rank in range(self.rank):
            value = float(loss(self.weights(rank)))
            yield math.inf if math.isnan(value) else value


def _check(threshold: float) -> None:
    if not 0 <= threshold < math.inf:
        raise InputError(f"threshold is {threshold}; pass a finite loss of at least 0")


def _first_within(losses: Iterable[float], limit: float) -> int | None:
    if math.isinf(limit):  # a share of a diverged loss is no standard to meet
        return None
    return next((rank for rank, value in enumerate(losses) if value <= limit), None)

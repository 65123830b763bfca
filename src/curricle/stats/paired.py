"""Student's t on paired values. At five seeds a bootstrap covers too little to be used."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtr, stdtrit


class Estimate(NamedTuple):
    """A value, its interval, and the two-sided p-value against no effect. NaN if unknown."""

    value: float
    low: float
    high: float
    p_value: float


def mean_interval(values: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The mean of independent values, tested against zero."""
    sample = np.asarray(values, float)
    count, mean = len(sample), float(sample.mean()) if len(sample) else math.nan
    if count < 2:
        return Estimate(mean, math.nan, math.nan, math.nan)
    error = float(sample.std(ddof=1)) / math.sqrt(count)
    if error <= 1e-12 * abs(mean):
        # Whole epochs can all tie. Then t would be certain, which the sign test is not.
        chance = 0.5 ** (count - 1)
        end = mean if chance < 1 - level else math.nan
        return Estimate(mean, end, end, chance if mean else 1.0)
    reach = error * float(stdtrit(count - 1, (1 + level) / 2))
    return Estimate(
        mean, mean - reach, mean + reach, 2 * float(stdtr(count - 1, -abs(mean) / error))
    )


def paired_ratio(above: ArrayLike, below: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The geometric mean of `above / below` over pairs of positive values, tested against one."""
    logs = mean_interval(np.log(np.asarray(above, float) / np.asarray(below, float)), level=level)
    return Estimate(math.exp(logs.value), math.exp(logs.low), math.exp(logs.high), logs.p_value)


def share_interval(hits: int, trials: int, *, level: float = 0.95) -> Estimate:
    """A proportion with Clopper and Pearson's exact interval, and no test."""
    tail = (1 - level) / 2
    low = betaincinv(hits, trials - hits + 1, tail) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1.0
    return Estimate(hits / trials, float(low), float(high), math.nan)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """P-values corrected for the whole family. NaN is no test, and stays NaN."""
    corrected = np.array(p_values, float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    scaled = corrected[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return corrected

"""Standard normal numbers as a pure function of a seed and a counter.

`jax.random.normal` takes longer on a CPU than a whole recurrence. This is written in operators
alone, so that it serves both JAX's arrays and the kernel's vector registers.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

_GOLDEN = np.uint32(0x9E3779B9)

# A minimax fit of sqrt(2) erfinv(u) / u in w = -log(1 - u^2) on [0, 16], good to 3e-7.
_ABOVE = (1.04979404e-05, 0.00114247829, 0.0136783087, 0.102284563, 0.498185347, 1.25331449)
_BELOW = (0.000122356473, 0.00317607656, 0.0330241162, 0.135702128, 1.0)


def _scramble(bits: Any) -> Any:
    """MurmurHash3's finaliser: one to one, and each bit in flips half of the bits out."""
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return bits ^ bits >> 16


def quantile(bits: Any, log: Callable[[Any], Any]) -> Any:
    """The normal number that the top 24 of 32 bits stand for. The largest is 5.4."""
    # Odd multiples of 2^-24 lie evenly and strictly between -1 and 1, and are exact in float32.
    u = ((bits >> 8).astype(np.float32) - (2**23 - 0.5)) * 2.0**-23
    w = 0.0 - log((1.0 - u) * (1.0 + u))
    above, below = (reduce(lambda total, c: total * w + c, fit) for fit in (_ABOVE, _BELOW))
    return u * above / below


def normal(seed: Any, counter: Any, log: Callable[[Any], Any]) -> Any:
    """Float32 numbers from unsigned 32-bit seeds and counters, given the logarithm to use."""
    # The seed enters twice, or one seed's numbers would be another's, shifted.
    first = _scramble(seed + _GOLDEN)
    spread = counter * _GOLDEN + first
    return quantile(_scramble((spread ^ spread >> 15) + _scramble(first + _GOLDEN)), log)

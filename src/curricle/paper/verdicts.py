"""One rule for every claim: where does the effect's 95% interval lie?"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from curricle.stats import Estimate

HOLDS, FAILS, INCONCLUSIVE = "holds", "does not hold", "inconclusive"

# A case's name, its effect, and the number of independent values behind that.
Case = tuple[str, Estimate, int]


@dataclass(frozen=True)
class Claim:
    """A statement that is true if the effect lies between `above` and `below`.

    A claim of no difference has a margin on each side, so wide intervals confirm nothing.
    """

    key: str
    statement: str
    measure: str
    cases: Callable[[Any], Iterable[Case]]
    above: float = -math.inf
    below: float = math.inf

    @property
    def test(self) -> str:
        if math.isfinite(self.above) and math.isfinite(self.below):
            return f"{self.above:g} to {self.below:g}"
        return f"above {self.above:g}" if math.isfinite(self.above) else f"below {self.below:g}"

    def verdict(self, effect: Estimate) -> str:
        if self.above < effect.low and effect.high < self.below:
            return HOLDS
        if effect.high <= self.above or effect.low >= self.below:
            return FAILS
        return INCONCLUSIVE

"""Trials that end in a choice between two answers. These tasks share one readout."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from curricle.base.settings import Natural, NonNegative, Positive, one_of
from curricle.tasks.durations import Duration
from curricle.tasks.task import Loss, random_signs
from curricle.tasks.trials import Period, Plan, TrialTask

_WAIT = np.array([1, 0, 0], np.float32)[:, None, None]


class _Choice(TrialTask):
    """The answer is -1 or +1: one output under the MSE, else the classes wait, -1 and +1."""

    loss: Loss = "mse"

    @property
    def objective(self) -> str:
        return self.loss

    @property
    def output_width(self) -> int:
        return 1 if self.loss == "mse" else 3

    @property
    def readout_kind(self) -> str:
        return f"choice:{self.output_width}"

    def _ask(self, choice: NDArray[Any], **labels: NDArray[Any]) -> Plan:
        labels["choice"] = choice
        if self.loss == "mse":
            return Plan(choice[None], labels)
        return Plan(choice == np.array([[0], [-1], [1]]), labels, rest=_WAIT)


class _NoisyEvidence(_Choice):
    stimulus: Duration = (15, 25)
    delay: Duration = (0, 5)
    noise: NonNegative = 0.3
    coherences: Annotated[tuple[Positive, ...], Field(min_length=1)] = (0.15, 0.25, 0.4)

    def _draw_coherences(self, rng: np.random.Generator, shape: Any) -> NDArray[Any]:
        signed = np.array([*self.coherences, *(-size for size in self.coherences)])
        return signed[rng.integers(len(signed), size=shape)]


class Decision(_NoisyEvidence):
    """Report whether the mean of a noisy stimulus was positive or negative.

    The mean is one of `coherences`, with either sign. `feature` names the channel, which is one of
    the two in `ContextDecision`.
    """

    kind = "decision"
    senses = ("motion",)
    feature: Annotated[str, one_of("motion", "colour")] = "motion"

    @property
    def channels(self) -> tuple[str, ...]:
        return ("go", self.feature)

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        levels[0, :, Period.STIMULUS] = coherence = self._draw_coherences(rng, levels.shape[1])
        return self._ask(np.sign(coherence), coherence=coherence)


class ContextDecision(_NoisyEvidence):
    """Decide on motion or on colour, as a context cue says, and ignore the other.

    After Mante et al. (2013). The label `context` is 0 for motion and 1 for colour.
    """

    kind = "context_decision"
    senses = ("motion", "colour")

    @property
    def channels(self) -> tuple[str, ...]:
        return (*super().channels, "attend_motion", "attend_colour")

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        trials = np.arange(levels.shape[1])
        levels[:2, :, Period.STIMULUS] = both = self._draw_coherences(rng, (2, len(trials)))
        context = rng.integers(2, size=len(trials))
        levels[2 + context, trials, : Period.PADDING] = 1
        coherence = both[context, trials]
        labels = {"context": context, "motion": both[0], "colour": both[1], "coherence": coherence}
        return self._ask(np.sign(coherence), **labels)


class ParametricMemory(_Choice):
    """Hold a magnitude over a delay, and report whether a second one is larger.

    The smaller of the two is uniform from 0.25 to 1.5, and the larger exceeds it by `gap`.
    """

    kind = "parametric_memory"
    senses = ("magnitude",)
    stimulus: Duration = 5
    delay: Duration = (5, 15)
    probe: Duration = 5
    gap: Positive = 0.3

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        smaller, choice = (
            rng.uniform(0.25, 1.5, levels.shape[1]),
            random_signs(rng, levels.shape[1]),
        )
        levels[0, :, Period.STIMULUS] = first = smaller + self.gap * (choice < 0)
        levels[0, :, Period.PROBE] = second = smaller + self.gap * (choice > 0)
        return self._ask(choice, first=first, second=second)


class MatchToSample(_Choice):
    """Hold a direction over a delay, and report whether a second one is the same.

    Both are among `directions` evenly spaced ones. Half of the trials match, and ask for +1. The
    second direction comes on `probe` steps before the go cue, and stays on.
    """

    kind = "match_to_sample"
    senses = ("cos", "sin")
    shown = (Period.STIMULUS, Period.PROBE, Period.REACTION, Period.RESPONSE)
    stimulus: Duration = 5
    delay: Duration = (1, 15)
    probe: Duration = 0
    directions: Annotated[Natural, Field(ge=2)] = 4

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        trials = levels.shape[1]
        first, choice = rng.integers(self.directions, size=trials), random_signs(rng, trials)
        second = (first + (choice < 0) * rng.integers(1, self.directions, trials)) % self.directions
        angles = np.array([first, second]) * (2 * np.pi / self.directions)
        points = np.array([np.cos(angles), np.sin(angles)])
        levels[:, :, Period.STIMULUS] = points[:, 0]
        levels[:, :, Period.PROBE : Period.PADDING] = points[:, 1, :, None]
        return self._ask(choice, first=angles[0], second=angles[1])

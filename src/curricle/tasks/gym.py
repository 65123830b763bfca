"""Supervised tasks from NeuroGym, by id."""

import warnings
from functools import cache
from importlib.metadata import version
from typing import Any
lazy from unittest.mock import patch

import numpy as np

from curricle.base.errors import InputError, suggest
from curricle.base.seeding import digest
from curricle.base.settings import Natural
from curricle.tasks.probed import PROBE_SEQUENCES, PROBE_STEPS, Probed
from curricle.tasks.task import Batch

_INSTALL = 'pip install ".[neurogym]" && pip install --no-deps neurogym'


@cache
def _registered(typed: str) -> Any:
    """The recipe for an id, which may lack its `-v0`."""
    try:
        import gymnasium
        import neurogym  # noqa: F401  (importing it registers its tasks)
    except ImportError as error:
        raise InputError(f"{error}; in the checkout, run {_INSTALL}") from None
    known = gymnasium.registry
    if not (spec := known.get(typed) or known.get(f"{typed}-v0")):
        own = [name for name, it in known.items() if str(it.entry_point).startswith("neurogym")]
        raise InputError(f"NeuroGym has no task {typed!r}; {suggest(typed, own)}")
    entry: Any = spec.entry_point
    create = entry if callable(entry) else gymnasium.envs.registration.load_env_creator(entry)
    return create, spec.kwargs


class NeuroGym(Probed):
    """Any supervised NeuroGym task, by its `id`; other keys go to the environment.

    A sequence holds `trials` trials, back to back. Inputs are shared by position, and tasks with
    as many actions share a readout.
    """

    kind = "neurogym"
    id: str
    trials: Natural = 1

    def _environment(self, rng: np.random.Generator) -> Any:
        """A new environment in which every generator draws from `rng`.

        `env.seed` is not enough: some tasks draw as they are built, and some keep a schedule or a
        generator that it does not reach.
        """
        create, defaults = _registered(self.id)
        legacy = np.random.RandomState(rng.bit_generator)
        with (
            warnings.catch_warnings(action="ignore"),
            patch.object(np.random, "RandomState", lambda seed=None: legacy),
            patch.object(np.random, "default_rng", lambda seed=None: rng),
        ):
            return create(**defaults | self.options)

    def draw(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        env = self._environment(rng)
        with warnings.catch_warnings(action="ignore"):  # NeuroGym's wrappers upset Gymnasium
            new_trial = env.get_wrapper_attr("new_trial")
            if rng.random() < 0.5:  # else a task that takes turns would always begin the same way
                new_trial()
            seen, wanted = [], []
            for _ in range(batch_size * self.trials):
                new_trial()
                trial = env.unwrapped
                seen.append(trial.ob.reshape(len(trial.ob), -1).astype(np.float32))
                wanted.append(np.array(trial.gt))

        lengths = np.array([len(trial) for trial in seen])
        totals = lengths.reshape(batch_size, self.trials).sum(axis=1, keepdims=True)
        within = np.arange(totals.max()) < totals

        def padded(pieces: Any) -> Any:
            joined = np.concatenate(pieces)
            array = np.zeros((*within.shape, *joined.shape[1:]), joined.dtype)
            array[within] = joined
            return array

        time = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
        number = (np.arange(len(lengths)) % self.trials).repeat(lengths)
        targets, labels = padded(wanted), {"time": padded([time]), "trial": padded([number])}
        if actions := getattr(env.action_space, "n", None):
            if targets.max() >= actions:
                raise InputError("its targets are not among its actions")
            targets = np.eye(actions, dtype=np.float32)[targets]
        return Batch(padded(seen), targets, within, labels=labels)

    def try_out(self, rng: np.random.Generator) -> Batch:
        _registered(self.id)
        try:
            return self.draw(rng, PROBE_SEQUENCES, PROBE_STEPS)
        except Exception as error:
            raise InputError(
                f"{self.id} gives no supervised trials ({error}); check its options, "
                "or choose a task that has a target for every step"
            ) from error

    def usual_loss(self) -> str | None:
        discrete = hasattr(self._environment(np.random.default_rng(0)).action_space, "n")
        return "cross_entropy" if discrete else None

    @property
    def longest_trial(self) -> int:
        return self._probe.steps

    @property
    def default_criterion(self) -> dict[str, Any]:
        """Several tasks have trials without evidence, which keep any observer below 90%."""
        if self.objective == "mse":
            return super().default_criterion
        return {"accuracy": 0.8, "epochs": 3}

    def fingerprint(self) -> str:
        return digest([super().fingerprint(), version("neurogym"), self._probe.digest])

"""A user's own task: one NumPy function."""

import inspect
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from curricle.base.errors import InputError, suggest
from curricle.base.seeding import digest
from curricle.base.settings import Natural, parse
from curricle.base.usercode import reference
from curricle.tasks.probed import PROBE_SEQUENCES, PROBE_STEPS, Probed
from curricle.tasks.source import code_digest, is_installed

_PER_CALL = ("rng", "batch_size", "steps")


class Custom(Probed):
    """Your own NumPy function `f(rng, batch_size, steps, **options)`; see `from_function`.

    Attributes:
        found_as: The `module:name` that a study gave, if that is not the function's own.
    """

    kind = "custom"
    function: Callable[..., Any] = Field(exclude=True)
    found_as: str | None = Field(default=None, exclude=True)
    min_steps: Natural = 1

    @model_validator(mode="after")
    def _fix_fingerprint(self) -> Self:
        _ = self._code  # now, before the file is edited or the function travels to a worker
        return self

    @cached_property
    def _code(self) -> str:
        return code_digest(self.function)

    def draw(self, rng: np.random.Generator, batch_size: int, steps: int) -> Any:
        return self.function(rng, batch_size, steps, **self.options)

    def try_out(self, rng: np.random.Generator) -> Any:
        self._check_signature()
        steps = max(PROBE_STEPS, self.min_steps)
        try:
            return self.draw(rng, PROBE_SEQUENCES, steps)
        except Exception as error:
            stack = traceback.extract_tb(error.__traceback__)
            frames = [frame for frame in stack if not frame.filename.endswith(".pyx")]
            own = [frame for frame in frames if not is_installed(frame.filename)]
            place = (own or frames)[-1]
            raise InputError(
                f"{reference(self.function)} failed with batch_size={PROBE_SEQUENCES} and "
                f"steps={steps}, at {place.filename}, line {place.lineno}: {error!r}"
            ) from error

    def _check_signature(self) -> None:
        signature = inspect.signature(self.function)
        takes = list(signature.parameters.values())
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in takes):
            names = [parameter.name for parameter in takes[len(_PER_CALL) :]]
            for option in self.options.keys() - names:
                known = [*names, *OWN_SETTINGS]
                raise InputError(f"unknown key {option!r}; {suggest(option, known)}")
        for name in OWN_SETTINGS:
            if name in signature.parameters and name in self.given() and name not in self.options:
                raise InputError(
                    f"{name} is both a setting of the task and an argument of the function; "
                    f"give the function's as options = {{ {name} = ... }}"
                )
        try:
            signature.bind(*_PER_CALL, **self.options)
        except TypeError as error:
            raise InputError(
                f"cannot call {reference(self.function)}({', '.join(_PER_CALL)}, **options): "
                f"{error}; change its arguments or the task's options"
            ) from None

    @property
    def longest_trial(self) -> int:
        overran = self._probe.steps > max(PROBE_STEPS, self.min_steps)
        return self._probe.steps if overran else self.min_steps

    @property
    def readout_kind(self) -> str:
        return f"{reference(self.function)}:{self.output_width}"

    def table(self) -> dict[str, Any]:
        return {"kind": self.found_as or reference(self.function), **self.content()}

    def identity(self) -> str:
        return digest([reference(self.function), self.options])

    def fingerprint(self) -> str:
        return digest([self.identity(), super().fingerprint(), self._code, self._probe.digest])


OWN_SETTINGS = ("loss", "inputs", "classes", "min_steps", "head")


def from_function(function: Callable[..., Any], /, **settings: Any) -> Custom:
    """A task from `function(rng, batch_size, steps, **options)`.

    The function returns `(inputs, targets)`, `(inputs, targets, mask)` or a `Batch`, each array
    (batch_size, at most `steps`, channels) or without the last axis. Integer targets without it
    are class numbers. It is called a few times now, to check it and to learn its shapes.

    Args:
        **settings: `loss`, `inputs` (names), `classes`, `min_steps` (the shortest sequence that
            the function can fill) and `head`. All others are its options.
    """
    return parse(Custom, {"function": function, **settings}, "task")

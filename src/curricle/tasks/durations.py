"""Lengths of time in steps: one number, or a range from which each trial draws its own."""

from numbers import Real
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from curricle.base.errors import InputError

Steps = int | tuple[int, int]


def span(duration: Steps) -> tuple[int, int]:
    """The shortest and the longest that a duration can be."""
    return (duration, duration) if isinstance(duration, int) else duration


def _is_steps(value: Any) -> bool:
    number = isinstance(value, Real) and not isinstance(value, bool)
    return number and float(value).is_integer() and value >= 0


def _read(typed: Any) -> Steps:
    ends = typed if isinstance(typed, list | tuple) else (typed, typed)
    if len(ends) != 2 or not all(map(_is_steps, ends)):
        raise InputError(f"{typed!r} should be a whole number of steps, or [shortest, longest]")
    shortest, longest = map(int, ends)
    if shortest > longest:
        raise InputError(f"put the shortest first: [{longest}, {shortest}]")
    return shortest if shortest == longest else (shortest, longest)


def _refuse_zero(duration: Steps) -> Steps:
    if span(duration)[0] == 0:
        raise InputError("should be at least 1 step")
    return duration


Duration = Annotated[Steps, BeforeValidator(_read)]
Lasting = Annotated[Duration, AfterValidator(_refuse_zero)]

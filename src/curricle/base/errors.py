"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the mend; the CLI prints it and exits with 2."""


class RunError(RuntimeError):
    """Some stages raised. The others are stored; the CLI prints the cause and exits with 1."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """Name the nearest known word or, if none is near, list them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(typed.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[nearest[0]]!r}?"
    return f"choose from {', '.join(map(repr, by_folded.values())) or 'nothing'}"

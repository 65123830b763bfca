"""Which input column of a network each channel of a task feeds."""

from collections.abc import Sequence

# An imported network's columns have no names until a task claims them, in order.
UNCLAIMED = ""


def assign_columns(
    channels: Sequence[str], wanted: Sequence[str]
) -> tuple[tuple[str, ...], list[int]]:
    """The network's channels once it has met `wanted`, and the column for each of `wanted`.

    A name finds the column of that name, or else claims one, or else gets a new one. Positions,
    which are names of digits, go first and in order, so that "1" is column 1 wherever it can be.
    """
    names = list(channels)
    last = max((int(name) for name in wanted if name.isdecimal()), default=-1)
    for name in (*map(str, range(last + 1)), *wanted):
        if name in names:
            continue
        if UNCLAIMED in names:
            names[names.index(UNCLAIMED)] = name
        else:
            names.append(name)
    return tuple(names), [names.index(name) for name in wanted]

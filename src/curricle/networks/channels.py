"""Which input column of a network each channel of a task feeds."""

from collections.abc import Sequence

# An imported network's columns have no names until a task claims them, in order.
UNCLAIMED = ""


def assign_columns(
    channels: Sequence[str], wanted: Sequence[str]
) -> tuple[tuple[str, ...], list[int]]:
    """The network's channels once it has met `wanted`, and the column for each of `wanted`.

    A name of digits is a position. Any other name finds its own column, or gets a new one.
    """
    names = list(channels)
    positions = {int(name) for name in wanted if name.isdecimal()}
    names += map(str, range(len(names), max(positions, default=-1) + 1))
    for position in positions:
        names[position] = names[position] or str(position)
    for name in wanted:
        if not name.isdecimal() and name not in names:
            if UNCLAIMED in names:
                names[names.index(UNCLAIMED)] = name
            else:
                names.append(name)
    return tuple(names), [int(name) if name.isdecimal() else names.index(name) for name in wanted]

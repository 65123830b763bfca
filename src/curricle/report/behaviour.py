"""The analysis behind the section on attractors: one row for a network."""

from collections import Counter
from contextlib import suppress

from curricle.analysis.motion import CYCLES, attractors
from curricle.analysis.shape import birdcage, phase_of
from curricle.analysis.subject import Row, Subject
from curricle.base.errors import InputError

_COUNTED = ("fixed point", "periodic orbit")  # a short orbit covers too little of other kinds
STARTS = 32
LOCKING = 0.5  # below it only the mean state turns, and the single states do not follow


def behaviour(subject: Subject) -> Row:
    """What it settles on without input and, if its trials repeat, how it turns during them."""
    [first] = attractors(subject, starts=1)
    kinds = Counter([first["kind"]])
    if first["period"]:  # other starts are cheap where orbits close, and dear where they do not
        others = attractors(subject, starts=STARTS, max_steps=2048)
        kinds |= Counter(row["kind"] for row in others if row["kind"] != "undecided")
    names = [f"{n} {kind}s" if n > 1 and kind in _COUNTED else kind for kind, n in kinds.items()]
    row = {"settles_on": " and ".join(sorted(names)), "steps_per_turn": first["steps_per_turn"]}
    if "trial" not in subject.run.labels or not subject.label("trial").any():
        return row
    with suppress(InputError):  # the mean state does not rotate
        if (phase := phase_of(subject)).turns and phase.locking >= LOCKING:
            sustained = None if first["kind"] == "undecided" else first["kind"] in CYCLES
            row |= {"turns": phase.turns, "sustained": sustained}
    with suppress(InputError):  # the task has no single output for bars to carry
        row["is_birdcage"] = birdcage(subject)["is_birdcage"]
    return row

"""Fig. 9: the flip-flop as a control for counting."""

import numpy as np
import pandas as pd

from curricle import dynamics, geometry, plot
from curricle.analysis import Subject
from curricle.paper.figures.sheet import MOST_POINTS, Sheet, summarise
from curricle.plot.style import COLOURS, GREY

_PRETRAINING = {"counting": ("C{0}-I{0}", COLOURS[0]), "flip-flop": ("F-I{0}", COLOURS[1])}
_LENGTHS = (4, 6)


def _costs(sheet: Sheet, letter: str, title: str, column: str) -> None:
    costs = summarise(sheet.evidence.costs, ["curriculum"], column).set_index("curriculum")
    groups = {
        label: (costs.reindex([name.format(length) for length in _LENGTHS]), colour)
        for label, (name, colour) in (_PRETRAINING | {"none": ("I{0}", GREY)}).items()
    }
    ax = sheet.panel(letter, title, pd.concat(own for own, _ in groups.values()).reset_index())
    for index, (label, (own, colour)) in enumerate(groups.items()):
        places = np.arange(len(own)) + 0.27 * (index - 1)
        ax.bar(places, own["mean"], 0.25, yerr=own["sd"], color=colour, label=label)
    ax.set_xticks(range(len(_LENGTHS)), [f"Integrate{length}" for length in _LENGTHS])
    ax.set(ylabel="Epochs", ylim=(0, 1.2 * ax.get_ylim()[1]))
    ax.legend(ncols=3, loc="upper left", columnspacing=1, handlelength=1)


def _joint(sheet: Sheet, letter: str, name: str, first: Subject, second: Subject) -> None:
    both = {name: first, "integration": second}
    joint = geometry.joint_pca({key: one.rates[one.some(MOST_POINTS)] for key, one in both.items()})
    points = [
        pd.DataFrame(points, columns=["pc1", "pc2", "pc3"]).assign(task=task)
        for task, points in joint.points.items()
    ]
    plot.joint_states(joint, ax=sheet.panel(letter, "Both tasks' states", pd.concat(points)))


def _field(sheet: Sheet, letter: str, name: str, subject: Subject) -> None:
    step, states = subject.network.step(), subject.states[subject.some(MOST_POINTS)]
    field = dynamics.flow_field(step, states, grid=15)
    found = dynamics.attractors(step, states[:32], max_steps=8192)
    arrows = np.concatenate([field.grid, field.flow], axis=-1).reshape(-1, 4)
    numbers = [pd.DataFrame(arrows, columns=["pc1", "pc2", "flow1", "flow2"])]
    numbers += [
        pd.DataFrame(field.plane.project(one.states[:200]), columns=["pc1", "pc2"]).assign(
            attractor=str(one)
        )
        for one in found
        if not one.unbounded
    ]
    ax = sheet.panel(letter, f"Flow after {name}", pd.concat(numbers))
    plot.attractors(found, field, ax=ax)
    ax.legend(loc="upper left", frameon=True, framealpha=0.9, edgecolor="none")


def flip_flop(sheet: Sheet) -> None:
    """A, D: the cost after counting, the flip-flop or nothing, as mean and SD over seeds. B, E: the
    first seed's states in pretraining and in Integrate4, in joint PCs. C, F: its flow without input
    after pretraining, with the attractors found."""
    _costs(sheet, "A", "The target stage", "target_cost")
    _costs(sheet, "D", "In total", "total_cost")
    for letters, (name, (curriculum, _)) in zip(("BC", "EF"), _PRETRAINING.items(), strict=True):
        first, second = (sheet.example(curriculum.format(4), stage=stage) for stage in (0, 1))
        _joint(sheet, letters[0], name, first, second)
        _field(sheet, letters[1], name, first)

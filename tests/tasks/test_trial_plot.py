import io

import numpy as np
from scipy.special import softmax

from curricle import plot
from curricle.networks.network import Simulation
from curricle.tasks import Decision, FlipFlop, MemoryAnti, MemoryPro, Mixture


def test_every_member_gets_a_column_under_its_own_name():
    task = Mixture(tasks={"Pro": (MemoryPro(), 99), r"$\anti$": MemoryAnti()})
    figure = plot.trials(task)
    figure.savefig(io.BytesIO(), dpi=30)
    assert [ax.get_title() for ax in figure.axes[:2]] == ["Pro", r"\$\anti\$"]


def test_outputs_are_laid_over_the_targets_as_probabilities():
    task = Decision(loss="cross_entropy", fixation=1, stimulus=2, delay=0)
    batch = task.held_out("test", sequences=2, steps=50, seed=0)
    outputs = np.random.default_rng(0).normal(size=batch.targets.shape)
    run = Simulation(batch.inputs, batch.targets, batch.mask, outputs, *[outputs] * 2, batch.labels)
    drawn = [line.get_ydata() for line in plot.trials(task, run).axes[-1].lines]
    for wanted in softmax(outputs[1], axis=1).T:
        assert any(np.array_equal(line, wanted) for line in drawn)


def test_many_channels_become_an_image():
    image = plot.trials(FlipFlop(bits=9), sequences=1).axes[0].images[0]
    assert image.get_array().shape == (9, 200)

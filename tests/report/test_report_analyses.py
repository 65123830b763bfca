import base64
from dataclasses import replace

import numpy as np
import pytest

from curricle import geometry
from curricle.analysis import Subject
from curricle.networks import Cell
from curricle.report.behaviour import behaviour
from curricle.report.frames import DOTS, frames


def _points(view):
    return np.frombuffer(base64.b64decode(view["points"]), "<i2").reshape(-1, 3) / 32767


def _rates(subject):
    rates = subject.rates[subject.some(DOTS)]
    return rates - rates.mean(axis=0)


def test_a_run_is_seen_through_one_projection(trained):
    stages = [trained.subject("<script>", 0, stage=stage) for stage in (0, 1)]
    rows = frames(stages[1])
    assert [row["moment"] for row in rows[:4]] == [
        *("before training", "0: Count, update 4", "0: Count, update 8", "0: Count")
    ]
    rates = np.vstack([_rates(stage) for stage in stages])
    for name in ("output", "shared"):
        points = np.vstack([_points(rows[index]["views"][name]) for index in (3, -1)])
        axes = np.linalg.lstsq(rates, points)[0]
        np.testing.assert_allclose(rates @ axes, points, atol=1e-4)
        gram = axes.T @ axes
        np.testing.assert_allclose(gram / gram[0, 0], np.eye(3), atol=1e-2)


def test_height_is_the_output_and_colour_the_label(trained):
    subject = trained.subject("<script>", 0)
    last, picks = frames(subject)[-1], subject.some(DOTS)
    outputs = subject.run.outputs[subject.settled][picks, 0]
    assert np.corrcoef(_points(last["views"]["output"])[:, 0], outputs)[0, 1] > 0.99999
    held = geometry.pca(subject.rates[picks]).explained[:3].sum()
    assert last["views"]["own"]["held"] == pytest.approx(held, abs=1e-3)
    sign = last["colourings"]["sign"]
    shown = np.array(sign["key"], float)[list(base64.b64decode(sign["codes"]))]
    np.testing.assert_array_equal(shown, subject.label("sign")[picks])


def _planted(trained, block):
    """Two units with these weights, and six that are silent."""
    network = trained.network("=1+1", 0)
    w_in = np.pad([[2.0, 0.0], [0.0, 0.0]], ((0, 6), (0, 0)))
    return network.with_weights(w_rec=np.pad(block, (0, 6)), w_in=w_in, bias=np.zeros(8))


def test_a_dead_network_is_a_dot(trained):
    network = _planted(trained, np.zeros((2, 2))).with_weights(w_in=np.zeros((8, 2)))
    subject = Subject.of(network, trained.task("Count"), steps=12)
    assert not _points(frames(subject)[-1]["views"]["shared"]).any()
    assert behaviour(subject) == {"settles_on": "fixed point", "steps_per_turn": None}


def test_attractors_are_counted(trained):
    network = _planted(trained, np.diag([2.0, 0.0]))
    found = behaviour(Subject.of(network, trained.task("Count"), steps=12))
    assert found["settles_on"] == "2 fixed points"


@pytest.mark.parametrize(("gain", "sustained"), [(2.0, True), (0.8, False)])
def test_a_rotation_goes_on_without_the_cue_only_if_it_grows(trained, gain, sustained):
    network = _planted(trained, gain * np.array([[0.0, -1.0], [1.0, 0.0]]))
    cued = network.with_weights(w_in=network.w_in[:, ::-1])
    cued = replace(cued, cell=replace(cued.cell, leak=1.0))
    found = behaviour(Subject.of(cued, trained.task("Count"), steps=12))
    assert (found["turns"], found["sustained"]) == (1, sustained)
    assert found["steps_per_turn"] == (pytest.approx(4) if sustained else None)


def test_an_lstm_is_shown_by_what_its_readout_sees(trained):
    rng, cell = np.random.default_rng(0), Cell(kind="lstm", gates=4)
    shapes = {"w_rec": (32, 8), "w_in": (32, 2), "bias": 32}
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    network = replace(trained.network("=1+1", 0), cell=cell, **weights)
    subject = Subject.of(network, trained.task("</script><b>Sum"), steps=12)
    outputs = subject.run.outputs[subject.settled][subject.some(DOTS), 0]
    height = _points(frames(subject)[-1]["views"]["output"])[:, 0]
    assert np.corrcoef(height, outputs)[0, 1] > 0.99999

"""Each intervention on a planted change, whose parts are known."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import ortho_group

from curricle import InputError, tasks
from curricle.networks.initial import equip, initial_network
from curricle.networks.settings import NetworkSettings
from curricle.training import Intervention

UNITS, SEED = 12, 5
LEFT, RIGHT = ortho_group.rvs(UNITS, size=2, random_state=0)
SKEWED = LEFT + 0.3 * RIGHT  # eigenvectors that are not orthogonal


class Planted:
    """A network that has two heads, and whose every weight has moved from where it began."""

    def __init__(self, change, **network):
        self.settings = NetworkSettings(**{"units": UNITS, "init": "gaussian"} | network)
        self.initial = initial_network(self.settings, SEED)
        for task in (tasks.Count(length=6), tasks.Integrate(length=6)):
            self.initial = equip(self.initial, task, self.settings, SEED)
        w_rec, w_in, bias, *_ = self.initial.weights()
        self.network = self.initial.with_weights(w_rec=w_rec + change, w_in=2 * w_in, bias=bias + 1)
        for head in self.initial.heads:
            network = self.network.with_head(head)
            self.network = network.with_weights(w_out=3 * network.w_out)

    def edited(self, **edit):
        return Intervention(**edit).apply(self.network, self.settings, SEED)

    def change_after(self, **edit):
        edited = self.edited(**edit)
        np.testing.assert_equal(edited.weights()[1:], self.network.weights()[1:])
        return edited.w_rec - self.initial.w_rec


def modes(*sizes):
    return LEFT[:, : len(sizes)] * sizes @ RIGHT[: len(sizes)]


def eigenmodes(*values):
    """A real matrix with these eigenvalues; a complex one stands for its pair."""
    blocks = [[[v.real, -v.imag], [v.imag, v.real]] if type(v) is complex else v for v in values]
    core = block_diag(*blocks)
    return SKEWED @ np.pad(core, (0, UNITS - len(core))) @ np.linalg.inv(SKEWED)


def assert_close(found, planted):
    np.testing.assert_allclose(found, planted, atol=1e-5)


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        ({"keep_modes": 1}, (0, 3, 0)),
        ({"keep_modes": 2}, (0, 3, 2)),
        ({"keep_modes": 99}, (1, 3, 2)),
        ({"remove_modes": 1}, (1, 0, 2)),
        ({"remove_modes": 3}, (0, 0, 0)),
    ],
)
def test_singular_modes(edit, left):
    assert_close(Planted(modes(1, 3, 2)).change_after(**edit), modes(*left))


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        ({"keep_oscillations": 1}, (0, 0j, 0.1 + 0.8j, 0)),
        ({"keep_oscillations": 2}, (0, 1 + 0.3j, 0.1 + 0.8j, 0)),
        ({"keep_oscillations": 5}, (0, 1 + 0.3j, 0.1 + 0.8j, 0)),
        ({"remove_oscillations": 1}, (2, 1 + 0.3j, 0j, -1)),
        ({"remove_oscillations": 5}, (2, 0j, 0j, -1)),
    ],
)
def test_oscillations_go_by_their_imaginary_part(edit, left):
    planted = Planted(eigenmodes(2, 1 + 0.3j, 0.1 + 0.8j, -1))
    assert_close(planted.change_after(**edit), eigenmodes(*left))


@pytest.mark.parametrize("change", [eigenmodes(2, 2, -1), np.zeros((UNITS, UNITS))])
def test_a_change_without_oscillations(change):
    assert_close(Planted(change).change_after(keep_oscillations=2), 0)
    assert_close(Planted(change).change_after(remove_oscillations=2), change)


def test_a_gated_cell_has_oscillations_in_each_gate_but_modes_across_them():
    gates = [(0.5j, 2), (0j, 1), (1 + 0.2j, 3)]
    planted = Planted(np.vstack([eigenmodes(*gate) for gate in gates]), cell="gru")
    kept = np.vstack([eigenmodes(pair) for pair, _ in gates])
    assert_close(planted.change_after(keep_oscillations=1), kept)

    planted = Planted(np.vstack([modes(2, 0), modes(0, 2.5), modes(2, 0)]), cell="gru")
    assert_close(planted.change_after(keep_modes=1), np.vstack([modes(2), modes(0), modes(2)]))


@pytest.mark.parametrize(("cell", "gates"), [("leaky", 1), ("lstm", 4)])
def test_a_random_change_keeps_only_the_singular_values(cell, gates):
    change = np.tile(modes(3, 2, 1), (gates, 1))
    planted = Planted(change, cell=cell)
    random = planted.change_after(randomize="recurrent")
    assert_close(np.linalg.svd(random)[1], np.linalg.svd(change)[1])
    assert abs(np.vdot(random, change)) < 0.3 * np.vdot(change, change)
    np.testing.assert_array_equal(planted.change_after(randomize="recurrent"), random)


@pytest.mark.parametrize(
    ("group", "name"),
    [("recurrent", "w_rec"), ("input", "w_in"), ("bias", "bias"), ("readout", "w_out")],
)
def test_reset_puts_back_one_group_and_every_head(group, name):
    planted = Planted(modes(1, 2))
    for head in planted.network.heads:
        began = {name: getattr(planted.initial.with_head(head), name)}
        expected = planted.network.with_head(head).with_weights(**began)
        found = planted.edited(reset=group).with_head(head)
        np.testing.assert_equal(found.weights(), expected.weights())


def test_a_lesion_cuts_every_weight_of_its_units_and_no_other():
    planted = Planted(np.tile(modes(1, 2), (3, 1)), cell="gru")
    alive = ~np.isin(np.arange(UNITS), [1, 7])
    rows, cut = np.tile(alive, 3)[:, None], planted.edited(lesion=[7, 1])
    assert cut.lesioned == (1, 7)
    for head in cut.heads:
        whole, found = planted.network.with_head(head), cut.with_head(head)
        kept = (rows * alive, rows, np.tile(alive, 4), alive, True)
        for before, after, where in zip(whole.weights(), found.weights(), kept, strict=True):
            np.testing.assert_array_equal(after, before * where)


def test_random_lesions_add_up_and_outlast_a_reset():
    planted = Planted(modes(1, 2))
    for count in (4, 8):
        planted.network = planted.edited(lesion=4)
        assert len(planted.network.lesioned) == count
    reset = planted.edited(reset="recurrent")
    assert np.count_nonzero(reset.w_rec) == (UNITS - 8) ** 2
    with pytest.raises(InputError, match="leaves no unit"):
        planted.edited(lesion=4)


def test_an_edit_keeps_to_masks_signs_and_rank():
    planted = Planted(modes(3, 2), excitatory=0.75, density=0.6)
    w_rec = planted.edited(randomize="recurrent").w_rec
    assert np.count_nonzero(w_rec) > 20
    assert (np.sign(w_rec) == np.sign(planted.initial.w_rec))[w_rec != 0].all()

    w_rec = Planted(modes(3, 2), rank=2).edited(randomize="recurrent").w_rec
    assert np.linalg.matrix_rank(w_rec, tol=1e-5) == 2


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"keep_modes": 1, "reset": "bias"}, "makes one edit"),
        ({"keep_mode": 1}, "did you mean 'keep_modes'"),
        ({"reset": "output"}, "'output' is unknown"),
        ({"lesion": 0}, r"1\.lesion\.count is 0, but should be greater"),
        ({"lesion": 0.1}, r"1\.lesion\.count is 0\.1, but should be a valid integer"),
        ({"lesion": [-1]}, r"1\.lesion\.units\.0 is -1"),
        ({"lesion": []}, "at least 1 item"),
        ({"lesion": [10]}, "choose from 0 to 9"),
        ({"lesion": 10}, "leaves none of the 10 units"),
    ],
)
def test_bad_interventions_are_refused(small_study, edit, message):
    with pytest.raises(InputError, match=message):
        small_study(tasks={"A": tasks.Integrate(length=6)}, curricula={"cut": ["A", edit, "A"]})

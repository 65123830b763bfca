"""Masks, signs, rank and lesions hold while the weights move."""

import numpy as np
import pytest

from curricle import InputError, tasks
from curricle.training import Intervention

SUM = tasks.Integrate(length=6)
UNITS = np.arange(10)
MASKS = {
    "recurrent_mask": np.random.default_rng(0).random((10, 10)) < 0.7,
    "input_mask": UNITS % 3 > 0,
    "readout_mask": UNITS % 4 > 0,
}


@pytest.mark.parametrize(
    "optimiser",
    [
        {"optimizer": "adam"},
        {"optimizer": "adamw", "weight_decay": 0.1},
        {"optimizer": "sgd", "momentum": 0.9, "clip": 1},
    ],
    ids=lambda optimiser: optimiser["optimizer"],
)
def test_masks_and_dales_law_hold_in_the_readout_too(small, optimiser):
    setup = small(SUM, {"excitatory": 0.8, **MASKS}, learning_rate=0.05, **optimiser)
    trainer, signs = setup.trained(0), np.where(UNITS < 8, 1, -1)
    first, crossed = trainer.measure().loss, np.zeros(2, bool)
    for update in range(10, 101, 10):
        trainer.train_until(update)
        network, (w_rec, _, _, w_out, *_) = trainer.network(), trainer.save()
        np.testing.assert_array_equal(np.sign(network.w_rec), MASKS["recurrent_mask"] * signs)
        np.testing.assert_array_equal(np.sign(network.w_out[0]), MASKS["readout_mask"] * signs)
        np.testing.assert_array_equal(network.w_in.any(axis=1), MASKS["input_mask"])
        crossed |= [(w_rec * signs < 0).any(), (w_out * signs < 0).any()]
    assert crossed.all()  # the optimiser did push weights across zero
    assert trainer.measure().loss < first


def test_a_fixed_rank_holds_and_resumes(small):
    setup = small(SUM, {"rank": 2, "output_bias": True})
    early, straight, resumed = setup.trained(5), setup.trained(30), setup.trained(0)
    network = straight.network()
    assert np.linalg.matrix_rank(network.w_rec, tol=1e-5) == 2
    assert np.linalg.matrix_rank(network.w_rec - straight.start.w_rec, tol=1e-3) == 4
    assert network.b_out.all()
    resumed.restore(5, early.network(), early.save())
    resumed.train_until(30)
    np.testing.assert_equal(resumed.network().weights(), network.weights())


def test_absent_connections_and_lesioned_units_stay_out(small):
    first = small(SUM, {"density": 0.5, "init": "gaussian"})
    cut = Intervention(lesion=[2, 5]).apply(first.trained(5).network(), first.settings, seed=3)
    network = small(SUM, first.settings.given(), before=cut, position=1).trained(20).network()
    assert 15 < np.count_nonzero(cut.w_rec) < 50
    for before, after in zip(cut.weights(), network.weights(), strict=True):
        np.testing.assert_array_equal(before != after, before != 0)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"freeze": "recurent"}, "did you mean 'recurrent'"),
        ({"train_only": "input:moton"}, "no input column 'moton'; did you mean 'motion'"),
        ({"freeze": "recurrent:10"}, "no recurrent column '10'; choose from 0 to 9"),
        ({"freeze": {"group": "readout", "rows": [1]}}, "no readout row 1"),
        ({"freeze": {"group": "bias", "mask": [1, 0]}}, r"has shape \(2,\), not \(10,\)"),
        ({"train_only": "bias", "freeze": "bias"}, "leaves no weight to train"),
    ],
)
def test_a_selection_that_names_no_weights_is_refused(small_study, choice, message):
    with pytest.raises(InputError, match=message):
        small_study(choice, tasks={"A": tasks.Decision(stimulus=4)}, curricula={"solo": "A"})

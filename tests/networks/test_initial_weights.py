import numpy as np
import pytest

from curricle import InputError, tasks
from curricle.base.settings import parse
from curricle.networks.constraints import connections
from curricle.networks.initial import equip, initial_network, rewind
from curricle.networks.settings import NetworkSettings


def settings(**table):
    return parse(NetworkSettings, table, "network")


def recurrent(seed=0, **table):
    return initial_network(settings(**table), seed).w_rec.astype(float)


def equipped(seed=0, **table):
    chosen = settings(**table)
    return equip(initial_network(chosen, seed), tasks.Count(length=6), chosen, seed)


def test_the_default_is_half_the_identity():
    np.testing.assert_array_equal(recurrent(), 0.5 * np.eye(100))


def test_xavier_fills_its_bounds_evenly():
    weights, bound = recurrent(init="xavier"), np.sqrt(6 / 200)
    assert 0.999 * bound < abs(weights).max() <= bound
    assert weights.std() == pytest.approx(bound / np.sqrt(3), rel=0.02)


def test_a_gaussian_has_its_gain_as_spectral_radius():
    weights = recurrent(units=200, init={"kind": "gaussian", "gain": 1.5})
    assert weights.std() == pytest.approx(1.5 / np.sqrt(200), rel=0.02)
    assert abs(np.linalg.eigvals(weights)).max() == pytest.approx(1.5, rel=0.12)


def test_each_gate_is_orthogonal_and_differs_from_the_others():
    gates = np.split(recurrent(cell="gru", units=9, init={"kind": "orthogonal", "gain": 2}), 3)
    for gate in gates:
        np.testing.assert_allclose(gate @ gate.T, 4 * np.eye(9), atol=1e-5)
    assert not np.allclose(gates[0], gates[1])


def test_a_low_rank_start_has_equal_singular_values():
    weights = recurrent(units=9, init={"kind": "low_rank", "rank": 2, "gain": 3})
    np.testing.assert_allclose(np.linalg.svdvals(weights), [3, 3] + [0] * 7, atol=1e-5)


def test_given_weights_are_scaled_and_not_transposed():
    given = np.arange(9.0).reshape(3, 3)
    init = {"kind": "given", "weights": given, "gain": 2}
    np.testing.assert_array_equal(recurrent(units=3, init=init), 2 * given)


def test_a_fixed_rank_holds_from_the_start():
    assert np.linalg.matrix_rank(recurrent(units=12, rank=3), tol=1e-5) == 3


@pytest.mark.parametrize("density", [None, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_a_start_under_dales_law_is_balanced_and_has_no_outlier(seed, density):
    weights = recurrent(seed, excitatory=0.8, density=density, init={"gain": 1.2})
    assert (weights[:, :80] >= 0).all() and (weights[:, 80:] <= 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 0, atol=1e-5)

    def lead(matrix):
        moduli = np.sort(abs(np.linalg.eigvals(matrix)))
        return moduli[-1], moduli[-1] / moduli[-5]

    assert lead(weights)[0] == pytest.approx(1.2, rel=1e-4)
    unbalanced = abs(recurrent(seed, density=density, init="gaussian")) * np.sign(weights)
    assert lead(weights)[1] < 2 < lead(unbalanced)[1]


def test_the_readout_keeps_its_mask_and_its_signs_together():
    mask = np.arange(10) % 2
    w_out = equipped(units=10, excitatory=0.8, readout_mask=mask).w_out
    np.testing.assert_array_equal(np.sign(w_out), [mask * ([1] * 8 + [-1] * 2)] * 2)


def test_masks_cover_every_gate():
    pattern, fed = np.tri(4), np.array([1, 0, 1, 0])
    network = equipped(cell="lstm", units=4, recurrent_mask=pattern, input_mask=fed)
    np.testing.assert_array_equal(network.w_rec != 0, np.tile(pattern, (4, 1)))
    np.testing.assert_array_equal(network.w_in != 0, np.tile(fed[:, None], (4, 2)))


def test_density_is_the_share_of_connections_and_depends_on_the_seed():
    first, second = (connections(settings(density=0.2), seed).w_rec for seed in (0, 1))
    assert first.mean() == pytest.approx(0.2, abs=0.015)
    assert (first & second).mean() == pytest.approx(0.04, abs=0.01)


def test_columns_and_heads_do_not_depend_on_the_order_of_tasks():
    chosen, pair = settings(units=6), [tasks.Decision(), tasks.Count(length=6)]
    found = []
    for order in (pair, pair[::-1]):
        network = initial_network(chosen, 1)
        for task in order:
            network = equip(network, task, chosen, 1)
        columns = dict(zip(network.channels, network.w_in.T.tolist(), strict=True))
        found.append((columns, {name: it.w_out.tolist() for name, it in network.heads.items()}))
    assert found[0] == found[1]


def test_rewinding_gives_the_initial_weights_back():
    network = equipped(units=6, init="gaussian")
    trained = network.with_weights(**{k: v + 1 for k, v in network.weights()._asdict().items()})
    rewound = rewind(trained, settings(units=6, init="gaussian"), 0)
    assert rewound.fingerprint() == network.fingerprint() != trained.fingerprint()


def test_a_network_runs_before_it_has_a_head():
    network = initial_network(settings(units=3), 0).with_weights(bias=[1, 0, 0])
    np.testing.assert_allclose(network.step()(np.zeros(3)), [0.9 * np.tanh(1), 0, 0], rtol=1e-6)


@pytest.mark.parametrize(
    ("table", "mend"),
    [
        ({"cell": "gur"}, "did you mean 'gru'"),
        ({"leak": 0}, "greater than 0"),
        ({"leak": 0.5, "dt": 1, "tau": 2}, "either leak"),
        ({"cell": "gru", "excitatory": 0.8}, "only the leaky and current"),
        ({"init": "low_rank"}, "go together"),
        ({"rank": 2, "density": 0.5}, "do not keep a rank"),
        ({"units": 3, "recurrent_mask": np.eye(4)}, r"should have \(3, 3\)"),
        ({"units": 2, "input_mask": [0.5, 1]}, "only 0 and 1"),
        ({"units": 2, "excitatory": 0.9}, "no units of one sign"),
    ],
)
def test_settings_that_cannot_hold_are_refused(table, mend):
    with pytest.raises(InputError, match=mend):
        settings(**table)

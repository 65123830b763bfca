import numpy as np
import pytest

import curricle
from curricle import InputError, Network, Study, tasks
from curricle.base.seeding import digest
from curricle.base.settings import parse
from curricle.networks import Cell
from curricle.networks.initial import equip, initial_network, rewind
from curricle.networks.settings import NetworkSettings

RATE = {"cell": "leaky", "leak": 0.5, "activation": "relu"}


def settings(folder=None, **table):
    return parse(NetworkSettings, table, "network", folder)


def test_a_start_brings_its_cell_and_its_weights(cell, random_network):
    network = random_network(cell)
    chosen = settings(start=network)
    assert (chosen.equation, chosen.units, chosen.output_bias) == (cell, 5, True)
    assert initial_network(chosen, seed=7).fingerprint() == network.fingerprint()


def test_a_start_counts_by_its_content(random_network, tmp_path):
    network = random_network()
    network.save(tmp_path / "a.npz")
    network.save(tmp_path / "b.safetensors")

    def key(start, **table):
        return digest(settings(tmp_path, start=start, **table).resolved())

    assert key("a.npz") == key({"file": "b.safetensors"}) == key(network, leak=0.9)
    changed = [network.with_weights(**{k: 2 * v}) for k, v in network.weights()._asdict().items()]
    assert len({key(network), key(network, dt=1, tau=2), *map(key, changed)}) == 7


def test_settings_without_a_start_do_not_mention_one():
    assert settings().resolved().keys() == {"cell", "units", "output_bias", "init"}


def test_either_table_answers_what_the_file_does_not_say(tmp_path):
    np.savez(tmp_path / "a.npz", J=np.eye(3))
    start = {"file": "a.npz", "w_rec": "J"}
    with pytest.raises(InputError, match=r"network: start: .*a\.npz: .*`leak`"):
        settings(tmp_path, start=start)
    for table in ({"start": start | RATE}, {"start": start, **RATE}):
        assert settings(tmp_path, **table).equation == Cell("leaky", "relu", 0.5)


@pytest.mark.parametrize(
    ("table", "mend"),
    [
        ({"units": 6}, "start has 5; remove units"),
        ({"cell": "current"}, "start's is leaky; remove cell"),
        ({"init": "xavier"}, "remove one"),
        ({"start": {"leak": 1}}, "names no file"),
        ({"start": "missing.npz"}, "no such file"),
    ],
)
def test_settings_that_do_not_fit_the_start_are_refused(table, mend, random_network):
    with pytest.raises(InputError, match=mend):
        settings(**{"start": random_network()} | table)


def test_a_start_is_held_to_the_masks(random_network):
    network = random_network()
    masked = initial_network(settings(start=network, recurrent_mask=np.tri(5)), 0)
    np.testing.assert_array_equal(masked.w_rec, np.tril(network.w_rec))


def test_the_first_task_that_fits_claims_an_imported_head_and_columns(random_network, tmp_path):
    original = random_network()
    np.savez(tmp_path / "a.npz", **original.weights()._asdict())
    chosen = settings(tmp_path, start="a.npz", **RATE)
    network = initial_network(chosen, 0)
    for task in (tasks.Count(length=3), tasks.Integrate(length=3), tasks.Decision()):
        network = equip(network, task, chosen, 0)
    assert network.channels == ("0", "1", "go", "motion")
    np.testing.assert_array_equal(network.w_in[:, :3], original.w_in)
    np.testing.assert_array_equal(network.heads["integrate:1"].w_out, original.w_out)
    assert not np.array_equal(network.w_out, original.w_out)
    assert rewind(network, chosen, 0).fingerprint() == network.fingerprint()


def test_training_goes_on_from_a_start_and_is_exported(random_network, cli, tmp_path):
    start = random_network()
    study = Study(
        seeds=1,
        network={"start": start},
        training={"batch_size": 4, "sequence_length": 6, "criterion": {"updates": 2}},
        tasks={"Sum": tasks.Integrate(length=3, head=start.head)},
        curricula={"tuned": ["Sum"]},
        sweep={"training.freeze": [["input"], ["bias"]]},
    )
    results = curricle.run(study, "out", workers=1, report=False, progress=False)
    where = {"freeze": ["input"]}
    began, ended = results.snapshots("tuned", 0, where=where).values()
    assert began.fingerprint() == start.fingerprint()
    assert 0 < abs(ended.w_rec - start.w_rec).max() < 1e-3

    command = "export out --curriculum tuned --seed 0 -o a.npz"
    for rest, mend in [("", "ambiguous"), ("--where freeze", "KEY=VALUE"), ("--stage 1", "stage")]:
        code, _, said = cli(f"{command} {rest}")
        assert (code, mend in said, (tmp_path / "a.npz").exists()) == (2, True, False)
    assert cli(f'{command} --where freeze=["input"]')[0] == 0
    assert Network.from_file("a.npz").fingerprint() == ended.fingerprint()
    assert "--overwrite" in cli(f'{command} --where freeze=["bias"]')[2]

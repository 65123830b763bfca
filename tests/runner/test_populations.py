"""The GPU's way of training, on the CPU."""

import os
import re
import threading

import numpy as np
import psutil
import pytest

import curricle
from curricle.runner import devices, job, stagefile
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.training import population
from curricle.training.batches import Feed


def assert_alike(paths, others):
    for one, other in zip(map(stagefile.load, paths), map(stagefile.load, others), strict=True):
        for key in ("outcome", "updates", "updates_to_criterion"):
            assert one.summary[key] == other.summary[key]
        for mine, theirs in zip(one.final.weights(), other.final.weights(), strict=True):
            np.testing.assert_allclose(mine, theirs, atol=2e-5)
        for mine, theirs in zip(one.state, other.state, strict=True):
            np.testing.assert_allclose(mine, theirs, atol=2e-5)
        np.testing.assert_allclose(*([it[:2] for it in s.curve] for s in (one, other)), 1e-4)
        assert one.snapshots.keys() == other.snapshots.keys()


def paths(results):
    return [entry.path for entry in results.entries()]


def test_each_member_leaves_at_its_own_criterion(lab, tmp_path):
    rule = {"criterion": {"below": 0.3, "epochs": 1}, "batches_per_epoch": 2, "max_epochs": 12}
    curricula = {"both": ["Near", {"lesion": 1}, "Far"]}
    study = lab.study(seeds=4, training=rule | {"snapshot_every": 2}, curricula=curricula)
    alone = lab.train(tmp_path / "alone", study)
    assert alone.table().query("stage == 0")["updates"].nunique() > 1
    assert_alike(paths(lab.train(tmp_path / "together", study, together=4)), paths(alone))


def test_members_go_on_from_different_updates_and_leave_checkpoints(lab, undisturbed, tmp_path):
    only = {"curricula": {"first": ["Near"]}}
    lab.train(tmp_path, lab.study(seeds=[1], training={"criterion": {"updates": 7}}, **only))
    lab.trap("die-at-30")
    results = lab.train(tmp_path, lab.study(**only), together=2)
    assert_alike(paths(results), [entry.path for entry in undisturbed.entries("first")])
    assert 2 * 24 < lab.batches <= 2 * 24 + 2 * 8  # two blocks of each: one trained, one prepared


def ragged(rng, batch_size, steps):
    inputs = rng.normal(size=(batch_size, rng.integers(4, 12), 1))
    return inputs, (inputs.cumsum(axis=1)[..., 0] > 0).astype(int)


@pytest.mark.parametrize("generation", ["9.0", "8.0"], ids=["kernel", "scan"])
def test_a_gated_cell_on_ragged_batches(tmp_path, monkeypatch, use_gpu_kernel, generation):
    training = {"batch_size": 3, "sequence_length": 12, "batches_per_epoch": 6, "max_epochs": 2}
    training |= {"learning_rate": 0.003, "activity_penalty": 0.1, "clip": 0.1, "freeze": ["bias"]}
    study = curricle.Study(
        network={"cell": "gru", "units": 6, "noise": 0.1},
        training=training,
        tasks={"Ragged": ragged},
        curricula={"solo": ["Ragged"]},
    )
    [node], seeds = Tree.of(study).nodes.values(), [0, 1, 2]
    alone, together = Store(tmp_path / "alone"), Store(tmp_path / "together")
    for seed in seeds:
        job.complete(alone, seed, node, lambda news: None)

    launches = use_gpu_kernel(generation=generation)
    population.run_together.clear_cache()
    population.outputs_together.clear_cache()
    calls, threads = [], set()
    run, blocks = population.run_together, Feed.blocks
    monkeypatch.setattr(population, "run_together", lambda *it: calls.append(it) or run(*it))
    monkeypatch.setattr(
        Feed, "blocks", lambda *it: threads.add(threading.get_ident()) or blocks(*it)
    )
    job.complete_together(together, seeds, node, lambda news: None)
    assert_alike(*([store.path(s, node.address) for s in seeds] for store in (together, alone)))
    assert threading.get_ident() not in threads
    assert bool(launches) == (generation == "9.0")

    program = run.lower(*calls[0]).as_text()
    products = re.findall("dot_general.*", program)
    assert products and all("[HIGHEST, HIGHEST]" in product for product in products)
    assert "curricle_rollout" not in program


@pytest.mark.parametrize(
    ("admits", "memory", "workers", "together"),
    [(9, 80e9, 2, 64), (1, 80e9, 1, 64), (9, 1, 1, 1)],
    ids=["shared", "exclusive", "small"],
)
def test_workers_share_a_gpu_as_far_as_it_lets_them(
    lab, tmp_path, monkeypatch, admits, memory, workers, together
):
    def pretend_gpu():
        (tmp_path / str(os.getpid())).touch()
        users = [path for path in tmp_path.iterdir() if psutil.pid_exists(int(path.name))]
        if len(users) > admits:
            raise RuntimeError("the device is busy")
        return memory

    monkeypatch.setattr(devices, "entry_points", lambda group: ["plugin"])
    monkeypatch.setattr(devices, "memory_limit", lambda: 1e12)
    monkeypatch.setattr(devices, "_gpu_bytes", pretend_gpu)
    monkeypatch.setattr(devices, "Crew", lambda tree, pool, together: (pool.size, together))
    with devices.crew_for(Tree.of(lab.study()), 2, "gpu", workers=8) as crew:
        assert crew == (workers, together)  # the tree has two branches
        assert sum(psutil.pid_exists(int(path.name)) for path in tmp_path.iterdir()) == workers


def test_an_unknown_device_is_refused(lab, tmp_path):
    with pytest.raises(curricle.InputError, match="did you mean 'gpu'"):
        curricle.run(lab.file, tmp_path / "out", device="gpus")


@pytest.mark.parametrize(("plugins", "cause"), [([], "without GPU support"), (["x"], "finds none")])
def test_an_absent_gpu_is_an_error_that_writes_nothing(lab, tmp_path, monkeypatch, plugins, cause):
    monkeypatch.setattr(devices, "entry_points", lambda group: plugins)
    for variable in ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
        monkeypatch.setenv(variable, "-1")
    with pytest.raises(curricle.InputError, match=cause):
        curricle.run(lab.file, tmp_path / "out", device="gpu")
    assert not (tmp_path / "out").exists()

"""A user's task, as its files are edited and moved within one Python session."""

import numpy as np
import pytest

import curricle
from curricle import InputError, plot, tasks
from curricle.analysis import Subject
from curricle.runner.manifest import manifest_of
from curricle.runner.store import Store
from curricle.runner.tree import Tree

MODULE = """
from pathlib import Path
import numpy as np
GAIN = np.load(Path(__file__).with_name("gain.npy"))
def scale(rng, batch_size, steps):
    signal = rng.normal(size=(batch_size, steps))
    return signal, GAIN * signal
"""


def copying(rng, batch_size, steps):
    signal = rng.normal(size=(batch_size, steps))
    return signal, signal


def study_in(folder):
    own = {"tasks": {"Scale": {"kind": "scaling:scale"}}, "curricula": {"solo": ["Scale"]}}
    return curricle.Study(folder=folder, seeds=[3, 8], **own)


def gain_of(task):
    batch = task.held_out("test", sequences=1, steps=1, seed=0)
    return (batch.targets / batch.inputs).item()


@pytest.fixture
def project(tmp_path):
    """A module, its data, and the results of a run that has only just begun."""
    (folder := tmp_path / "project").mkdir()
    (folder / "scaling.py").write_text(MODULE)
    np.save(folder / "gain.npy", 2.0)
    study = study_in(folder)
    Store(folder / "out").register(manifest_of(study, Tree.of(study)))
    return folder


def test_an_edit_of_the_data_that_a_module_loads_is_seen(project):
    np.save(project / "gain.npy", 4.0)
    assert gain_of(study_in(project).variants[0].tasks["Scale"]) == 4
    with pytest.raises(InputError, match="has changed"):
        curricle.load(project / "out").task("Scale")
    np.save(project / "gain.npy", 2.0)
    assert gain_of(curricle.load(project / "out").task("Scale")) == 2


def test_a_moved_project_finds_its_module_in_the_current_folder(project, monkeypatch):
    moved = project.rename(project.with_name("moved"))
    with pytest.raises(InputError, match="run the study again"):
        curricle.load(moved / "out").task("Scale")
    monkeypatch.chdir(moved)
    assert gain_of(curricle.load("out").task("Scale")) == 2


def test_seeds_with_gaps_are_listed(project):
    with pytest.raises(InputError, match=r"no seed 4; choose from \[3, 8\]"):
        curricle.load(project / "out").network("solo", 4)


def test_a_bare_function_serves_as_a_task(tmp_path):
    np.savez(tmp_path / "wire.npz", w_rec=[[0.0]], w_in=[[1.0]], bias=[0.0], w_out=[[1.0]])
    wire = curricle.Network.from_file(
        tmp_path / "wire.npz", cell="leaky", leak=1, activation="relu"
    )
    task = tasks.from_function(copying)
    assert wire.evaluate(copying) == wire.evaluate(task)
    np.testing.assert_array_equal(wire.simulate(copying).inputs, wire.simulate(task).inputs)
    assert Subject.of(wire, copying).task == task
    assert tasks.Mixture(tasks={"Copy": (copying, 2)}) == tasks.Mixture(tasks={"Copy": (task, 2)})
    assert len(plot.trials(copying).axes) == len(plot.trials(task).axes)
    with pytest.raises(InputError, match=r"results\.task\(name\)"):
        wire.evaluate("Copy")


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: tasks.Count(length=0), r"^Count\.length: should be at least 1 step$"),
        (lambda: tasks.Count(lenght=3), "did you mean 'length'"),
        (lambda: tasks.Count(6), "by name"),
        (lambda: tasks.Mixture(tasks=[tasks.MemoryPro()]), "name each task"),
    ],
)
def test_a_task_class_explains_bad_settings(make, told):
    with pytest.raises(InputError, match=told):
        make()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    curricle.new("~/study.toml")
    plot.save(plot.trials(copying), "~/trials")
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "study.toml",
        "trials.png",
        "trials.pdf",
    }


def test_a_tilde_before_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curricle.new("~draft.toml")
    assert (tmp_path / "~draft.toml").is_file()
    assert curricle.plan("~draft.toml", "~results").done == 0
    with pytest.raises(InputError, match="~results"):
        curricle.load("~results")

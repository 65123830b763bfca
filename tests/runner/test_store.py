import errno
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import curricle
from curricle.base.files import publish

KEPT = Path(__file__).with_name("format-1")


@pytest.fixture
def kept(tmp_path):
    return shutil.copytree(KEPT / "results", tmp_path / "results")


def test_format_1_opens(kept):
    results, expected = curricle.load(kept), pd.read_csv(KEPT / "table.csv")
    table = results.table()[expected.columns].astype(expected.dtypes)
    pd.testing.assert_frame_equal(table, expected)
    assert list(results.snapshots("solo", 0)) == [0, 8, 12]
    assert list(results.curves("solo")["update"]) == [0, 4, 8, 12]
    assert results.network("cut", 0).lesioned == (0,)


def test_format_1_reads_with_numpy_alone_and_its_weights_give_its_loss(kept):
    results = curricle.load(kept)
    [entry], task = results.entries("solo"), results.task("Integrate3")
    with np.load(entry.path, allow_pickle=False) as file:
        summary, weights = json.loads(file["summary.json"]), file["final"][0]
    batch, leak = task.held_out("test", sequences=8, steps=12, seed=0), 0.9
    state, outputs = np.zeros((8, 4)), []
    for inputs in batch.inputs.swapaxes(0, 1):
        drive = state @ weights["w_rec"].T + inputs @ weights["w_in"].T + weights["bias"]
        state = (1 - leak) * state + leak * np.tanh(drive)
        outputs.append(state @ weights["w_out_0"].T + weights["b_out_0"])
    errors = (np.stack(outputs, axis=1) - batch.targets) ** 2
    assert np.average(errors, weights=batch.mask) == pytest.approx(summary["test_loss"], 1e-5)
    np.testing.assert_array_equal(results.network("solo", 0).w_rec, weights["w_rec"])


def test_keys_have_not_changed(kept):
    """If this fails, every user's stored work would be trained again."""
    plan = curricle.plan(KEPT / "study.toml", kept)
    assert (plan.done, plan.stages) == (4, 4)


@pytest.mark.parametrize("newer", ["manifest", "stage"])
def test_a_newer_format_is_refused_by_name_and_left_alone(kept, newer, lab):
    calls = [
        lambda: curricle.load(kept).table(),
        lambda: curricle.run(KEPT / "study.toml", kept, report=False),
    ]
    if newer == "manifest":
        [path] = kept.glob("studies/*")
        path.write_text(json.dumps({"format": 2}))
        calls.append(lambda: curricle.plan(KEPT / "study.toml", kept))
    else:
        with zipfile.ZipFile(path := curricle.load(kept).entries("solo")[0].path, "w") as file:
            file.writestr("summary.json", json.dumps({"format": 2}))
    before = lab.files(kept)
    for call in calls:
        with pytest.raises(curricle.InputError, match=f"{path.name} is in store format 2.*upgrade"):
            call()
    assert lab.files(kept).items() >= before.items()


def test_a_damaged_manifest_is_named_and_a_run_replaces_it(kept):
    [path] = kept.glob("studies/*")
    path.write_text(path.read_text().replace("solo", "sole"))
    with pytest.raises(curricle.InputError, match=f"{path.name} is damaged"):
        curricle.load(kept)
    curricle.run(KEPT / "study.toml", kept, report=False)
    assert curricle.load(kept).status().finished


def test_drafts_that_a_kill_left_are_removed_but_not_one_being_written(kept):
    stage = curricle.load(kept).entries("solo")[0].path
    stale = [stage.with_name(f".{stage.name}.1.draft"), stage.with_suffix(".partial")]
    stale += [kept / ".report.html.1.draft", kept / "studies/.1.draft"]
    live = [stage.with_name(".another-key.npz.1.draft"), kept / ".report.html.2.draft"]
    for path in stale + live:
        path.touch()
    for path in stale[2:]:
        os.utime(path, (0, 0))
    curricle.run(KEPT / "study.toml", kept, report=False)
    assert [path for path in stale + live if path.exists()] == live


@pytest.mark.parametrize("name", ["report.html", "figures", "stages"])
def test_somebody_elses_folder_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(curricle.InputError, match="choose another folder"):
        curricle.run(KEPT / "study.toml", tmp_path)
    with pytest.raises(curricle.InputError, match="is a file"):
        curricle.run(KEPT / "study.toml", tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def failing(code):
    def fail(*arguments):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize("hard_links", [True, False])
def test_the_first_writer_wins(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    for content in (b"first", b"second"):
        publish(tmp_path / "file", content)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_a_write_that_fails_keeps_the_old_file(tmp_path, monkeypatch):
    publish(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match=r"No space.*file'"):
        publish(tmp_path / "file", b"new", overwrite=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]

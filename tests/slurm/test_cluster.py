"""Real jobs on a real SLURM: scripts/with-slurm.sh pytest tests/slurm"""

# ruff: noqa: F811

import os
import subprocess
import time

import pytest

import curricle
from curricle.api import submit
from curricle.cli import main

from ..runner.conftest import lab, shared_lab, undisturbed  # noqa: F401

# Only the script sets this, so no test ever reaches a cluster that people share.
pytestmark = pytest.mark.skipif(
    "CURRICLE_TEST_CLUSTER" not in os.environ, reason="needs scripts/with-slurm.sh"
)


@pytest.fixture(autouse=True)
def empty_queue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CURRICLE_CHECKPOINT_SECONDS", "0")
    yield
    slurm("scancel", "--user=root")
    drain()


def slurm(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def drain():
    deadline = time.monotonic() + 400
    while slurm("squeue", "--noheader"):
        assert time.monotonic() < deadline, slurm("squeue")
        time.sleep(1)


def status(folder):
    return repr(curricle.load(folder).status())


def test_an_array_trains_what_is_neither_done_nor_queued(lab, undisturbed, tmp_path, capsys):
    out = tmp_path / 'it\'s "é" $(touch a) `touch b`; touch c #d'
    file = lab.folder / "$(touch e)\n#SBATCH --hold.toml"
    file.write_text(lab.file.read_text())

    def run(*options):
        main(["run", str(file), "--out", str(out), "--slurm", *options])
        return capsys.readouterr().out

    assert "submitted: 1 " in run("--seeds", "1")
    assert "in the queue already: 1; done: 0" in run("--partition", "main", "--time", "2h")
    assert "submitted: 0; in the queue already: 2" in run()
    assert "SLURM jobs: " in status(out)
    drain()
    assert lab.bits(curricle.load(out)) == lab.bits(undisturbed), status(out)
    assert lab.batches == 6 * 24
    assert "submitted: 0; in the queue already: 0; done: 2" in run()
    assert list(tmp_path.iterdir()) == [out]

    path = curricle.load(out).entries("solo", seed=1)[0].path
    path.write_bytes(path.read_bytes()[:-9])
    assert list(submit(lab.file, out, partition="closed").jobs.values()) == [[1]]


def test_a_job_gets_what_was_asked_for(lab, tmp_path):
    asked = {"partition": "closed", "time": "1-02:00:00", "cores": 2, "memory": "3G"}
    first, second = submit(lab.file, "out", account="lab-7", **asked).jobs
    row = slurm("squeue", "--noheader", f"--jobs={first}", "--format=%P %l %c %m %a")
    assert row.split() == ["closed", "1-02:00:00", "2", "3G", "lab-7"]
    assert f"job {second}, seed 1: pending" in status("out")

    slurm("scancel", second)
    assert list(submit(lab.file, "out", **asked).jobs.values()) == [[1]]
    more = lab.study(training={"max_epochs": 7})  # the queued jobs would not train this
    assert list(submit(more, "out", **asked).jobs.values()) == [[0], [1]]
    with pytest.raises(curricle.RunError, match=r"refused.*partition"):
        submit(lab.study(seeds=3), "out", partition="absent")


def test_a_cancelled_job_is_shown_and_submitted_again(lab, undisturbed, tmp_path):
    lab.trap("hang-at-38")
    [job] = submit(lab.study(seeds=1), "out").jobs
    lab.wait_for((lab.folder / "hanging").exists)
    assert f"job {job}, seed 0: running" in status("out")
    slurm("scancel", job)
    drain()
    assert "cancelled; " in status("out") and "CANCELLED AT" in status("out")
    kept = lab.files(tmp_path, "*.npz")

    assert len(submit(lab.file, "out").jobs) == 2
    drain()
    assert lab.bits(curricle.load("out")) == lab.bits(undisturbed)
    assert lab.batches <= 6 * 24 + 4
    assert kept and lab.files(tmp_path, "*.npz").items() > kept.items()


def test_a_job_requeues_itself_at_its_time_limit(lab, undisturbed, tmp_path):
    lab.trap("hang-at-38")
    submit(lab.file, "out", time=1)
    drain()
    assert lab.bits(curricle.load("out")) == lab.bits(undisturbed), status("out")
    assert lab.batches <= 6 * 24 + 2 * 4
    logs = "".join(path.read_text() for path in tmp_path.glob("out/slurm/*.out"))
    assert "this job is timed-out" in logs
    assert logs.count("Starting with") > 2


def test_status_says_why_a_job_failed(lab):
    lab.trap("raise-at-lag-0")
    [job] = submit(lab.study(seeds=1), "out", cores=2).jobs
    drain()
    assert f"job {job}, seed 0: failed; trapped.AwkwardError: lag 0 is unlucky" in status("out")
    assert curricle.load("out").status().outcomes == {"exhausted": 1, "pending": 2}

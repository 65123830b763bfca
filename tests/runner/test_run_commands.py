"""`run`, `plan` and `status` as a user sees them. tests/slurm has the jobs that need a cluster."""

import pytest

import curricle
from curricle.base.settings import parse
from curricle.cli import main
from curricle.runner import slurm_jobs
from curricle.runner.progress import Progress
from curricle.runner.slurm import Request
from curricle.runner.tree import Tree
from curricle.training.stopping import Record


def test_plan_and_status_count_what_is_shared_and_done(lab, finished, capsys):
    finished.entries("solo", seed=1)[0].path.unlink()
    main(["plan", str(lab.file), "--out", str(finished.folder)])
    main(["status", str(finished.folder)])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:3] == [
        "Far 1/2 done ends solo",
        "Near 2/2 done shared by 2; ends first",
        "Far 2/2 done ends both",
    ]
    assert "6 stages over 2 seeds; sharing saves 2. 5 done" in lines[4]
    assert lines[5:7] == ["study: 5 of 6 stages done (5 exhausted, 1 pending)", "solo 1/2 runs"]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_live_on_a_terminal_and_plain_in_a_log(lab, monkeypatch, capsys, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    [node] = Tree.of(lab.study(curricula={"[red]:star:": ["Far"]})).nodes.values()
    with Progress(2) as progress:
        for seed in (0, 1):
            progress.started(seed, node)
        progress.measured(1, node, Record(1600, 0.25, 1, 0.25, 1))
        progress.settled(0, node, {"outcome": "converged", "epochs": 3}, stages=1)
    shown = capsys.readouterr().err
    assert "Far in [red]:star:" in shown
    assert ("\x1b" in shown) == ("update 1,600, loss 0.25" in shown) == terminal
    assert ("seed 0: converged after 3 epochs\n" in shown) != terminal


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        (["--workers", "0"], "at least 1"),
        (["--partition", "a"], "add --slurm"),
        (["--slurm", "--workers", "2"], "--cores"),
        (["--slurm", "--partition", "a\ntouch x"], "no SLURM name"),
        (["--slurm", "--account", "$(id)"], "no SLURM name"),
        (["--slurm", "--memory", "8"], "as 8G"),
        (["--slurm", "--time", "1:30"], "no time limit"),
        (["--slurm", "--time", "0"], "time is 0"),
        (["--slurm", "--cores", "0"], "cores is 0"),
        (["--slurm", "--out", "a\nb"], "another folder"),
        (["--slurm", "--out", "100%j"], "another folder"),
        (["--slurm"], "login node|submitit"),
    ],
)
def test_bad_options_exit_2_and_write_nothing(lab, tmp_path, monkeypatch, capsys, options, mend):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))  # so that no cluster is ever reached
    with pytest.raises(SystemExit, match="2"):
        main(["run", str(lab.file), *options])
    error = capsys.readouterr().err
    assert any(words in error for words in mend.split("|"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [(90, 90), ("45m", 45), ("1.5h", 90), ("2d", 2880), ("4:00:00", 240), ("1-12:00:01", 2161)],
)
def test_time_limits(typed, minutes):
    assert parse(Request, {"time": typed}, "").time == minutes


def test_status_gives_the_cause_from_the_log_of_a_job_that_slurm_forgot(finished, monkeypatch):
    [entry] = finished.entries("solo", seed=1)
    entry.path.unlink()
    slurm_jobs.record(finished.store, [entry.step["address"]], {"7_0": [0], "7_1": [1]})
    monkeypatch.setenv("PATH", str(finished.folder))
    assert "states are unknown" in repr(curricle.load(finished.folder).status())

    monkeypatch.setattr(slurm_jobs, "_queue", lambda name: {})
    assert "job 7_1, seed 1: ended; it wrote no log" in repr(finished.status())
    (finished.folder / "slurm/7_1_0_log.out").write_text(
        "slurmstepd: error: Detected 1 oom_kill event in StepId=8.0. Some tasks were killed.\n"
        "srun: error: node1: task 0: Out Of Memory\n"
    )
    assert "Detected 1 oom_kill event" in repr(finished.status())
    assert "7_0" not in repr(finished.status())  # its seed is done

"""The quick form of each fault in benchmarks/faults.py."""

import errno
import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

import curricle
from curricle.runner import stagefile
from curricle.runner.workers import Pool


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def leftovers(folder):
    return [path for path in (folder / "stages").rglob("*.*") if path.suffix != ".npz"]


def test_kill_then_ctrl_c_then_the_same_command(lab, undisturbed, tmp_path):
    options = {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"CURRICLE_CHECKPOINT_SECONDS": "0"}
    command, kept = lab.command(tmp_path, "--workers", "1"), {}
    # `kill` reaches the parent alone, and a terminal's Ctrl-C the whole group.
    for batch, send, sign, code in (
        (38, os.kill, signal.SIGKILL, -9),
        (90, os.killpg, signal.SIGINT, 130),
    ):
        lab.trap(f"hang-at-{batch}")
        with subprocess.Popen(command, process_group=0, **options) as parent:
            try:
                lab.wait_for((lab.folder / "hanging").exists)
                [worker] = psutil.Process(parent.pid).children()
            finally:
                send(parent.pid, sign)
            log = parent.communicate()[1]
        lab.wait_for(lambda worker=worker: not is_alive(worker))
        (lab.folder / "hanging").unlink()
        assert parent.returncode == code
        assert "Traceback" not in log
        assert "at update" in repr(curricle.load(tmp_path).status())
        kept |= lab.files(tmp_path, "*.npz")
    assert "The same command goes on" in log

    done = subprocess.run(command, check=True, **options)
    assert "speed-up" in done.stdout
    assert "\x1b" not in done.stderr
    assert done.stderr.splitlines()[-2].startswith("[6/6] Far in ")
    assert lab.bits(curricle.load(tmp_path)) == lab.bits(undisturbed)
    assert lab.batches <= 6 * 24 + 2 * 4  # each blow cost at most the block under way
    assert kept and lab.files(tmp_path).items() > kept.items()
    assert not leftovers(tmp_path)


def test_a_worker_killed_under_a_living_parent(lab, undisturbed, tmp_path):
    lab.trap("die-at-40")
    assert lab.bits(lab.train(tmp_path)) == lab.bits(undisturbed)
    assert 6 * 24 < lab.batches <= 6 * 24 + 4


def test_a_stage_that_keeps_killing_its_worker_is_given_up(lab, tmp_path, monkeypatch):
    monkeypatch.setattr("curricle.runner.execute._MOST_TRIES", 1)
    lab.trap("die-at-lag-1")
    with pytest.raises(curricle.RunError, match=r"worker died \(Killed"):
        lab.train(tmp_path, lab.study(seeds=1, curricula={"solo": ["Far"]}))


def test_two_runs_into_one_folder_at_once(lab, undisturbed, tmp_path):
    """One run stands still within a stage while the other does everything, and then goes on."""
    lab.trap("hang-at-10")
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(curricle.run, lab.study(), tmp_path, workers=1, report=False)
        lab.wait_for((lab.folder / "hanging").exists)
        try:
            assert lab.bits(lab.train(tmp_path)) == lab.bits(undisturbed)
            kept = lab.files(tmp_path)
        finally:
            (lab.folder / "hanging").unlink()
        assert lab.bits(slow.result()) == lab.bits(undisturbed)
    assert lab.files(tmp_path) == kept
    assert lab.batches == 7 * 24


def test_a_full_disk_stops_the_run_and_loses_nothing(lab, undisturbed, tmp_path):
    def limit_files(size):
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        for worker in lab.pool._workers:
            psutil.Process(worker.process.pid).rlimit(resource.RLIMIT_FSIZE, (size or hard, hard))

    if not hasattr(psutil.Process, "rlimit"):
        pytest.skip("only Linux can limit another process")
    lab.train(tmp_path, lab.study(seeds=1))
    kept = lab.files(tmp_path, "*.npz")
    limit_files(1000)
    with pytest.raises(OSError, match="make room and run again") as caught:
        lab.train(tmp_path)
    while lab.pool.busy:
        list(lab.pool.finished())
    limit_files(None)
    assert caught.value.errno == errno.EFBIG
    assert not leftovers(tmp_path)
    assert lab.bits(lab.train(tmp_path)) == lab.bits(undisturbed)
    assert lab.files(tmp_path).items() > kept.items()


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]


@pytest.mark.parametrize(
    "harm", [lambda data: data[:-100], lambda data: b"", lambda data: flip(data, 700)]
)
def test_a_damaged_stage_is_named_set_aside_and_retrained(lab, undisturbed, finished, harm, caplog):
    path = finished.entries("first", seed=1)[0].path
    path.write_bytes(damaged := harm(path.read_bytes()))
    assert lab.bits(lab.train(finished.folder)) == lab.bits(undisturbed)
    assert lab.batches == 24  # its child still fits, and stays
    assert f"{path} is damaged" in caplog.text
    assert [aside.read_bytes() for aside in (finished.folder / "set-aside").iterdir()] == [damaged]


def test_no_flipped_bit_gives_other_numbers(finished):
    path = finished.entries("solo", seed=0)[0].path
    data, (summary, arrays), noticed = path.read_bytes(), stagefile.read(path), 0
    for at in (places := range(0, len(data), 7)):
        path.write_bytes(flip(data, at))
        try:
            stagefile.read_summary(path, verify=True)
        except stagefile.DamagedFileError:
            noticed += 1
        else:  # a zip has fields that nothing reads
            found = stagefile.read(path)
            assert found[0] == summary
            assert all(found[1][name].tobytes() == arrays[name].tobytes() for name in arrays)
    assert noticed > 0.9 * len(places)


def test_a_damaged_checkpoint_is_passed_over(lab, undisturbed, finished):
    path = finished.entries("solo", seed=0)[0].path
    path.with_suffix(".partial").write_bytes(flip(path.read_bytes(), 700))
    path.unlink()
    assert lab.bits(lab.train(finished.folder)) == lab.bits(undisturbed)
    assert not leftovers(finished.folder)


def test_a_child_of_other_weights_is_set_aside(lab, undisturbed, finished, caplog):
    one, other = (entry.path for entry in finished.entries("both", stage=1))
    one.write_bytes(other.read_bytes())
    assert curricle.load(finished.folder).status().outcomes["pending"] == 1
    assert lab.bits(lab.train(finished.folder)) == lab.bits(undisturbed)
    assert f"{one} grew from other weights" in caplog.text


def test_a_task_that_raises_fails_its_own_branch(lab, undisturbed, tmp_path):
    lab.trap("raise-at-lag-0")
    with pytest.raises(curricle.RunError, match=r'(?s)2 of the.*trapped.py", line.*lag 0 is unl'):
        lab.train(tmp_path)
    results = curricle.load(tmp_path)
    assert lab.bits(results, "solo") == lab.bits(undisturbed, "solo")
    assert results.status().outcomes == {"exhausted": 2, "pending": 4}
    assert "failed with trapped.AwkwardError: lag 0 is unlucky" in repr(results.status())

    lab.reset()
    assert lab.bits(lab.train(tmp_path)) == lab.bits(undisturbed)
    assert not leftovers(tmp_path)


def test_a_diverged_stage_is_a_result_and_skips_its_children(lab, tmp_path):
    table = lab.train(tmp_path, lab.study(seeds=1, training={"learning_rate": 1e30})).table()
    assert list(table["outcome"]) == ["diverged", "diverged", "diverged", "skipped"]


def test_a_pool_passes_on_results_and_faults_and_leaves_no_process():
    with Pool(1) as pool:

        def call(*job):
            pool.submit(None, *job)
            while not (ended := list(pool.finished())):
                pass
            return ended[0][1].result()

        assert call(bytes, 5_000_000) == bytes(5_000_000)
        with pytest.raises(ValueError, match="invalid literal") as caught:
            call(int, "x")
        assert "Traceback" in str(caught.value.__cause__)
        with pytest.raises(curricle.InputError, match="cannot be sent"):
            call(next, (x for x in ()))
        (idle := psutil.Process(call(os.getpid))).kill()
        while is_alive(idle) or idle.num_threads() > 1:
            pass
        last = call(os.getpid)
    assert last != idle.pid
    assert not psutil.pid_exists(last)

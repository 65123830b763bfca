"""Each fault in full: no finished stage may be lost, and the results must equal a calm run's.

    python benchmarks/faults.py [kills] [workers] [rivals] [full_disk] [damage] [read_only]

It takes minutes, and needs Linux: two of the faults mount file systems in a private namespace.
"""

import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from commands import CURRICLE, curricle

import curricle as library
from curricle.runner import stagefile

KILLS = 100
STUDY = """
seeds = 12
[network]
units = 8
noise = 0.05
[training]
batch_size = 4
sequence_length = 24
batches_per_epoch = 8
max_epochs = 12
[tasks]
Count = { kind = "count", length = 3 }
Integrate = { kind = "integrate", length = 3 }
[curricula]
solo = ["Integrate"]
counting = ["Count", "Integrate"]
cut = ["Count", { lesion = 1 }, "Integrate"]
"""
BLOWS = {
    "kill -9 of the parent": (os.kill, signal.SIGKILL),
    "kill -9 of all": (os.killpg, signal.SIGKILL),
    "kill of the parent": (os.kill, signal.SIGTERM),
    "Ctrl-C": (os.killpg, signal.SIGINT),
}
rng = random.Random(0)


def arguments(out: str, workers: int = 1) -> list[str]:
    return ["run", "study.toml", "--out", out, "--no-report", "--workers", str(workers)]


def start(out: str, workers: int = 1) -> subprocess.Popen[str]:
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*CURRICLE, *arguments(out, workers)], text=True, process_group=0, **pipes
    )


def finished(out: str) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path(out).glob("stages/*/*/*.npz")}


def check(out: str) -> None:
    """Every array equals the calm run's, and nothing else lies among the stages."""

    def arrays(folder: str) -> dict[Path, list[bytes]]:
        return {
            path.relative_to(folder): [it.tobytes() for it in stagefile.read(path)[1].values()]
            for path in Path(folder).glob("stages/*/*/*")
        }

    assert arrays(out) == arrays("calm")
    assert library.load(out).table().equals(library.load("calm").table())


def group_is_gone(group: int) -> bool:
    for process in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def kills() -> str:
    """A third of the blows fall during start-up, and the rest while stages are being written."""
    tally: Counter[str] = Counter()
    start_up, kept, longest = 2.0, {}, 0.0
    while sum(tally[blow] for blow in BLOWS) < KILLS:
        out, began = f"killed-{tally['studies finished']}", time.monotonic()
        with start(out, rng.choice([1, 1, 1, 1, 2])) as run:
            if rng.random() < 1 / 3:
                time.sleep(rng.uniform(0, start_up))
            else:
                run.stderr.readline()
                start_up = time.monotonic() - began
                time.sleep(rng.uniform(0, 0.3))
            send, sign = BLOWS[blow := rng.choice(list(BLOWS))]
            send(run.pid, sign)
            struck, log = time.monotonic(), run.stderr.read()  # workers hold this pipe too
        while not group_is_gone(run.pid):
            assert time.monotonic() < struck + 10, "a worker outlived its parent"
        longest = max(longest, time.monotonic() - struck)
        assert run.returncode in (0, -sign, 128 + sign), log
        if "Traceback" in log:  # only Python's own, before the command has begun
            assert blow == "Ctrl-C" and "in _train" not in log and "serving.py" not in log, log
            tally["tracebacks before the command began"] += 1
        tally[blow] += run.returncode != 0
        tally["left a draft"] += any(Path(out).rglob("*.draft"))
        before, kept = kept, finished(out)
        assert kept.items() >= before.items(), "a finished stage was lost"
        if len(kept) == len(finished("calm")):
            curricle(*arguments(out))
            check(out)
            kept, tally["studies finished"] = {}, tally["studies finished"] + 1
    curricle(*arguments(out))
    check(out)
    assert all(tally[blow] for blow in BLOWS), f"some kind of blow never ended a run: {tally}"
    return f"{dict(tally)}; every process was gone within {longest:.2f} s"


def workers() -> str:
    with start("orphans", 2) as run:
        for _ in range(3):
            for _ in range(8):
                run.stderr.readline()
            rng.choice(psutil.Process(run.pid).children()).kill()
        log = run.stderr.read()
    assert run.returncode == 0, log
    check("orphans")
    return "three workers killed under one parent"


def rivals() -> str:
    runs = [start("shared") for _ in range(2)]
    ends = [run.communicate()[1].splitlines()[-1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], ends
    check("shared")
    return " ".join(ends)


def with_own_mounts(script: str) -> str:
    command = ["unshare", "--map-root-user", "--mount", "bash", "-ec", script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def full_disk() -> str:
    run = shlex.join([*CURRICLE, *arguments("disk/out")])
    log = with_own_mounts(f"""
        mkdir disk; mount -t tmpfs -o size=300k small disk
        if {run}; then exit 1; fi
        md5sum disk/out/stages/*/*/*.npz >sums
        mount -o remount,size=30m disk; {run}
        md5sum --check --quiet sums; cp -r disk/out filled
    """)
    check("filled")
    return next(line for line in log.splitlines() if "No space left" in line)


def damage() -> str:
    shutil.copytree("calm", "damaged")
    harmed = rng.sample(sorted(finished("damaged")), 20)
    for index, path in enumerate(harmed):
        data = bytearray(path.read_bytes())
        if index % 2:
            del data[rng.randrange(len(data)) :]
        else:
            final = stagefile.read(path)[1]["final"].tobytes()
            data[data.index(final) + rng.randrange(len(final))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
    log = curricle(*arguments("damaged")).output
    assert all(f"{path} is damaged" in log for path in harmed) and "Trained 20 stages" in log
    assert len(list(Path("damaged/set-aside").iterdir())) == 20
    check("damaged")
    return "10 cut and 10 flipped files named, set aside and retrained"


def read_only() -> str:
    """The home is empty too, so the kernel is compiled with nowhere to keep it."""
    Path("home").mkdir()
    folders = shlex.join([sys.prefix, str(Path(library.__file__).parent), "home"])
    log = with_own_mounts(f"""
        for folder in {folders}; do mount --bind -o ro "$folder" "$folder"; done
        env -u XDG_CACHE_HOME HOME="$PWD/home" {shlex.join([*CURRICLE, *arguments("closed")])}
    """)
    assert "Warning" not in log, log
    check("closed")
    return log.splitlines()[-1]


if __name__ == "__main__":
    # Started in the background, this process and its children would ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("study.toml").write_text(STUDY)
        curricle(*arguments("calm"))
        os.environ["CURRICLE_CHECKPOINT_SECONDS"] = "0"  # so that many blows meet a write
        for fault in (kills, workers, rivals, full_disk, damage, read_only):
            if fault.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(f"{fault.__name__}: passed. {fault()}", flush=True)

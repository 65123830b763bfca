"""The cache of machine code, tried on a function that compiles at once."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numba
import pytest

from curricle.kernels import cache


def double(x):
    return 2 * x


def load(folder):
    """Whether the function came from the cache, once it is seen to work."""
    function = cache.load_or_compile(double, "int64(int64)", folder)
    assert function.ctypes(21) == 42
    return bool(function.cache_hits)


def start(folder, *options):
    return subprocess.Popen([sys.executable, __file__, folder, *options])


def test_the_second_load_compiles_nothing_and_settings_are_restored(tmp_path):
    before = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    assert [load(tmp_path), load(tmp_path)] == [False, True]
    assert before == (numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_rebuilt(tmp_path, suffix, kept):
    load(tmp_path)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, int(kept * path.stat().st_size))
    assert [load(tmp_path), load(tmp_path)] == [False, True]


def test_a_kill_between_writing_and_renaming(tmp_path):
    with start(tmp_path, "killed") as process:
        assert process.wait() == -signal.SIGKILL
    assert list(tmp_path.rglob("*.nbc.tmp*"))
    assert [load(tmp_path), load(tmp_path)] == [False, True]


def test_two_processes_at_once(tmp_path):
    with start(tmp_path) as first, start(tmp_path) as second:
        assert [first.wait(), second.wait()] == [0, 0]
    load(tmp_path)
    assert load(tmp_path)


def test_a_home_that_takes_no_folder(tmp_path):
    (tmp_path / "home").touch()  # unlike permissions, this also stops root
    assert [load(tmp_path / "home" / "cache") for _ in range(2)] == [False, False]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_disk_that_takes_no_file(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "replace", refuse)
    assert [load(tmp_path), load(tmp_path)] == [False, False]


def test_an_edit_to_any_file_or_another_cpu_takes_another_folder(tmp_path, monkeypatch):
    shutil.copytree(Path(cache.__file__).parent, tmp_path / "kernels")
    folders = [cache.cache_folder()]
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "kernels" / "cache.py"))
    assert cache.cache_folder() == folders[0]
    (tmp_path / "kernels" / "tiles.py").write_text("")
    folders.append(cache.cache_folder())
    monkeypatch.setattr(cache, "TARGET", ("another", "cpu", ""))
    assert len({*folders, cache.cache_folder()}) == 3


if __name__ == "__main__":
    folder, rename = Path(sys.argv[1]), os.replace

    def die_at_the_code(draft, path):
        if str(path).endswith(".nbc"):
            os.truncate(draft, 100)
            os.kill(os.getpid(), signal.SIGKILL)
        rename(draft, path)

    if "killed" in sys.argv:
        os.replace = die_at_the_code
    for _ in range(10):  # each round spoils the cache for both processes
        load(folder)
        for path in folder.glob("*/*.nbi"):
            with suppress(FileNotFoundError):
                os.truncate(path, 10)

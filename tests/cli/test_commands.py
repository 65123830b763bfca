import subprocess
import sys

import pytest

from curricle.cli import main

HEAVY = {"jax", "numba", "matplotlib", "pandas", "scipy", "plotly"}


def imported_by(code):
    listing = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules))"
    done = subprocess.run([sys.executable, "-c", f"{listing}\n{code}"], capture_output=True)
    assert not done.stderr
    return set(done.stdout.decode().splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    loaded = imported_by("from curricle.cli import main; main(['--help'])")
    assert "curricle.cli" in loaded
    assert not loaded & {*HEAVY, "numpy", "pydantic"}


def test_checking_a_study_imports_nothing_heavy():
    assert not HEAVY & imported_by("from curricle.cli import main; main(['plan', 'quick'])")


def test_a_network_is_checked_for_inspection_before_jax_loads():
    assert "jax" not in imported_by("from curricle.analysis import inspect")


def test_importing_everything_changes_no_global_setting():
    code = """
import importlib, pkgutil, jax, matplotlib, curricle
before = dict(jax.config.values), dict(dict.items(matplotlib.rcParams))
for module in pkgutil.walk_packages(curricle.__path__, "curricle."):
    if not module.name.endswith(("__main__", "slurm")):
        importlib.import_module(module.name)
assert before[0].items() <= jax.config.values.items()
assert before[1] == dict(dict.items(matplotlib.rcParams))
"""
    assert "curricle.paper.claims" in imported_by(code)


def test_new_then_plan_and_new_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["new", "my study.toml"])
    main(["plan", "my study.toml", "--seeds", "2"])
    assert "6 stages over 2 seeds" in capsys.readouterr().out
    (file := tmp_path / "my study.toml").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        main(["new", "my study.toml"])
    assert (file.read_text(), list(tmp_path.iterdir())) == ("mine", [file])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["run", "quik"], "did you mean 'quick'"),
        (["run", "quick", "--seeds", "0"], "seeds"),
        (["run", "quick", "--workers", "0"], "at least 1"),
        (["run", "quick", "--seed", "3"], "--seeds"),
        (["table", "."], "holds no results"),
        (["status", "nowhere"], "holds no results"),
    ],
)
def test_bad_arguments_exit_with_2_and_write_nothing(
    tmp_path, monkeypatch, capsys, arguments, told
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert told in capsys.readouterr().err
    assert not list(tmp_path.iterdir())

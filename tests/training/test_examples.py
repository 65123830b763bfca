"""Every file in docs/examples runs to its end, on one seed and two updates a stage."""

import runpy
from pathlib import Path

import jax
import matplotlib.pyplot as plt
import pytest

import curricle
from curricle.training import Stage

FOLDER = Path(__file__).parents[2] / "docs" / "examples"


def examples(pattern):
    return pytest.mark.parametrize("path", sorted(FOLDER.glob(pattern)), ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def briefly(monkeypatch, run_here):
    def run(study, *, report):
        monkeypatch.setattr(Stage, "budget", 2)
        monkeypatch.setattr(Stage, "next_record", lambda stage, update: update + 2)
        return run_here(study.with_seeds(1))

    monkeypatch.setattr(curricle, "run", run)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # so that analyses start no workers either
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def compile_quickly():
    usual = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", usual)


@examples("*.py")
def test_a_script_draws_its_figure(path):
    results = runpy.run_path(str(path))["results"]
    assert set(results.table().updates) == {2}
    assert (results.folder / f"{path.stem}.png").stat().st_size > 5000


@examples("*.toml")
def test_a_study_compares_its_curricula_with_solo_training(path):
    if path.stem == "neurogym":
        pytest.importorskip("neurogym")
    study = curricle.Study.from_file(path)
    study.variants = study.variants[:1]  # all were checked, and each costs a compilation
    comparison = curricle.run(study, report=False).compare()
    assert (comparison.seeds == 1).all()
    assert comparison.baseline.str.startswith("solo").all()

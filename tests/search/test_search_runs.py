"""Whole searches on tiny networks."""

import shutil
import tomllib

import numpy as np
import pytest

import curricle
from curricle import InputError, Study, search, tasks
from curricle.cli import main
from curricle.plot.search import search_progress
from curricle.runner.execute import Execution
from curricle.search import driver
from curricle.search.bestfile import write_best
from curricle.search.edits import Lesson
from curricle.search.problem import Problem

# Plain gradient descent learns to copy its input far faster when that is loud.
STUDY = """
seeds = 4
network = { units = 16 }

[training]
optimizer = "sgd"
learning_rate = 0.02
batch_size = 16
sequence_length = 8
batches_per_epoch = 16
test_sequences = 16
max_epochs = 200
criterion = { below = 0.004, epochs = 2 }

[tasks]
Loud = { kind = "integrate", length = 1, mean = 0, sigma = 0.8 }
Sum = { kind = "integrate", length = 1, mean = 0, sigma = 0.2 }
Silence = { kind = "integrate", length = 1, mean = 0, sigma = 0, head = "own" }

[search]
target = "Sum"
pool = ["Loud"]
budget = 8000
leave_after = [32, 64]
width = 3
final_seeds = 2
"""


def stages(folder):
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in folder.rglob("*.npz")}


def written(folder, text=STUDY):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return written(tmp_path_factory.mktemp("search"))


@pytest.fixture(scope="module")
def found(file):
    return search.run(file, file.parent / "out", workers=2, progress=False)


def test_the_reported_speed_up_is_that_of_the_studys_seeds(found):
    table = found.results.table().query("is_target")
    costs = table.pivot(index="seed", columns="curriculum", values="total_updates")
    assert list(costs.index) == [0, 1, 2, 3]
    assert not set(costs.index) & set(found.record.seeds)
    speedup = np.exp(np.log(costs["solo"] / costs["found"]).mean())
    assert found.record.confirmation.speedup == pytest.approx(speedup)
    assert str(found).startswith("Recommended: Loud")
    assert f"{speedup:.2f}x" in str(found)
    assert found.record.confirmation_spent == costs.sum().sum()
    assert found.record.spent <= 8000


def test_best_toml_is_the_confirmed_study_with_the_baselines_training(found):
    study = Study.from_file(found.file)
    curricula = study.variants[0].curricula
    assert list(curricula) == ["solo", "found"]
    assert curricula["found"][-1].action.training == curricula["solo"][0].action.training
    *before, _ = tomllib.loads(found.file.read_text())["curricula"]["found"]
    assert {key for stage in before for key in stage} <= {"task", "criterion", "max_epochs"}
    stored = stages(found.results.folder)
    again = curricle.run(study, found.results.folder, report=False, progress=False)
    assert stages(found.results.folder) == stored
    assert search.record_of(again) == found.record


def test_an_interrupted_search_on_one_worker_ends_the_same(found, file, tmp_path, monkeypatch):
    calls, execute = iter(range(4)), Execution.run

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        execute(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Execution, "run", interrupted)
        search.run(file, tmp_path, workers=1, progress=False)
    before = stages(tmp_path)
    assert search.run(file, tmp_path, workers=1, progress=False).record == found.record
    assert before.items() < stages(tmp_path).items()


def test_the_command_reruns_without_training_and_keeps_an_edited_file(
    found, file, tmp_path, capsys
):
    out = shutil.copytree(found.results.folder, tmp_path / "out")
    stored = stages(out)
    (out / "best.toml").write_text("# mine")
    main(["search", str(file), "--out", str(out), "--no-report"])
    assert capsys.readouterr().out == f"{found}\n"
    assert stages(out) == stored
    assert (out / "best.toml").read_text() == found.file.read_text()
    assert [path.read_text() for path in out.glob("set-aside/best-*.toml")] == ["# mine"]


def test_a_useless_pool_gives_solo(tmp_path):
    file = written(tmp_path, STUDY.replace('["Loud"]', '["Silence"]'))
    found = search.run(file, tmp_path / "out", workers=1, progress=False)
    assert len(found.record.candidates) > 1
    assert str(found).startswith("Recommended: solo training on Sum.")
    assert tomllib.loads(found.file.read_text())["curricula"] == {"solo": ["Sum"], "found": ["Sum"]}


def test_a_winner_that_fails_its_confirmation_is_rejected(found, file, tmp_path, monkeypatch):
    out = shutil.copytree(found.results.folder, tmp_path / "out")
    monkeypatch.setattr(driver.Climb, "winner", lambda self: (Lesson("Silence", 400),))
    failed = search.run(file, out, workers=1, progress=False)
    assert failed.record.confirmation.speedup < 1
    assert failed.record.recommends_solo
    assert "Silence (400) > Sum" in str(failed)
    assert list(failed.results.compare()["curriculum"]) == ["solo", "found", "rejected"]
    assert tomllib.loads(failed.file.read_text())["curricula"]["found"] == ["Sum"]
    assert search.record_of(curricle.load(out)) == failed.record
    assert search.record_of(curricle.load(out, study=1)) is None


def test_the_plot_shows_the_candidates_and_the_confirmed_cost(found):
    dropped, finished, *_, winner = search_progress(found.record).axes[0].lines
    costs = [one.forecast for one in found.record.candidates if one.forecast]
    assert sorted([*dropped.get_ydata(), *finished.get_ydata()]) == sorted(costs)
    assert list(winner.get_ydata()) == [found.record.confirmation.updates]


def test_best_toml_still_finds_the_users_files(tmp_path):
    home, out = tmp_path / "my lab", tmp_path / "out"
    for folder in (home, out):
        folder.mkdir()
    (home / "mine.py").write_text(
        "def echo(rng, batch_size, steps):\n"
        "    inputs = rng.normal(size=(batch_size, steps, 1))\n"
        "    return inputs, inputs\n"
    )
    np.save(home / "mask.npy", np.tri(4))
    source = Study(
        folder=home,
        seeds=[3, 5],
        network={
            "units": 4,
            "recurrent_mask": "mask.npy",
            "init": {"kind": "given", "weights": np.eye(4)},
        },
        tasks={
            "Écho": {"kind": "mine:echo"},
            "Pro": tasks.MemoryPro(delay=(1, 2)),
            "Anti": {"kind": "memory_anti"},
            "Both": {"kind": "mixture", "tasks": ["Pro", "Anti"]},
        },
        search={"target": "Écho", "pool": ["Pro", "Both"], "budget": 10**6},
    )
    problem = Problem(source)
    curriculum = [Lesson("Pro", 8).table(512), Lesson("Both", 512, True).table(512), "Écho"]
    write_best(problem, curriculum, out, "A comment")
    best, meant = Study.from_file(out / "best.toml"), problem.study({"found": curriculum})
    assert best.seeds == (3, 5)
    assert driver.Tree.of(best).paths[0]["found"] == driver.Tree.of(meant).paths[0]["found"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('target = "Sum"', 'target = "Sun"', "search.target: .* did you mean 'Sum'"),
        ('["Loud"]', '["Lout"]', "search.pool: .* did you mean 'Loud'"),
        ('["Loud"]', "[]", "search.pool has 0 tasks"),
        ('["Loud"]', '"Loud"', "search.pool .* square brackets"),
        ("budget =", "buget =", "did you mean 'budget'"),
        ("8000", "100", "search.budget .* at least 128"),
        ("[32, 64]", "[5000]", "search.leave_after .* raise max_epochs"),
        ("below = 0.004, epochs = 2", "updates = 50", "training.criterion: .* give below"),
        ("below = 0.004", "below = 9", r"search \(Sum\): a constant output"),
        ("1, mean = 0, sigma = 0.8", "60", r"search \(Loud\): a trial takes"),
        ("[search]", '[curricula]\nsolo = ["Sum"]\n[search]', r"remove \[curricula\]"),
        ("[search]", '[sweep]\n"network.units" = [4]\n[search]', r"remove \[sweep\]"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        search.run(written(tmp_path, STUDY.replace(old, new)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_without_a_search_is_refused(tmp_path):
    with pytest.raises(InputError, match="quick: search is missing"):
        search.run("quick", tmp_path)


@pytest.mark.parametrize("name", ["search-integrate24", "search-match"])
def test_every_task_of_a_bundled_pool_can_be_learnt(name):
    problem = Problem(Study.from_file(name))
    assert problem.learnable == set(problem.pool)

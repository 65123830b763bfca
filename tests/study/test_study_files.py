"""Study files as people type them."""

import tomllib
import unicodedata

import pytest

from curricle import InputError, Study, tasks
from curricle.cli import main
from curricle.runner.tree import Tree
from curricle.study import bundled_names, template
from curricle.study.file import locate

CLEAN = """\
seeds = 2
[network]
units = 100
leak = 1.0
[training]
learning_rate = 0.0001
[tasks]
Count = { kind = "count", length = 6 }
Sum = { kind = "integrate", length = 6 }
[curricula]
solo = ["Sum"]
both = ["Count", "Sum"]
"""


def addresses(study):
    return list(Tree.of(study).nodes)


def read(tmp_path, text, name="study.toml"):
    (tmp_path / name).write_bytes(text.encode())
    return Study.from_file(tmp_path / name)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("seeds", "\ufeffseeds"),
        ("leak = 1.0", "leak = 1"),
        ("leak = 1.0", "dt = 20\ntau = 20"),
        ("0.0001", "1e-4"),
        ("learning_rate = 0.0001", ""),
        ("units = 100", "units = 100.0"),
        ('"integrate"', '"Integrate"'),
        ("both", '"compter → intégrer"'),
        ("seeds = 2", "seeds = [0, 1]"),
        ('solo = ["Sum"]', 'solo = "Sum"'),
        ('"Count", "Sum"', '"Count", { task = "Sum" }'),
    ],
)
def test_spellings_mean_the_clean_file(tmp_path, clean, typed):
    assert clean in CLEAN
    study = read(tmp_path, CLEAN.replace(clean, typed), "my study (2).toml")
    assert addresses(study) == addresses(read(tmp_path, CLEAN))
    assert study.seeds == (0, 1)


def test_accents_match_however_they_are_encoded(tmp_path):
    composed, decomposed = (unicodedata.normalize(form, "Intégrer") for form in ("NFC", "NFD"))
    text = CLEAN.replace("Sum =", f'"{composed}" =').replace('"Sum"', f'"{decomposed}"')
    assert addresses(read(tmp_path, text)) == addresses(read(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("clean", "typed", "told"),
    [
        ("learning_rate", "learnig_rate", ["training", "did you mean 'learning_rate'"]),
        ("[curricula]", "[curicula]", ["did you mean 'curricula'"]),
        ('["Sum"]', '["Summ"]', ["curricula.solo.0", "did you mean 'Sum'"]),
        ('"integrate"', '"integrat"', ["tasks.Sum", "did you mean 'integrate'"]),
        ("leak = 1.0", "leak = 0,9", ["leak", "decimal point"]),
        ("leak = 1.0", 'leak = "0,9"', ["network.leak", "0.9"]),
        ('["Sum"]', "[]", ["curricula.solo", "no stages"]),
        ('["Sum"]', "[Sum]", ["solo", "quotes"]),
        ('["Sum"]', "[\u201cSum\u201d]", ["solo", "straight quotes"]),
        ("seeds = 2", "seeds = [1, 2, 1]", ["seeds", "1 is repeated"]),
        ("seeds = 2", "seeds = 10_000_000", ["seeds", "10,000"]),
        ("leak = 1.0", "leak = 0", ["network.leak", "greater than 0"]),
        ("leak = 1.0", "leak = nan", ["network.leak", "finite"]),
        ("units = 100", "units = 100.5", ["network.units"]),
        ("units = 100", "units = true", ["network.units", "no number"]),
        ("units = 100", "units = 1_000_000", ["network.units", "8192"]),
        ('"count", length = 6', '"count", length = 300', ["Count", "sequence_length"]),
        ("learning_rate = 0.0001", "criterion = { below = 0.6 }", ["Count", "constant output"]),
        ("learning_rate = 0.0001", "batch_size = 16384\nsequence_length = 100000", ["GB"]),
        ('"Count", "Sum"', '"Count", { task = "Sum", freeze = ["recurent"] }', ["'recurrent'"]),
        ('"Count", "Sum"', '"Count", { keep_modes = 2 }', ["between two tasks"]),
        ("[tasks]", '[sweep]\n"network.unit" = [4, 8]\n[tasks]', ["did you mean 'units'"]),
        ("[tasks]", '[sweep]\n"network.units" = [4, 4]\n[tasks]', ["repeats"]),
    ],
)
def test_faults_name_file_key_and_mend(tmp_path, monkeypatch, capsys, clean, typed, told):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "typed.toml").write_text(CLEAN.replace(clean, typed, 1))
    with pytest.raises(SystemExit) as stop:
        main(["run", "typed.toml", "--out", "results"])
    message = capsys.readouterr().err
    assert stop.value.code == 2
    assert all(part in message for part in ["typed.toml", *told]), message
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("network", "stage", "told"),
    [
        ({"rank": 2}, {"freeze": [{"group": "recurrent", "rows": [0]}]}, "fixed rank"),
        ({}, {"train_only": "input:motion"}, "no weight to train"),
    ],
)
def test_freezing_that_cannot_work_is_refused(network, stage, told):
    with pytest.raises(InputError, match=told):
        Study(
            network=network,
            tasks={"a": tasks.Decision(), "b": tasks.Integrate(length=6)},
            curricula={"x": ["a", {"task": "b", **stage}]},
        )


def test_python_and_toml_are_the_same_study(tmp_path):
    study = Study(
        seeds=range(2),
        network={"leak": 1},
        tasks={"a": tasks.Count(length=6), "b": tasks.Integrate(length=6)},
        curricula={"x": ["b"], "y": ["a", "b"]},
    )
    assert addresses(study) == addresses(read(tmp_path, CLEAN))


def test_sweeps_are_grids_and_several_are_their_union(tmp_path):
    grid = '"network.units" = [8, 16]\n"tasks.Sum.length" = [4, 6]\n'
    study = read(tmp_path, f"{CLEAN}[sweep]\n{grid}")
    found = [(v.network.units, v.tasks["Sum"].length) for v in study.variants]
    assert found == [(8, 4), (8, 6), (16, 4), (16, 6)]
    assert len(addresses(study)) == 2 * (1 + 2 * 2)  # Count is shared over the lengths

    other = '[[sweep]]\n"tasks.Sum.length" = [4]\n"network.units" = [8, 32]\n'
    study = read(tmp_path, f"{CLEAN}[[sweep]]\n{grid}{other}")
    assert [(v.network.units, v.tasks["Sum"].length) for v in study.variants] == [*found, (32, 4)]
    with pytest.raises(InputError, match="missing from one"):
        read(tmp_path, f'{CLEAN}[[sweep]]\n{grid}[[sweep]]\n"network.units" = [4]\n')


def test_an_override_changes_its_own_stage_alone(tmp_path):
    text = CLEAN.replace('"Count", "Sum"', '"Count", { task = "Sum", criterion = { epochs = 3 } }')
    first, second = (step.action for step in read(tmp_path, text).variants[0].curricula["both"])
    assert (first.criterion.epochs, second.criterion.epochs, second.criterion.below) == (10, 3, 0.2)


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_studies_pass_their_checks(name):
    assert Study.from_file(name).seeds


def test_the_template_is_a_study(tmp_path):
    assert list(read(tmp_path, template()).variants[0].curricula) == ["solo", "counting"]


def test_the_two_readings_of_the_paper_differ_in_the_epoch_alone():
    printed, short = (tomllib.loads(locate(n).read_text()) for n in ("paper", "paper-short-epochs"))
    assert short == printed | {"training": {"batches_per_epoch": 16}}

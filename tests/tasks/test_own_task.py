"""A user's function: what it may return, how its faults read, and when it is retrained."""

import subprocess
import sys
from functools import partial

import cloudpickle
import numpy as np
import pytest

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.tasks import Batch, from_function, parse_task, score

SCRIPT = """
import numpy as np
SCALE, UNUSED, KINDS = 2.0, 1, {"a", "b", "c"}
class Shape:
    def bend(self, x): return np.tanh(x)
def draw(rng, shape): return SCALE * Shape().bend(rng.normal(size=shape))
def make(offset):
    def task(rng, batch_size, steps, lag=1):
        x = draw(rng, (batch_size, steps))
        return x, x + (offset + lag + len(KINDS) + draw(rng, 1) if steps > 999 else 0)
    return task
task = make(0)
"""


def noise(rng, size, steps=10, gain=1):
    return gain * rng.normal(size=(size, steps))


def copying(rng, size, steps, gain=1):
    return noise(rng, size, gain=gain), noise(rng, size)


def held_out(task):
    return task.held_out("test", sequences=40, steps=50, seed=0)


def in_notebook(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return parse_task(namespace["task"])


def test_options_names_and_labels_reach_their_places():
    def labelled(rng, size, steps, gain):
        x = noise(rng, size, gain=gain)
        return Batch(x, x, scored=np.arange(10) > 7, labels={"first": x[:, :1]})

    task = from_function(labelled, gain=5, inputs=["signal"])
    batch = held_out(task)
    assert (task.channels, task.objective, batch.targets.shape) == (("signal",), "mse", (40, 10, 1))
    assert batch.inputs.std() == pytest.approx(5, rel=0.1)
    assert batch.scored.sum() == 80 and batch.labels["first"].shape == (40, 10)
    assert task.default_criterion["below"] == pytest.approx(25 / 20, rel=0.15)


def test_integer_targets_are_classes_unless_the_loss_says_otherwise():
    def signs(rng, size, steps):
        x = noise(rng, size)
        return x, (x > 0).astype(int)

    batch = held_out(task := from_function(signs, classes=3))
    assert (task.objective, task.output_width) == ("cross_entropy", 3)
    np.testing.assert_array_equal(batch.targets.argmax(axis=-1), batch.inputs[..., 0] > 0)
    assert from_function(signs).output_width == 2
    assert from_function(signs, loss="mse").output_width == 1


@pytest.mark.parametrize("loss", ["mse", "cross_entropy"])
def test_resting_through_a_go_no_go_task_scores_chance(loss):
    def go_no_go(rng, size, steps):
        go = np.arange(size)[:, None] % 2
        return noise(rng, size, 50) + go, go * (np.arange(50) >= 47)

    batch = held_out(task := from_function(go_no_go, loss=loss))
    rest, go = (np.broadcast_to(batch.targets[1, at], batch.targets.shape) for at in (0, -1))
    assert [score(task, batch, it).accuracy for it in (rest, go, batch.targets)] == [0.5, 0, 1]


def test_a_long_trial_says_what_it_needs():
    assert parse_task(lambda rng, n, t: (noise(rng, n, 300),) * 2).longest_trial == 300
    late = from_function(lambda rng, n, t: (noise(rng, n, t - 400),) * 2, min_steps=450)
    assert late.longest_trial == 450
    with pytest.raises(InputError, match="10 steps, but a sequence has 5"):
        parse_task(copying).sample(stream(0), 3, 5)


def test_a_test_set_survives_a_function_that_reuses_its_array():
    store = np.zeros((64, 10), np.float32)

    def reusing(rng, size, steps):
        store[:size] = noise(rng, size)
        return store[:size], store[:size]

    batch = held_out(task := parse_task(reusing))
    before = batch.inputs.copy()
    task.sample(stream(0), 40, 50)
    np.testing.assert_array_equal(batch.inputs, before)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rng, n, t: noise(rng, n), r"return \(inputs, targets\)"),
        (lambda rng, n, t: (noise(rng, 32), noise(rng, 32)), "when batch_size is 61"),
        (lambda rng, n, t: (noise(rng, n).T, noise(rng, n).T), r"shape \(10, 61\)"),
        (lambda rng, n, t: (noise(rng, n), noise(rng, n, 9)), "a target for every step"),
        (lambda rng, n, t: (noise(rng, n), np.ones(n)), r"targets has shape \(61,\)"),
        (lambda rng, n, t: (noise(rng, n) * np.nan, noise(rng, n)), "inputs holds NaN"),
        (lambda rng, n, t: ([[0] * k for k in range(n)],) * 2, "ragged"),
        (lambda rng, n, t: (*copying(rng, n, t), np.ones((n, 9))), "mask has shape"),
        (lambda rng, n, t: (*copying(rng, n, t), -1), "weights of 0 or more"),
        (lambda rng, n, t: (*copying(rng, n, t), 0), "no step is both"),
        (lambda rng, n, t: (*copying(rng, n, t), None), "mask holds object"),
        (lambda rng, n, t: (noise(rng, n), rng.choice([-1, 1], (n, 10))), 'give loss = "mse"'),
        (lambda rng, n, t: copying(np.random.default_rng(), n, t), "take all chance from rng"),
        (lambda rng, n, t: copying(np.random.default_rng(0), n, t), "every seed gives the same"),
        (lambda rng, n: None, "cannot call"),
        (lambda rng, n, t: rng.integers(5, 2), r"test_own_task.py, line \d+: ValueError"),
    ],
)
def test_faults_of_the_function_are_explained(function, message):
    with pytest.raises(InputError, match=message):
        parse_task(function)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gian": 2}, "did you mean 'gain'"),
        ({"gain": np.ones(10)}, "functools.partial"),
        ({"inputs": ["a", "b"]}, "give 1 different names"),
        ({"loss": "cross_entropy"}, "classes are whole numbers"),
    ],
)
def test_faults_of_the_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        from_function(copying, **settings)


def test_a_later_fault_is_raised_when_it_happens():
    task = parse_task(lambda rng, n, t: copying(rng, n, t, gain=1 / (n - 32)))
    with pytest.raises(ZeroDivisionError):
        task.sample(stream(0), 32, 50)


@pytest.mark.parametrize(
    ("old", "new", "retrains"),
    [
        ("2.0, 1", "2.0, 5", False),
        ("def draw", "# A comment.\n\ndef draw", False),
        ("2.0, 1", "3.0, 1", True),
        ("np.tanh", "np.sin", True),
        # The probe batch shows none of these.
        ("lag=1", "lag=2", True),
        ("make(0)", "make(1)", True),
        ('"c"}', '"c", "d"}', True),
        ("999", "998", True),
    ],
)
def test_only_what_a_notebook_function_uses_retrains_it(old, new, retrains):
    assert old in SCRIPT
    before, after = in_notebook(SCRIPT), in_notebook(SCRIPT.replace(old, new))
    assert (before.fingerprint() != after.fingerprint()) == retrains
    assert (before.identity(), before.readout_kind) == (after.identity(), after.readout_kind)


def test_bound_arguments_count():
    tasks = [parse_task(partial(copying, gain=np.full(10, gain))) for gain in (1, 1, 2)]
    assert tasks[0].fingerprint() == tasks[1].fingerprint() != tasks[2].fingerprint()


def test_a_table_that_cannot_bring_its_function_back_is_refused():
    for task in (in_notebook(SCRIPT), parse_task(partial(copying, gain=2))):
        with pytest.raises(InputError, match="cannot be imported again"):
            parse_task(task.table())


def beside(folder, source=SCRIPT):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(source)
    return parse_task({"kind": "mine:task"}, folder=folder)


def test_a_module_counts_by_its_present_text_and_not_by_its_place(tmp_path):
    first, moved = beside(tmp_path / "a"), beside(tmp_path / "b c")
    assert first.fingerprint() == moved.fingerprint()
    commented = beside(tmp_path / "a", SCRIPT + "# A comment.")
    assert commented.fingerprint() != first.fingerprint()
    assert (commented.identity(), commented.readout_kind) == (first.identity(), first.readout_kind)
    doubled = beside(tmp_path / "a", SCRIPT.replace("2.0", "4.0"))
    np.testing.assert_array_equal(held_out(doubled).inputs, 2 * held_out(first).inputs)
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["mine.py"]


def test_a_worker_needs_neither_the_notebook_nor_the_files(tmp_path):
    (tmp_path / "neighbour.py").write_text(SCRIPT)
    source = "import neighbour\ndef task(*arguments): return neighbour.task(*arguments)"
    tasks = [in_notebook(SCRIPT), beside(tmp_path, source)]
    (tmp_path / "neighbour.py").write_text("raise SystemExit(1)")
    worker = """
import pickle, sys
for task in pickle.load(sys.stdin.buffer):
    print(task.fingerprint(), task.held_out("test", sequences=40, steps=50, seed=0).inputs.max())
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", worker], input=cloudpickle.dumps(tasks)
    )
    expected = [f"{task.fingerprint()} {held_out(task).inputs.max()!s}" for task in tasks]
    assert printed.decode().splitlines() == expected
    with pytest.raises(InputError, match=r"neighbour\.py, line 1: SystemExit"):
        parse_task(tasks[1].table(), folder=tmp_path)


@pytest.mark.parametrize(
    ("kind", "message"),
    [("mine:tsak", "did you mean 'task'"), ("gone:task", "task.kind: cannot import 'gone'")],
)
def test_a_missing_function_is_explained(tmp_path, kind, message):
    beside(tmp_path)
    with pytest.raises(InputError, match=message):
        parse_task({"kind": kind}, folder=tmp_path)

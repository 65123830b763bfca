import math

import pytest

from curricle import InputError, tasks
from curricle.base.settings import parse
from curricle.training import Stage, Training
from curricle.training.stopping import Record, Referee, replay

SUM = tasks.Integrate(length=6)
BOTH = tasks.Mixture(tasks={"Pro": tasks.MemoryPro(), "Anti": tasks.MemoryAnti()})


def stage_of(task=SUM, **training):
    return Stage(task, Training(**{"batches_per_epoch": 32, "max_epochs": 50} | training))


def judge(stage, loss=lambda update: 1.0, accuracy=lambda update: 0.0, worst=None):
    referee, update = Referee(stage), 0
    while referee.outcome is None:
        scores = (loss(update), accuracy(update))
        referee.add(Record(update, *scores, *(worst(update) if worst else scores)))
        update = stage.next_record(update)
    return referee


def verdict(referee):
    return referee.outcome, referee.curve[-1].update, referee.updates_to_criterion


def good_from(start, but=()):
    return lambda update: 0.1 if update >= start and update not in but else 1.0


def test_the_papers_rule_is_ten_epochs_of_512_below_a_fifth():
    referee = judge(Stage(SUM, Training()), lambda update: 0.199 if update > 600 else 0.2)
    assert verdict(referee) == ("converged", 11 * 512, 608)
    assert [record.update for record in referee.curve] == list(range(0, 11 * 512 + 1, 16))


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        pytest.param(good_from(0), ("converged", 320, 0), id="the start is no epoch"),
        pytest.param(good_from(48), ("converged", 352, 48), id="met within an epoch"),
        pytest.param(good_from(0, [288]), ("converged", 608, 304), id="a bad epoch starts again"),
        pytest.param(good_from(0, [272]), ("converged", 320, 288), id="a slip within an epoch"),
        pytest.param(good_from(41 * 32), ("converged", 1600, 1312), id="on the last epoch"),
        pytest.param(good_from(42 * 32), ("exhausted", 1600, None), id="one epoch too late"),
        pytest.param(good_from(math.inf), ("exhausted", 1600, None), id="never"),
    ],
)
def test_epochs_in_a_row(loss, expected):
    assert verdict(judge(stage_of(), loss)) == expected


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("criterion", [{}, {"accuracy": 0.5}, {"updates": 48}])
def test_a_loss_that_is_not_finite_diverges_whatever_the_criterion(bad, criterion):
    referee = judge(stage_of(criterion=criterion), lambda u: bad if u == 48 else 0.1, lambda u: 1)
    assert verdict(referee) == ("diverged", 48, None)


def test_an_epochs_end_is_recorded_between_regular_records():
    referee = judge(stage_of(batches_per_epoch=20, max_epochs=2))
    assert [record.update for record in referee.curve] == [0, 16, 20, 32, 40]


@pytest.mark.parametrize("updates", [1, 50, 1000, 1600])
@pytest.mark.parametrize("loss", [good_from(0), good_from(math.inf)])
def test_a_fixed_budget_ignores_the_loss(updates, loss):
    referee = judge(stage_of(criterion={"updates": updates}), loss)
    assert verdict(referee) == ("converged", updates, updates)


def test_an_accuracy_may_be_equalled():
    referee = judge(stage_of(tasks.Decision()), good_from(0), lambda u: 0.9 if u >= 80 else 0.89)
    assert verdict(referee) == ("converged", 160, 80)


@pytest.mark.parametrize(
    ("criterion", "since"),
    [({}, 320), ({"worst": False}, 0), ({"below": 0.2}, 160), ({"below": 0.2, "worst": False}, 0)],
)
def test_a_mixture_waits_for_its_worst_member(criterion, since):
    def worst(update):
        return good_from(160)(update), float(update >= 320)

    referee = judge(stage_of(BOTH, criterion=criterion), good_from(0), lambda update: 1.0, worst)
    assert referee.updates_to_criterion == since


@pytest.mark.parametrize(
    ("study", "stage", "expected"),
    [
        ({}, {}, {"below": 0.2, "epochs": 10}),
        ({"epochs": 2}, {"below": 0.1}, {"below": 0.1, "epochs": 2}),
        ({"below": 0.1}, {"accuracy": 0.9}, {"accuracy": 0.9, "epochs": 10}),
        ({"updates": 3}, {"below": 0.1}, {"below": 0.1, "epochs": 10}),
        ({"below": 0.1, "epochs": 2}, {"updates": 3}, {"updates": 3}),
    ],
)
def test_a_stage_overrides_the_study_and_that_the_task(small_study, study, stage, expected):
    curricula = {"solo": [{"task": "Sum", "criterion": stage}]}
    [variant] = small_study({"criterion": study}, tasks={"Sum": SUM}, curricula=curricula).variants
    assert variant.curricula["solo"][0].action.criterion.content(exclude={"worst"}) == expected


@pytest.mark.parametrize(
    "looser", [{"max_epochs": 3}, {"criterion": {"epochs": 2}}, {"criterion": {"updates": 50}}]
)
def test_a_stored_curve_serves_a_stricter_rule_but_no_looser_one(looser):
    short, long = judge(stage_of(**looser), good_from(48)), judge(stage_of(), good_from(48))
    assert verdict(replay(stage_of(), long.curve)) == verdict(long)
    assert replay(stage_of(**looser), long.curve) is None

    going_on = replay(stage_of(), short.curve)
    assert going_on.outcome is None
    assert 3 < len(going_on.curve) < len(long.curve)
    for record in long.curve[len(going_on.curve) :]:
        going_on.add(record)
    assert (going_on.curve, verdict(going_on)) == (long.curve, verdict(long))


def test_a_curve_that_lacks_a_record_is_of_no_use():
    curve = judge(stage_of(max_epochs=2)).curve
    assert replay(stage_of(criterion={"updates": 60}), curve) is None
    assert replay(stage_of(record_every=8), curve) is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"criterion": {"below": 0.1, "accuracy": 0.9}}, "only one of"),
        ({"criterion": {"updates": 10, "epochs": 2}}, "takes no epochs"),
        ({"criterion": {"accuracy": 95}}, "criterion.accuracy is 95"),
        ({"weight_decay": 0.1}, 'needs optimizer = "adamw"'),
        ({"momentum": 0.9}, 'needs optimizer = "sgd"'),
    ],
)
def test_settings_that_would_be_ignored_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        parse(Training, table, "training")

"""Trial tasks, against observers that see only the inputs."""

import numpy as np
import pytest

from curricle.tasks import KINDS, Decision, MemoryPro, Period, Sine, score


def draw(task, sequences=200):
    batch = task.held_out("test", sequences=sequences, steps=100, seed=0)
    return batch, dict(zip(task.channels, np.moveaxis(batch.inputs, -1, 0), strict=True))


def first(signal):
    return signal[np.arange(len(signal)), (signal != 0).argmax(axis=1)]


def last(signal):
    return first(signal[:, ::-1])


def direction(seen):
    return seen["cos"] + 1j * seen["sin"]


def attended(seen):
    return seen["motion"] * seen["attend_motion"] + seen["colour"] * seen["attend_colour"]


OBSERVERS = {
    "decision": lambda seen: np.sign(seen["motion"].sum(axis=1)),
    "context_decision": lambda seen: np.sign(attended(seen).sum(axis=1)),
    "parametric_memory": lambda seen: np.sign(last(seen["magnitude"]) - first(seen["magnitude"])),
    "match_to_sample": lambda seen: 2 * (first(direction(seen)) == last(direction(seen))) - 1,
    "delay_pro": lambda seen: first(direction(seen)),
    "delay_anti": lambda seen: -first(direction(seen)),
    "memory_pro": lambda seen: first(direction(seen)),
    "memory_anti": lambda seen: -first(direction(seen)),
}


def answer_on_cue(task, seen):
    answer = OBSERVERS[task.kind](seen)[:, None] * seen["go"]
    if task.objective == "cross_entropy":
        return 50.0 * (answer[..., None] == [0, -1, 1])
    return np.stack([answer.real, answer.imag], axis=-1)[..., : task.output_width]


@pytest.mark.parametrize("kind", OBSERVERS)
@pytest.mark.parametrize(
    "timing",
    [{}, {"fixation": 0, "delay": 0, "reaction": 0}, {"delay": (0, 9), "response": (1, 4)}],
)
def test_the_inputs_alone_say_what_to_answer_and_when(kind, timing):
    fields = KINDS[kind].model_fields
    for loss in ("mse", "cross_entropy") if "loss" in fields else ("mse",):
        options = {"noise": 0, "loss": loss, **timing}
        task = KINDS[kind](**{key: value for key, value in options.items() if key in fields})
        batch, seen = draw(task)
        assert score(task, batch, answer_on_cue(task, seen)) == pytest.approx((0, 1, 0, 1))


@pytest.mark.parametrize("kind", ["decision", "context_decision"])
def test_the_default_noise_needs_integration_and_yields_to_it(kind):
    task = KINDS[kind]()
    batch, seen = draw(task, 2000)
    assert score(task, batch, answer_on_cue(task, seen)).accuracy > 0.98
    glimpse = first(attended(seen) if "colour" in seen else seen["motion"])
    assert (np.sign(glimpse) == batch.labels["choice"][:, 0]).mean() < 0.85
    shown = batch.labels["period"] == Period.STIMULUS
    noise = seen["motion"] - batch.labels.get("motion", batch.labels["coherence"])
    assert noise[shown].std() == pytest.approx(0.3, rel=0.02)
    assert not seen["motion"][~shown].any()


def test_periods_take_every_length_in_their_range_and_none_may_shift_a_channel():
    batch, seen = draw(MemoryPro(fixation=0, stimulus=(0, 2), delay=(0, 3), response=2))
    period = batch.labels["period"]
    lengths = [set((period == each).sum(axis=1)) for each in Period]
    assert lengths[:-1] == [{0}, {0, 1, 2}, {0, 1, 2, 3}, {0}, {2}, {2}]
    assert period.shape[1] == 9 and (np.diff(period) >= 0).all()
    np.testing.assert_array_equal(direction(seen) != 0, period == Period.STIMULUS)
    np.testing.assert_array_equal(seen["go"], np.isin(period, [Period.REACTION, Period.RESPONSE]))
    np.testing.assert_array_equal(batch.scored, period == Period.RESPONSE)
    free = np.isin(period, [Period.REACTION, Period.PADDING])
    np.testing.assert_array_equal(batch.mask[..., 0] == 0, free)


@pytest.mark.parametrize(("kind", "stays"), [("delay_anti", True), ("memory_anti", False)])
def test_only_the_memory_tasks_take_the_stimulus_away(kind, stays):
    batch, seen = draw(KINDS[kind]())
    assert ((direction(seen) != 0)[batch.scored] == stays).all()


@pytest.mark.parametrize("task", [Decision(), Decision(loss="cross_entropy"), MemoryPro()])
def test_never_answering_and_never_waiting_score_nothing(task):
    batch, _ = draw(task)
    always = np.ones_like(batch.targets)
    answer = batch.targets[np.arange(200), batch.scored.argmax(axis=1)]
    assert score(task, batch, always * batch.targets[:, :1]).accuracy == 0
    assert score(task, batch, always * answer[:, None]).accuracy == 0


@pytest.mark.parametrize(("degrees", "length", "right"), [(17, 0.6, 1), (19, 1, 0), (0, 0.4, 0)])
def test_a_response_on_the_ring_is_judged_by_its_angle(degrees, length, right):
    batch, _ = draw(MemoryPro())
    turned = batch.targets @ [1, 1j] * length * np.exp(1j * np.radians(degrees))
    assert score(MemoryPro(), batch, np.stack([turned.real, turned.imag], -1)).accuracy == right


@pytest.mark.parametrize("kind", ["parametric_memory", "match_to_sample"])
def test_a_comparison_is_balanced_and_needs_the_first_stimulus(kind):
    labels = draw(KINDS[kind](), 4000)[0].labels
    choice, second = labels["choice"][:, 0], labels["second"][:, 0].round(1)
    assert abs(choice.mean()) < 0.05
    lead = sum(abs(choice[second == value].sum()) for value in np.unique(second))
    assert 0.5 + lead / 8000 < 0.65


def test_a_sine_starts_on_the_cue_at_the_frequency_of_its_input():
    batch, seen = draw(Sine())
    phase = 2 * np.pi * seen["frequency"].cumsum(axis=1) / 10
    np.testing.assert_allclose(batch.targets[..., 0], seen["go"] * np.sin(phase), atol=1e-4)
    assert 10 <= batch.labels["cycle"].min() < 11 < 19 < batch.labels["cycle"].max() <= 20

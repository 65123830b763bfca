from types import SimpleNamespace

from curricle.paper.pages import effect_text


def test_an_interval_that_just_misses_zero_is_not_rounded_onto_it():
    row = SimpleNamespace(effect=-0.116, low=-0.229, high=-0.0035)
    assert effect_text(row) == "-0.12 [-0.23, -0.0035]"

"""A user's function may rest on a lazy import that nothing has used yet."""

import pickle
import sys

import pytest

from curricle.runner.workers import pack
from curricle.tasks.source import code_digest

SCRIPT = """
lazy from lazy_helper import gain
def scaled(x):
    return gain * x
"""


@pytest.fixture
def scaled_by(tmp_path, monkeypatch):
    def define(gain):
        (folder := tmp_path / str(gain)).mkdir(exist_ok=True)
        (folder / "lazy_helper.py").write_text(f"gain = {gain}")
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop("lazy_helper", None)
        exec(SCRIPT, script := {"__name__": "__main__"})
        return script["scaled"]

    yield define
    sys.modules.pop("lazy_helper", None)


def test_it_can_be_sent_to_a_worker(scaled_by):
    assert pickle.loads(pack(scaled_by(3)))(2) == 6


def test_what_it_imports_counts_before_and_after_its_first_use(scaled_by):
    unused = code_digest(function := scaled_by(3))
    function(1)
    assert code_digest(function) == unused
    assert code_digest(scaled_by(4)) != unused

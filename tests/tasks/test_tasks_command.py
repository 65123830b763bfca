from pathlib import Path

import pytest

from curricle import tasks
from curricle.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_kind_is_listed_and_nothing_is_written(capsys):
    main(["tasks"])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[: len(tasks.KINDS)]] == list(tasks.KINDS)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("kind", sorted(tasks.KINDS.keys() - {"neurogym"}))
def test_every_kind_has_an_example(kind):
    assert tasks.example(kind).kind == kind


def test_a_kind_is_drawn_with_the_options_given(capsys):
    main(["tasks", "decision", "--set", "feature=colour", "--set", "delay=[1, 2]", "-o", "a.png"])
    printed = capsys.readouterr().out
    assert "delay=[1,2]" in printed and "go, colour" in printed
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["cuont"], "did you mean 'count'"),
        (["count", "--set", "lenght=4"], "did you mean 'length'"),
        (["-o", "a.png"], "name the kind"),
    ],
)
def test_bad_input_is_refused(arguments, mend, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["tasks", *arguments])
    assert mend in capsys.readouterr().err
    assert not list(Path().iterdir())

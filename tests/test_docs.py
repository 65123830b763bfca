"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from curricle import Study
from curricle.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@pages
def test_examples_run(page, tmp_path, monkeypatch):
    """A block that opens with `# name.toml` or `# name.py` is that file; `$ curricle` lines run."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, text in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\w+\.(toml|py))\n", text):
            Path(named[1]).write_text(text)
            if language == "toml":
                Study.from_file(named[1])
        elif language == "toml":
            tomllib.loads(text)
        elif language == "python":
            if "import torch" in text:
                pytest.importorskip("torch")
            exec(compile(text, str(page), "exec"), namespace)
        elif language == "console":
            for command in re.findall(r"^\$ curricle (.*)", text, re.MULTILINE):
                main(shlex.split(command, comments=True))


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []

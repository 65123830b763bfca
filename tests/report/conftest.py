import sys
from html.parser import HTMLParser

import pytest

import curricle
from curricle import report

ECHO = """
import numpy as np

def echo(rng, batch_size, steps):
    inputs = rng.normal(size=(batch_size, steps, 2))
    return inputs, inputs[..., :1]
"""

# Names that HTML, matplotlib and a spreadsheet would each take for code.
STUDY = """
seeds = 2
[network]
units = 8
[training]
learning_rate = 0.02
batch_size = 4
sequence_length = 12
batches_per_epoch = 4
record_every = 2
test_sequences = 8
snapshot_every = 1
criterion = { updates = 12 }
[tasks]
Count = { kind = "count", length = 4 }
"</script><b>Sum" = { kind = "integrate", length = 4 }
Echo = { kind = "reported_echo:echo" }
[curricula]
"=1+1" = ["</script><b>Sum"]
"<script>" = ["Count", "</script><b>Sum"]
"$a_b^$" = ["Count", { lesion = 2 }, "</script><b>Sum"]
echoing = ["Echo", "</script><b>Sum"]
reckless = [{ task = "Echo", learning_rate = 1e30 }, "</script><b>Sum"]
"""


class Page(HTMLParser):
    """The words under each h2 of a report, and every tag in it."""

    def __init__(self, path):
        super().__init__()
        self.path, self.sections, self.tags, self._title = path, {}, [], None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        if not text.strip() or self.tags[-1] in ("script", "style"):
            return
        if self.tags[-1] == "h2":
            self._title = text
            self.sections[text] = ""
        elif self._title:
            self.sections[self._title] += f"{text.strip()}|"


@pytest.fixture(scope="session")
def read():
    return Page


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    (folder / "reported_echo.py").write_text(ECHO)
    (folder / "study.toml").write_text(STUDY)
    yield curricle.run(folder / "study.toml", folder / "out", workers=1, report=False)
    sys.modules.pop("reported_echo", None)


@pytest.fixture(scope="session")
def page(trained):
    picture = report.Picture(trained.folder / "own.png", "<i>Drawn</i> by hand")
    curricle.plot.save(
        curricle.plot.costs(trained.costs(), part="total"), trained.folder / "own", ["png"]
    )
    table = report.Table(["claim", "verdict"], [["a < b & c", "holds"]])
    extra = report.Section("Claims <b>", ["One <b>paragraph</b>.", table, picture])
    return Page(report.write(trained, workers=1, extra=[extra]))

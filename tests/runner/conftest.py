import shutil
import sys
import time
import tomllib
from pathlib import Path

import pytest

import curricle
from curricle.runner import stagefile
from curricle.runner.devices import Crew
from curricle.runner.manifest import manifest_of
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.runner.workers import ENVIRONMENT, Pool

# Three distinct stages a seed, each of 24 updates.
STUDY = """
seeds = 2
[network]
units = 8
noise = 0.05
[training]
learning_rate = 0.02
batch_size = 5
sequence_length = 12
batches_per_epoch = 4
test_sequences = 16
max_epochs = 6
criterion = { below = 1e-6 }
[tasks]
Near = { kind = "trapped:echo", lag = 0 }
Far = { kind = "trapped:echo", lag = 1 }
[curricula]
solo = ["Far"]
first = ["Near"]
both = ["Near", "Far"]
"""


class Lab:
    """A study beside the task of trapped.py, and two workers that all tests share."""

    def __init__(self, folder, pool):
        self.folder, self.pool, self.file = folder, pool, folder / "study.toml"
        shutil.copy(Path(__file__).with_name("trapped.py"), folder)
        self.file.write_text(STUDY)

    def study(self, *, training=None, **tables):
        usual = tomllib.loads(STUDY)
        usual["training"] |= training or {}
        return curricle.Study(folder=self.folder, **usual | tables)

    def train(self, out, study=None, *, together=1):
        """As `curricle.run`, without the seconds that new workers take."""
        study = study or self.study()
        store, tree = Store(out), Tree.of(study)
        store.register(manifest_of(study, tree))
        Crew(tree, self.pool, together).train(store, study.seeds)
        return curricle.load(out)

    def command(self, out, *options):
        start = [sys.executable, "-m", "curricle", "run", self.file, "--out", out, "--no-report"]
        return [*map(str, start), *options]

    def trap(self, name):
        (self.folder / name).touch()

    def reset(self):
        for pattern in ("*-at-*", "hanging", "batches"):
            for path in self.folder.glob(pattern):
                path.unlink()

    @property
    def batches(self):
        """The training batches drawn since the last reset, in all processes."""
        return sum(path.stat().st_size for path in self.folder.glob("batches"))

    @staticmethod
    def bits(results, *curricula):
        """Every stored array of every stage: weights, curve and the optimiser's state."""
        names = curricula or results.manifest["variants"][0]["curricula"]
        return [
            {name: array.tobytes() for name, array in stagefile.read(entry.path)[1].items()}
            for curriculum in names
            for entry in results.entries(curriculum)
        ]

    @staticmethod
    def files(folder, pattern="*"):
        """Each file's identity and content, which a rewrite would change."""
        paths = [path for path in folder.rglob(pattern) if path.is_file()]
        return {path: (path.stat().st_ino, path.read_bytes()) for path in paths}

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory):
    with Pool(2, ENVIRONMENT | {"CURRICLE_CHECKPOINT_SECONDS": "0"}) as pool:
        yield Lab(tmp_path_factory.mktemp("lab"), pool)


@pytest.fixture(scope="session")
def undisturbed(shared_lab):
    """The study on one worker, with no checkpoint and no fault."""
    return curricle.run(shared_lab.file, shared_lab.folder / "calm", workers=1, report=False)


@pytest.fixture
def lab(shared_lab, undisturbed):
    shared_lab.reset()
    yield shared_lab
    shared_lab.reset()


@pytest.fixture
def finished(undisturbed, tmp_path):
    """A copy of the undisturbed results, to change."""
    return curricle.load(shutil.copytree(undisturbed.folder, tmp_path / "finished"))

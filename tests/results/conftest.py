import pytest

import curricle
from curricle import tasks


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Three seeds of small networks, with runs that fail in each way."""
    study = curricle.Study(
        seeds=3,
        network={"units": 16},
        training={
            "learning_rate": 0.01,
            "batch_size": 16,
            "sequence_length": 24,
            "batches_per_epoch": 16,
            "max_epochs": 60,
            "snapshot_every": 2,
            "criterion": {"epochs": 2},
        },
        tasks={"Count": tasks.Count(length=4), "Sum": tasks.Integrate(length=4)},
        curricula={
            "solo": ["Sum"],
            "counting": ["Count", "Sum"],
            "cut": ["Count", {"keep_modes": 2}, "Sum"],
            "hasty": ["Count", {"task": "Sum", "max_epochs": 1}],
            "wild": [{"task": "Count", "optimizer": "sgd", "learning_rate": 1e30}, "Sum"],
        },
    )
    out = tmp_path_factory.mktemp("results")
    return curricle.run(study, out, workers=1, report=False, progress=False)

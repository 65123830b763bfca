"""A task that counts its training batches, and misbehaves at one of them if a test asks it to."""

import os
import signal
import time
from pathlib import Path

import numpy as np

TRAINING_BATCH = 5


class AwkwardError(Exception):
    """It cannot be rebuilt from its `args`, like many of users' own."""

    def __init__(self, lag, why):
        super().__init__(f"lag {lag} {why}")


def echo(rng, batch_size, steps, lag=1):
    if batch_size == TRAINING_BATCH:
        _spring(Path(__file__).parent, lag)
    inputs = rng.choice([-1.0, 1.0], (batch_size, steps, 1))
    return inputs, np.roll(inputs, lag, axis=1)


def _spring(folder, lag):
    with (folder / "batches").open("ab", buffering=0) as tally:
        tally.write(b".")
        count = tally.tell()
    if (folder / f"raise-at-lag-{lag}").exists():
        raise AwkwardError(lag, "is unlucky")
    if (folder / f"die-at-{count}").exists() or (folder / f"die-at-lag-{lag}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    if (folder / f"hang-at-{count}").exists():
        (folder / "hanging").touch()
        while (folder / "hanging").exists():
            time.sleep(0.05)

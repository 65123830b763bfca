"""Tasks as a user would write them."""

import numpy as np


def echo(rng, batch_size, steps, lag=1):
    signal = 2 * rng.standard_normal((batch_size, rng.integers(steps // 2, steps + 1)))
    return signal, np.roll(signal, lag, axis=1), np.arange(signal.shape[1])[None] >= lag


def recall(rng, batch_size, steps):
    side = rng.integers(2, size=batch_size)
    inputs = 0.1 * rng.standard_normal((batch_size, 30, 2))
    inputs[np.arange(batch_size), :5, side] += 1
    classes = np.zeros((batch_size, 30), int)
    classes[:, -1] = 1 + side
    return inputs, classes

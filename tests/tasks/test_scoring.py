import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error

from curricle.tasks import Batch, Count, from_function, score
from curricle.tasks.scoring import constant_scores, weighted_errors

RNG = np.random.default_rng(0)
OUTPUTS, VALUES = RNG.normal(size=(2, 6, 9, 4))
CLASSES, WEIGHTS = RNG.integers(3, size=(6, 9)), RNG.random((6, 9, 4)).round(1)
CLASSIFY = from_function(
    lambda rng, size, steps: (rng.random((size, 9)), rng.integers(4, size=(size, 9)))
)


def test_the_masked_mse():
    batch = Batch(VALUES, VALUES, WEIGHTS).full()
    expected = mean_squared_error(VALUES.ravel(), OUTPUTS.ravel(), sample_weight=WEIGHTS.ravel())
    assert score(Count(length=3), batch, OUTPUTS).loss == pytest.approx(expected, rel=1e-6)


def test_the_cross_entropy_leaves_masked_outputs_out_of_the_softmax():
    steps = WEIGHTS[..., 0]
    batch = Batch(VALUES, np.eye(4)[CLASSES], steps[..., None] * [1, 1, 1, 0]).full()
    chances, truth = softmax(OUTPUTS[..., :3], axis=-1).reshape(-1, 3), CLASSES.ravel()
    scores = score(CLASSIFY, batch, OUTPUTS)
    assert scores.loss == pytest.approx(log_loss(truth, chances, sample_weight=steps.ravel()))
    accuracy = accuracy_score(truth, chances.argmax(axis=1), sample_weight=steps.ravel() > 0)
    assert scores.accuracy == pytest.approx(accuracy)


def test_large_logits_do_not_overflow():
    errors, _ = weighted_errors("cross_entropy", np.array([1e4, 0]), np.array([0, 1]), np.ones(2))
    assert errors.sum() == 1e4


def test_the_best_constant_has_the_variance_or_the_entropy_as_its_loss():
    least = min(it.loss for it in constant_scores(Count(length=3), Batch(VALUES, VALUES).full()))
    assert least == pytest.approx(VALUES.var(axis=(0, 1)).mean())
    shares = np.bincount(CLASSES.ravel()) / CLASSES.size
    scores = constant_scores(CLASSIFY, Batch(VALUES, np.eye(4)[CLASSES]).full())
    assert min(it.loss for it in scores) == pytest.approx(-shares @ np.log(shares))
    assert max(it.accuracy for it in scores) == pytest.approx(shares.max())

"""Time each geometry, rank and similarity analysis beside its peers, on one core, in float64.

    python benchmarks/similarity.py [SIZE ...]

A ratio above 1 means that curricle is faster than the fastest peer. Peers must give the same
answer. The NumPy ones are the shortest fast formula, and check none of their input.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import linalg, optimize, spatial
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import paired_euclidean_distances
from threadpoolctl import threadpool_limits

from curricle import geometry, rank, similarity

SIZES = {"small": (1_000, 50), "network": (10_000, 100), "large": (100_000, 200)}
STEPS = 20
Array = np.ndarray
Call = Callable[[], Any]


def centre(x: Array) -> Array:
    return x - x.mean(axis=0)


def eigen(centred: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(centred.T @ centred)
    return values[::-1], vectors[:, ::-1]


def numpy_pca(x: Array) -> Array:
    x = centre(x)
    return x @ eigen(x)[1][:, :3]


def numpy_participation(x: Array) -> float:
    x = centre(x)
    scatter = x.T @ x
    return np.trace(scatter) ** 2 / np.vdot(scatter, scatter)


def numpy_cka(x: Array, y: Array) -> float:
    x, y = centre(x), centre(y)
    return np.linalg.norm(x.T @ y) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)


def numpy_debiased(x: Array, y: Array) -> float:
    x, y, n = centre(x), centre(y), len(x)
    dx, dy = np.vecdot(x, x), np.vecdot(y, y)
    xy, xx, yy = (
        np.linalg.norm(a.T @ b) ** 2 - (n * p @ q - p.sum() * q.sum() / (n - 1)) / (n - 2)
        for a, b, p, q in [(x, y, dx, dy), (x, x, dx, dx), (y, y, dy, dy)]
    )
    return xy / np.sqrt(xx * yy)


def numpy_procrustes(x: Array, y: Array) -> float:
    x, y = centre(x), centre(y)
    return np.sqrt(2 - 2 * np.linalg.norm(x.T @ y, "nuc") / np.linalg.norm(x) / np.linalg.norm(y))


def numpy_svcca(x: Array, y: Array) -> float:
    x, y = centre(x), centre(y)
    whiteners = []
    for values, vectors in (eigen(x), eigen(y)):
        kept = np.searchsorted(values.cumsum(), 0.99 * values.sum()) + 1
        whiteners.append(vectors[:, :kept] / np.sqrt(values[:kept]))
    return np.linalg.svdvals(whiteners[0].T @ (x.T @ y) @ whiteners[1]).mean()


def numpy_cosines(x: Array, y: Array) -> Array:
    return eigen(centre(x))[1][:, :3].T @ eigen(centre(y))[1][:, :3]


def sklearn_cosines(x: Array, y: Array) -> Array:
    return PCA(3).fit(x).components_ @ PCA(3).fit(y).components_.T


def numpy_trajectories(x: Array, y: Array) -> list[float]:
    difference = x - y
    shift = np.linalg.norm(difference.mean(axis=(0, 1)))
    return [np.sqrt(np.vecdot(difference, difference)).mean(), shift]


def numpy_dynamics(x: Array, y: Array) -> float:
    spectra = []
    for states in (x, y):
        past = centre(states[:, :-1].reshape(-1, states.shape[-1]))
        values, vectors = (part[..., :10].copy() for part in eigen(past))
        future = (states[:, 1:] @ vectors).reshape(-1, 10)
        spectra.append(np.linalg.eigvals(future.T @ (past @ vectors) / values))
    cost = abs(spectra[0][:, None] - spectra[1]) ** 2
    return np.sqrt(cost[optimize.linear_sum_assignment(cost)].sum())


def numpy_rank(before: Array, after: Array, loss: Callable[[Array], float]) -> int:
    """The usual way: the whole curve, then its first point within the limit."""
    u, s, vt = np.linalg.svd(after - before)
    losses = np.array([loss(before + u[:, :k] * s[:k] @ vt[:k]) for k in range(len(s) + 1)])
    return int(np.argmax(losses <= max(1e-3, 1.1 * losses[-1])))


def cases(samples: int, units: int) -> dict[str, tuple[Call, dict[str, Call]]]:
    """For each analysis, curricle's call and each peer's."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(samples // STEPS, STEPS, 12)).cumsum(axis=1) * 0.8 ** np.arange(12)
    trials = [np.tanh(0.1 * latent @ rng.normal(size=(12, units)) + 0.3) for _ in range(4)]
    members = [one.reshape(samples, units) for one in trials]
    (a, b), (x, y) = trials[:2], members[:2]
    before = rng.normal(size=(units, units)) / units**0.5
    after = before + y[:5].T @ x[-5:] / units + 1e-4 * rng.normal(size=before.shape)
    probe = x[:1000]
    change = (before, after, lambda w: np.mean(np.tanh(probe @ (w - after)) ** 2))

    def trajectories() -> list[float]:
        found = similarity.trajectory_distances(a, b)
        return [found.mean, found.between_means]

    def on_axes(reduce: Callable[[Array], float]) -> dict[str, Call]:
        return {
            "NumPy": lambda: reduce(numpy_cosines(x, y)),
            "scikit-learn": lambda: reduce(sklearn_cosines(x, y)),
        }

    return {
        "pca": (
            lambda: geometry.pca(x).points,
            {"NumPy": partial(numpy_pca, x), "scikit-learn": lambda: PCA(3).fit_transform(x)},
        ),
        "participation_ratio": (
            partial(geometry.participation_ratio, x),
            {"NumPy": partial(numpy_participation, x)},
        ),
        "minimum_rank": (
            partial(rank.minimum_rank, *change, threshold=1e-3),
            {"NumPy": partial(numpy_rank, *change)},
        ),
        "cka": (partial(similarity.cka, x, y), {"NumPy": partial(numpy_cka, x, y)}),
        "cka, debiased": (
            partial(similarity.cka, x, y, debiased=True),
            {"NumPy": partial(numpy_debiased, x, y)},
        ),
        "procrustes_distance": (
            partial(similarity.procrustes_distance, x, y),
            {
                "NumPy": partial(numpy_procrustes, x, y),
                "SciPy": lambda: np.sqrt(2 - 2 * np.sqrt(1 - spatial.procrustes(x, y)[2])),
            },
        ),
        "procrustes_alignment": (
            lambda: similarity.procrustes_alignment(x, y).rotation,
            {"SciPy": lambda: linalg.orthogonal_procrustes(centre(x), centre(y))[0]},
        ),
        "svcca_similarity": (
            partial(similarity.svcca_similarity, x, y),
            {"NumPy": partial(numpy_svcca, x, y)},
        ),
        "pc_similarity": (
            partial(similarity.pc_similarity, x, y),
            on_axes(lambda cosines: abs(np.diag(cosines)).mean()),
        ),
        "subspace_overlap": (
            partial(similarity.subspace_overlap, x, y),
            on_axes(lambda cosines: np.sum(cosines**2) / 3),
        ),
        "trajectory_distances": (
            trajectories,
            {
                "NumPy": partial(numpy_trajectories, a, b),
                "scikit-learn": lambda: [
                    paired_euclidean_distances(x, y).mean(),
                    np.linalg.norm(x.mean(axis=0) - y.mean(axis=0)),
                ],
            },
        ),
        "dynamics_distance": (
            partial(similarity.dynamics_distance, a, b),
            {"NumPy": partial(numpy_dynamics, a, b)},
        ),
        "pairwise cka, 4 members": (
            lambda: similarity.pairwise(members).pairs,
            {"NumPy": lambda: [numpy_cka(*pair) for pair in combinations(members, 2)]},
        ),
    }


def best_seconds(calls: dict[str, Call]) -> dict[str, float]:
    """Each call's best time. They take turns, so that a busy moment hits them all."""
    best = dict.fromkeys(calls, np.inf)
    deadline, rounds = time.perf_counter() + 0.4, 0
    while rounds < 3 or time.perf_counter() < deadline:
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
        rounds += 1
    return best


def main() -> None:
    print("| Analysis | Samples x units | curricle (ms) | Fastest peer | Peer (ms) | Ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for size in sys.argv[1:] or SIZES:
        samples, units = SIZES[size]
        for name, (ours, peers) in cases(samples, units).items():
            answer = np.abs(ours())  # the sign of a PC is arbitrary
            for peer in peers.values():
                np.testing.assert_allclose(np.abs(peer()), answer, atol=1e-6, err_msg=name)
            seconds = best_seconds({"curricle": ours, **peers})
            own, fastest = seconds["curricle"], min(peers, key=seconds.__getitem__)
            print(
                f"| {name} | {samples:,} x {units} | {1e3 * own:.2f} | {fastest} "
                f"| {1e3 * seconds[fastest]:.2f} | {seconds[fastest] / own:.2f} |"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

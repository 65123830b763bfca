"""A context-dependent decision integrates along a line attractor, one for each context."""

import matplotlib.pyplot as plt
import numpy as np

import curricle
from curricle import dynamics, geometry, plot, tasks

FEATURES = ["motion", "colour"]
# Weak evidence over a long stimulus, so that the network has to add it up.
task = tasks.ContextDecision(stimulus=(20, 60), coherences=(0.02, 0.05, 0.1, 0.2))
study = curricle.Study(
    name="line_attractor",
    seeds=5,
    network={"cell": "current", "units": 48, "leak": 0.5, "init": "gaussian", "noise": 0.02},
    training={"learning_rate": 2e-3, "batch_size": 64, "clip": 1, "record_every": 512},
    tasks={"Context": task},
    curricula={"solo": [{"task": "Context", "criterion": {"updates": 2000}}]},
)
results = curricle.run(study, report=False)


def search(network, context):
    """The states during one context's stimulus, and the slow structure with its cue alone on."""
    run = network.simulate(task, sequences=128)
    during = (run.labels["context"] == context) & (run.labels["period"] == tasks.Period.STIMULUS)
    cue = [name == f"attend_{FEATURES[context]}" for name in network.channels]
    states = run.states[during & (run.labels["time"] >= 15)]
    return states, dynamics.fixed_points(network.step(cue), states[::10])


def lines(subject):
    network, rows = subject.network, []
    for context, feature in enumerate(FEATURES):
        _, found = search(network, context)
        row = {"context": feature, "dimensions": [each.dimension for each in found.manifolds]}
        if found.manifolds:
            point = max(found.manifolds, key=lambda each: len(each.states)).slowest
            along = abs(point.eigenvalues - 1).argmin()
            row["along"] = abs(point.eigenvalues[along])
            row["across"] = abs(np.delete(point.eigenvalues, along)).max()
            # The left eigenvector says how far each input moves the state along the line.
            columns = [network.channels.index(name) for name in FEATURES]
            push = abs(point.left_eigenvectors[along] @ network.w_in[:, columns])
            row["selectivity"] = push[context] / push[1 - context]
        rows.append(row)
    return rows


print(results.table()[["seed", "test_accuracy"]])
print(results.analyse(lines).set_index(["seed", "context"]).loc[:, "dimensions":].round(3))

searches = [search(results.network("solo", seed=0), context) for context in range(2)]
view = geometry.pca(np.vstack([states for states, _ in searches]))
figure, axes = plt.subplots(1, 2, figsize=(8, 3.4), layout="constrained")
for ax, feature, (_, found) in zip(axes, FEATURES, searches, strict=True):
    plot.fixed_points(found, view, ax=ax)
    ax.set_title(f"Attend to {feature}", pad=22)
figure.savefig(results.folder / "line_attractor.png")

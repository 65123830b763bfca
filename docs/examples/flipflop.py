"""A three-bit flip-flop has eight attractors, whatever the cell."""

import matplotlib.pyplot as plt
import numpy as np

import curricle
from curricle import dynamics, tasks

CELLS = ["leaky", "gru", "lstm"]
study = curricle.Study(
    name="flipflop",
    seeds=5,
    network={"units": 32},
    training={"learning_rate": 3e-3, "sequence_length": 100, "batches_per_epoch": 50},
    tasks={"Bits": tasks.FlipFlop(bits=3)},
    curricula={"solo": [{"task": "Bits", "criterion": {"below": 0.005, "epochs": 3}}]},
    sweep={"network.cell": CELLS},
)
results = curricle.run(study, report=False)


def memories(subject):
    """Where 64 states of the task go once the pulses stop, and what the outputs read there."""
    found = dynamics.attractors(subject.network.step(), subject.states[subject.some(64)])
    outputs = subject.network.read_out([attractor.states[-1] for attractor in found])
    return {
        "attractors": len(found),
        "stable_points": sum(str(attractor) == "stable fixed point" for attractor in found),
        "corners": len(np.unique(outputs > 0, axis=0)),
        "worst_error": abs(abs(outputs) - 1).max(),
        "outputs": outputs,
    }


table = results.analyse(memories)
print(table[["network.cell", "seed", "attractors", "stable_points", "corners", "worst_error"]])

figure, axes = plt.subplots(1, 3, figsize=(8, 2.8), layout="tight", subplot_kw={"projection": "3d"})
for cell, ax in zip(CELLS, axes, strict=True):
    network = results.network("solo", seed=0, where={"network.cell": cell})
    run = network.simulate(results.task("Bits"), sequences=4)
    ax.plot(*run.outputs.reshape(-1, 3).T, color="C0", linewidth=0.5)
    outputs = table[table["network.cell"] == cell].outputs.iloc[0]
    ax.plot(*outputs.T, "ko")
    ax.set(title=cell, xticks=[-1, 1], yticks=[-1, 1], zticks=[-1, 1])
    ax.grid(False)
figure.savefig(results.folder / "flipflop.png")

"""Learning adds a change of low rank to random connectivity."""

import matplotlib.pyplot as plt
import numpy as np

import curricle
from curricle import tasks

study = curricle.Study(
    name="low_rank",
    seeds=5,
    network={"cell": "current", "leak": 0.5, "init": {"kind": "gaussian", "gain": 0.9}},
    training={"learning_rate": 5e-4, "sequence_length": 100, "batches_per_epoch": 50},
    tasks={
        "FlipFlop": tasks.FlipFlop(bits=2),
        "Context": tasks.ContextDecision(),
        "Memory": tasks.ParametricMemory(),
    },
    curricula={name: [name] for name in ("FlipFlop", "Context", "Memory")},
)
results = curricle.run(study, report=False)


def spectrum(subject):
    """The change's singular values, beside those of the same entries in random places."""
    change = subject.network.w_rec - subject.before().w_rec
    shuffled = np.random.default_rng(subject.seed).permutation(change.ravel()).reshape(change.shape)
    learnt, chance = np.linalg.svdvals([change, shuffled])
    return [{"mode": k + 1, "learnt": learnt[k], "shuffled": chance[k]} for k in range(len(learnt))]


print(results.analyse("rank").pivot(index="task", columns="seed", values="rank"))
spectra = results.analyse(spectrum)

figure, axes = plt.subplots(1, 3, figsize=(9, 2.8), layout="constrained")
for ax, (task, table) in zip(axes, spectra.groupby("task"), strict=True):
    values = table.set_index("mode")[["learnt", "shuffled"]]
    share = (values.loc[values.index <= 5] ** 2).sum() / (values**2).sum()
    print(task, "share of the squared change in five modes:", share.round(2).to_dict())
    means = values.groupby("mode").mean().head(20)
    means.plot(ax=ax, style=["o-", "--"], title=task, xticks=[1, 10, 20], ylim=(0, None))
    ax.set(xlabel="Mode", ylabel="Singular value")
figure.savefig(results.folder / "low_rank.png")

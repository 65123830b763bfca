"""A new rule is learnt through one input column, if its motifs were pretrained."""

import matplotlib.pyplot as plt

import curricle
from curricle import tasks

BASIC = {
    "DelayPro": tasks.DelayPro(),
    "DelayAnti": tasks.DelayAnti(),
    "MemoryPro": tasks.MemoryPro(),
}
PRETRAINING = {
    "both motifs": ["DelayPro", "DelayAnti", "MemoryPro"],
    "no anti": ["DelayPro", "MemoryPro"],
    "no memory": ["DelayPro", "DelayAnti"],
    "neither": ["DelayPro"],
}
mixtures = {name: {"kind": "mixture", "tasks": members} for name, members in PRETRAINING.items()}
new_rule = {
    "task": "NewRule",
    "train_only": "input:rule_MemoryAnti",
    "learning_rate": 0.02,
    "max_epochs": 15,
}
study = curricle.Study(
    name="new_rule",
    seeds=5,
    network={
        "units": 64,
        "activation": "softplus",
        "leak": 0.3,
        "init": {"gain": 0.8},
        "noise": 0.02,
    },
    training={
        "learning_rate": 3e-3,
        "clip": 1,
        "batches_per_epoch": 100,
        "record_every": 50,
        "max_epochs": 60,
    },
    tasks={**BASIC, **mixtures, "NewRule": tasks.Mixture(tasks={"MemoryAnti": tasks.MemoryAnti()})},
    curricula={name: [name, new_rule] for name in PRETRAINING},
)
results = curricle.run(study, report=False)

table = results.table().query("is_target")
print(table[["curriculum", "seed", "outcome", "updates_to_criterion", "test_accuracy"]])

# Does a network that was never asked to remember do so anyway? Give it memory trials to find out.
unasked = tasks.Mixture(tasks={"DelayPro": tasks.MemoryPro()})
scores = results.analyse("scores", "no memory", stage=0, on=unasked)
print("Memory trials under the rule DelayPro:", scores.accuracy.round(2).tolist())

figure, axes = plt.subplots(1, 4, figsize=(9, 2.4), sharex=True, sharey=True, layout="constrained")
for ax, name in zip(axes, PRETRAINING, strict=True):
    curves = results.curves(name, stage=1).pivot(index="update", columns="seed", values="accuracy")
    curves.plot(ax=ax, color="C0", linewidth=1, legend=False, title=name)
    ax.set(xlabel="Update", ylabel="Accuracy on MemoryAnti")
figure.savefig(results.folder / "new_rule.png")

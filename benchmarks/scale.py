"""Ten times the usual size: 10,000 stages, 1,000 units, 2,000 steps; and what is refused.

python benchmarks/scale.py [stages] [sizes] [refusals]
"""

import resource
import sys
import tempfile
from pathlib import Path

from commands import curricle, fixed_study

from curricle import Study, load
from curricle.runner import stagefile
from curricle.runner.execute import largest_need
from curricle.runner.manifest import manifest_of
from curricle.runner.store import Store
from curricle.runner.tree import Tree

CAP = 2_000_000_000
LENGTHS = range(3, 23)
MANY_STAGES = "\n".join(
    [
        "[network]\nunits = 16\n[tasks]",
        *(f'C{n} = {{ kind = "count", length = {n} }}' for n in LENGTHS),
        'I = { kind = "integrate", length = 6 }\n[curricula]',
        *(f'after{n} = ["C{n}", "I"]' for n in LENGTHS),
    ]
)


def fill(store: Store, study: Study, sample: Path) -> None:
    """A finished store without the training: every stage gets the arrays of one real one."""
    tree, stage = Tree.of(study), stagefile.load(sample)
    store.register(manifest_of(study, tree))
    for node in tree.nodes.values():
        stage.summary["parent"] = node.parent and stage.summary["digest"]
        content = stagefile.encode(stage)
        for seed in study.seeds:
            (path := store.path(seed, node.address)).parent.mkdir(parents=True)
            path.write_bytes(content)


def stages(folder: Path) -> None:
    (study := folder / "study.toml").write_text(fixed_study(16, units=16))
    curricle("run", study, "--out", folder / "sample", "--no-report")
    [sample] = load(folder / "sample").entries()
    for seeds in (25, 250):
        study.write_text(f"seeds = {seeds}\n{MANY_STAGES}")
        count, out = 2 * len(LENGTHS) * seeds, folder / f"store-{seeds}"
        fill(Store(out), Study.from_file(study), sample.path)
        for expected, *command in (
            (f"{count:,} done", "plan", study, "--out", out),
            (f"{count:,} of {count:,}", "status", out),
            (f"after22,{seeds - 1},1,I", "table", out),
            ("Trained 0 stages", "run", study, "--out", out, "--no-report"),
        ):
            ran = curricle(*command)
            assert expected in ran.output, ran.output[-500:]
            print(f"{count:6,} stages  {command[0]:6} {ran}")


def sizes(folder: Path) -> None:
    for units, steps, updates in (
        (100, 200, 960),
        (100, 2000, 96),
        (1000, 200, 16),
        (1000, 2000, 2),
    ):
        study, out = folder / "study.toml", folder / f"size-{units}-{steps}"
        study.write_text(fixed_study(updates, units=units, sequence_length=steps))
        ran, [entry] = curricle("run", study, "--out", out, "--no-report"), load(out).entries()
        # An update is three passes over 32 sequences, and a record one pass over 64.
        passes = 3 * 32 * updates + 64 * len(stagefile.load(entry.path).curve)
        rate = 2 * units**2 * steps * passes / entry.summary["seconds"] / 1e9
        foreseen = largest_need(Tree.of(Study.from_file(study))) / 1e6
        what = f"{units:5} units {steps:5} steps {updates:4} updates"
        print(f"{what} {ran} (foreseen {foreseen:.0f}) {rate:4.0f} GFLOP/s")


def refusals(folder: Path) -> None:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))

    for code, text in (
        (2, fixed_study(2, units=1000, sequence_length=2000, batch_size=128)),
        (2, fixed_study(2, units=100_000)),
        (2, fixed_study(2, sequence_length=10**9)),
        (2, fixed_study(2, seeds=10**9)),
        (0, fixed_study(2, seeds=2)),
    ):
        study, out = folder / "study.toml", folder / "capped"
        study.write_text(text)
        options = {"code": code, "preexec_fn": cap, "cwd": folder}
        ran = curricle("run", study.name, "--out", out, "--no-report", **options)
        assert out.exists() == (code == 0)
        said = ran.output.strip() if code else "the paper's size trains"
        print(f"under {CAP / 1e9:.0f} GB {ran}  {said}")


if __name__ == "__main__":
    for part in (stages, sizes, refusals):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))

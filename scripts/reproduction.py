"""Copy the paper's figures and numbers into docs/results, and print the manual's tables.

    python scripts/reproduction.py FOLDER ...

Each folder holds one of the paper's studies and its report. A study that is not given keeps its
published results. `paper` also gives the README's picture.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import curricle
from curricle import geometry
from curricle.base.files import to_csv
from curricle.paper.claims import CLAIMS
from curricle.paper.pages import effect_text, tally
from curricle.plot.style import COLOURS, styled

DOCS = Path(__file__).parents[1] / "docs" / "results"
MARKS = {"holds": "✓", "does not hold": "✗", "inconclusive": "?"}
COLUMNS = ["curriculum", "seed", "stage", "outcome", "epochs", "updates_to_criterion"]


def copy(results: curricle.Results) -> None:
    folder = results.folder
    (target := DOCS / results.name).mkdir(parents=True, exist_ok=True)
    for path in [*folder.glob("figures/fig?.png"), *folder.glob("figures/robustness.png")]:
        Image.open(path).convert("RGB").quantize(128).save(target / path.name, optimize=True)
    shutil.copy(folder / "figures/claims.csv", target)
    (target / "stages.csv").write_text(to_csv(results.table()[[*COLUMNS, *results.swept]]))


def published(study: str) -> pd.DataFrame:
    return pd.read_csv(DOCS / study / "claims.csv")


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def side_by_side(readings: dict[str, pd.DataFrame]) -> str:
    def cell(cases: pd.DataFrame) -> str:
        if len(cases) > 4:
            return f"{tally(cases.verdict)}; {cases.effect.min():.2f} to {cases.effect.max():.2f}"
        rows = cases.itertuples()
        return "<br>".join(f"{MARKS[row.verdict]} {row.case}: {effect_text(row)}" for row in rows)

    rows = [
        [f"**{claim.statement}** {claim.measure}: {claim.test}"]
        + [cell(table[table.claim == claim.key]) or "untested" for table in readings.values()]
        for claim in CLAIMS
        if claim.key != "xavier"
    ]
    return markdown(["Claim, and its test", *readings], rows)


def grid(claims: pd.DataFrame) -> str:
    points = dict(list(claims.groupby(["network.init", "training.batch_size"], sort=False)))
    rows = [
        [claim.key]
        + ["".join(own.verdict[own.claim == claim.key].map(MARKS)) for own in points.values()]
        for claim in CLAIMS
    ]
    names = [f"{init.rpartition('=')[2]}{', batch of 1' * (size == 1)}" for init, size in points]
    return markdown(["Claim", *names], [row for row in rows if any(row[1:])])


@styled
def front_picture(results: curricle.Results) -> Figure:
    """Seed 0 after counting and after integrating, along the final readout and round the trial."""
    stages = [results.subject("C6-I6", 0, stage=stage) for stage in (0, 1)]
    readout = stages[1].network.w_out[0] / np.linalg.norm(stages[1].network.w_out)
    figure = Figure(figsize=(8, 3.6))
    for place, (subject, title) in enumerate(zip(stages, ("counting", "integration"), strict=True)):
        rates, time = subject.rates - subject.rates.mean(axis=0), subject.label("time")
        means = pd.DataFrame(rates - np.outer(rates @ readout, readout)).groupby(time).mean()
        x, y = (rates @ geometry.pca(means, components=2).axes.T).T
        ax = figure.add_subplot(1, 2, place + 1, projection="3d", zlim=(-3.5, 3.5))
        shown, colours = subject.some(4000), np.take(COLOURS, time)
        ax.scatter(x[shown], y[shown], (rates @ readout)[shown], c=colours[shown], s=3)
        ax.set(title=f"After {title}", xticks=[], yticks=[], zticks=[])
        ax.view_init(elev=22, azim=-50)
    figure.supxlabel("Colour: step in the trial. Height: the running sum's readout.", size=9)
    return figure


if __name__ == "__main__":
    for results in map(curricle.load, sys.argv[1:]):
        copy(results)
        if results.name == "paper":
            front_picture(results).savefig(DOCS / "birdcage.png", dpi=120)
    print(side_by_side({study: published(study) for study in ("paper", "paper-short-epochs")}))
    print(grid(published("paper-robustness")))

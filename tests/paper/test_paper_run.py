"""The whole paper, scaled down."""

import shutil
import tomllib

import pandas as pd
import pytest

import curricle
from curricle import paper
from curricle.paper.figures import FIGURES
from curricle.study.file import locate


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    tables = tomllib.loads(locate("paper").read_text()) | {"seeds": 2, "network": {"units": 16}}
    tables["training"] = {
        "learning_rate": 0.02,
        "batch_size": 16,
        "sequence_length": 48,
        "batches_per_epoch": 16,
        "max_epochs": 15,
        "criterion": {"epochs": 1},
    }
    out = tmp_path_factory.mktemp("paper")
    return curricle.run(curricle.Study(**tables), out, workers=1, progress=False)


def test_every_panel_of_every_figure_has_its_numbers(results):
    folder = results.folder / "figures"
    for number, layout in FIGURES.items():
        assert (folder / f"fig{number}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"fig{number}.pdf").read_bytes().startswith(b"%PDF")
        panels = set(pd.read_csv(folder / f"fig{number}.csv").panel)
        assert panels == set(layout.rows) - {";"}
    page = (results.folder / "report.html").read_text()
    assert "Fig. 9. " in page
    assert "Counting helps more than short integration." in page


def test_figure_2_and_the_claims_show_the_stored_costs(results):
    last = results.table().query("is_target and outcome == 'converged'")
    total = last.pivot(index="seed", columns="curriculum", values="total_epochs")
    shown = pd.read_csv(results.folder / "figures/fig2.csv").set_index(["panel", "curriculum"])
    assert shown.loc[("B", "C6-I6"), "mean"] == total["C6-I6"].mean()
    claims = pd.read_csv(results.folder / "figures/claims.csv").set_index(["claim", "case"])
    expected = (total["I6"] / total["C6-I6"]).prod() ** 0.5
    assert claims.loc[("faster in total", "I6 / C6-I6"), "effect"] == pytest.approx(expected)


def test_a_run_that_has_barely_begun_says_what_is_missing(results, tmp_path):
    shutil.copytree(results.folder / "studies", tmp_path / "studies")
    _, figures, _ = paper.sections(curricle.load(tmp_path), workers=1)
    assert [block[:17] for block in figures.blocks] == [f"Fig. {n} is missing" for n in FIGURES]

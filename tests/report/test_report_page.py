import json
import shutil

import pandas as pd
import pytest
from matplotlib.figure import Figure

import curricle
from curricle import report
from curricle.report import discoveries, html, survey
from curricle.report.sample import Sample
from curricle.search.record import Candidate, SearchRecord

NAMES = ["=1+1", "<script>", "$a_b^$"]
SUM = "</script><b>Sum"


def test_the_answer_leads_and_extra_sections_follow_it(page):
    assert list(page.sections) == [
        *("Answer", "Claims <b>", "Learning curves", "Cost", "Transfer", "States", "Rank"),
        *("Attractors", "Similarity between stages", "Forgetting", "Settings and versions"),
    ]
    # Every stage runs 3 epochs, so a curriculum of two costs twice as much as solo training.
    assert "Cheapest: =1+1." in page.sections["Answer"]
    assert "<script>|2/2|3.0|6.0|0.50x" in page.sections["Answer"]
    assert page.sections["Claims <b>"] == (
        "One <b>paragraph</b>.|claim|verdict|a < b & c|holds|<i>Drawn</i> by hand|"
    )


def test_failures_are_counted_and_interventions_are_steps(page):
    assert "2 stages diverged and 2 after them skipped" in page.sections["Answer"]
    assert "reckless|0/2|" in page.sections["Answer"]
    assert "Unfinished" not in page.sections["Answer"]
    assert "Count \u2192 lesion" in page.sections["Attractors"]


def test_names_stay_text_in_the_page_and_the_csvs(page):
    assert page.tags.count("script") == 2
    assert not {"b", "i"} & set(page.tags)
    for name in NAMES:
        assert f"{name}|" in page.sections["Settings and versions"]
    tables = {path.stem: pd.read_csv(path) for path in page.path.parent.glob("figures/*.csv")}
    for name in ("comparison", "costs", "learning-curves", "rank", "attractors", "similarity"):
        assert {"'=1+1", "<script>", "$a_b^$"} <= set(tables[name]["curriculum"])
    assert not any((table == "=1+1").any(axis=None) for table in tables.values())


def test_each_figure_has_a_vector_pdf_and_its_numbers(page, trained):
    folder = page.path.parent / "figures"
    for name in ("costs", "learning-curves", "rank", "similarity"):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        pdf = (folder / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Subtype /Image" not in pdf
    costs = pd.read_csv(folder / "costs.csv")
    assert costs["total_cost"].tolist() == trained.costs()["total_cost"].tolist()
    ranks = pd.read_csv(folder / "rank.csv").query(f"path == 'Count \u2192 {SUM}'")
    asked = trained.analyse("rank", "<script>", stage=1, workers=1)
    assert ranks["total_rank"].tolist() == asked["total_rank"].tolist()


def test_forgetting_compares_the_two_ends_of_a_stage(page, trained):
    losses = [
        trained.network("<script>", seed, stage=stage)
        .evaluate(trained.task("Count"), steps=12)
        .loss
        for stage in (0, 1)
        for seed in (0, 1)
    ]
    before, after = sum(losses[:2]) / 2, sum(losses[2:]) / 2
    assert f"Count \u2192 {SUM}|Count|{before:.3g}|{after:.3g}|" in page.sections["Forgetting"]


def _copy(trained, tmp_path, **changes):
    """The results as another machine would open them, with some of the manifest changed."""
    results = curricle.load(shutil.copytree(trained.folder, tmp_path / "copy"))
    return curricle.Results(results.store, json.loads(json.dumps(results.manifest)) | changes)


def test_a_half_finished_run_with_a_lost_task_says_what_is_missing(page, trained, read, tmp_path):
    results = _copy(trained, tmp_path)
    results.manifest["variants"][0]["tasks"]["Echo"]["kind"] = "reported_nowhere:echo"
    for seed, stage in ((0, 1), (1, 0)):
        [entry] = trained.entries("<script>", seed=seed, stage=stage)
        results.store.path(seed, entry.step["address"]).unlink()
    sections = read(report.write(results, workers=1)).sections
    assert "Unfinished: 5 of 18 stages" in sections["Answer"]
    assert "<script> (0 of 2), $a_b^$ (1 of 2)" in sections["Answer"]
    assert "cannot be run again" in sections["Answer"]
    assert "reported_nowhere" in sections["Answer"]
    assert "echoing|2/2" in sections["Answer"]
    assert "Count|1|" in sections["Attractors"]
    assert "Echo" not in sections["Attractors"]


def test_a_lost_cell_is_named_and_nothing_is_analysed(trained, tmp_path):
    results = _copy(trained, tmp_path)
    results.manifest["variants"][0]["network"]["cell"]["kind"] = "reported_nowhere:cell"
    found = survey.survey(results, 1)
    assert ["the cell reported_nowhere:cell is missing" in gap for gap in found.gaps] == [True]
    assert all(one.table.empty for one in found.measured.values())


def test_a_run_that_has_just_begun_has_only_its_settings(trained, read, tmp_path):
    sections = read(report.write(_copy(trained, tmp_path, seeds=[7]))).sections
    assert list(sections) == ["Answer", "Settings and versions"]
    assert "No run has finished yet." in sections["Answer"]


def test_solo_training_alone_has_nothing_to_compare_between_stages(page, trained, tmp_path):
    results = _copy(trained, tmp_path)
    variant = results.manifest["variants"][0]
    variant["curricula"] = {"solo": variant["curricula"]["=1+1"]}
    measured = survey.survey(results, 1).measured
    assert {name for name, one in measured.items() if one.table.empty} == {
        "similarity",
        "forgetting",
    }
    assert discoveries.transfer(results, tmp_path, 1) is None


def test_a_sweep_keeps_its_points_apart(page, trained, tmp_path):
    results = _copy(trained, tmp_path)
    [variant] = results.manifest["variants"]
    results.manifest["variants"] = [variant | {"where": {"a.b": value}} for value in (0.5, "x")]
    ranks = survey.survey(results, 1).measured["rank"].table
    assert ranks.groupby(["a.b", "path"], sort=False).size().tolist() == [2] * 12


def test_a_search_is_shown_with_its_verdict(trained, tmp_path):
    results = _copy(trained, tmp_path)
    assert discoveries.search_record(results, tmp_path) is None
    curricula = results.manifest["variants"][0]["curricula"]
    curricula["found"] = curricula["=1+1"]
    solo = Candidate(round=0, spent=12, curriculum="Sum", converged=True, updates=12, forecast=12)
    record = SearchRecord(
        **{"target": "Sum", "pool": ["Count"], "budget": 99, "spent": 12, "confirmation_spent": 0},
        **{"seeds": [5], "candidates": [solo], "finalists": [], "confirmation": None},
        address=curricula["found"][-1]["address"],
    )
    (results.folder / "search.json").write_text(record.model_dump_json())
    finding, _, picture = discoveries.search_record(results, tmp_path).blocks
    assert finding.sentence == "Recommended: solo training on Sum."
    assert picture.path.is_file()


@pytest.mark.parametrize(
    ("budget", "kept", "rule"),
    [
        (20, 20, None),
        (19, 10, "the first 1 of 2 seeds"),
        (3, 3, "the first 3 of the 10 stages of seed 0"),
        (0.5, 0, "too large"),
    ],
)
def test_a_budget_takes_whole_seeds_first_and_says_so(trained, budget, kept, rule):
    sample = Sample.of(trained.entries(), budget)
    assert len(sample.entries) == kept
    assert [rule in line for line in sample.rule()] == [True] * bool(rule)


def test_faulty_blocks_and_names_are_refused(tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    for block, mend in [
        (report.Table(["one"], [["a", "b"]]), "a cell for each"),
        (report.Picture(tmp_path / "text.png", ""), "not a PNG"),
        (3, "not int"),
    ]:
        with pytest.raises(curricle.InputError, match=mend):
            html.render("", "", [report.Section("", [block])])
    with pytest.raises(curricle.InputError, match="without a folder"):
        report.figures.save(Figure(), pd.DataFrame(), tmp_path / "figures", "../costs")
    assert [path.name for path in tmp_path.iterdir()] == ["text.png"]

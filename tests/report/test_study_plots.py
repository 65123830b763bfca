import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from curricle import InputError, plot

NAMES = ["=1+1", "<script>", "$a_b^$", "_hidden"]


def costs_of(names, group=0, **where):
    rows = [
        where
        | {"group": group, "target": "T", "curriculum": name, "baseline": names[0]}
        | {"cost": "epochs", "seed": seed, "converged": (index, seed) != (1, 2)}
        | {"target_cost": cost, "total_cost": cost + 5 * index}
        for index, name in enumerate(names)
        for seed, cost in enumerate([10.0, 20.0, 60.0])
    ]
    return pd.DataFrame(rows)


def curves_of(runs):
    """`runs` has the losses of each (curriculum, seed, stage), measured every 10 updates."""
    rows = [
        {"curriculum": name, "seed": seed, "stage": stage, "task": "T", "is_target": True}
        | {"update": 10 * index, "loss": loss}
        for (name, seed, stage), losses in runs.items()
        for index, loss in enumerate(losses)
    ]
    return pd.DataFrame(rows)


def test_costs_show_seeds_failures_and_the_mean_with_its_deviation():
    ax = Figure().add_subplot()
    plot.costs(costs_of(["solo", "other"]), ax=ax)
    dots, crosses, means, solo = ax.lines
    assert dots.get_xdata().tolist() == [10, 20, 60, 15, 25]
    assert (crosses.get_marker(), crosses.get_xdata().tolist()) == ("x", [65])
    assert (means.get_xdata().tolist(), solo.get_xdata()[0]) == ([30, 35], 30)
    spread = np.std([10, 20, 60], ddof=1)
    assert ax.collections[0].get_segments()[1][:, 0] == pytest.approx([35 - spread, 35 + spread])
    assert "mean \u00b1 SD" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_seed_that_stopped_keeps_its_last_loss_and_one_that_diverged_is_the_worst():
    losses = [[9, 1], [8, 4, 3, 2], [7, np.nan]]
    table = plot.median_curves(curves_of({("a", s, 0): own for s, own in enumerate(losses)}))
    assert table["median"].tolist() == [8, 4, 3, 2]
    assert table["length"].unique().tolist() == [10]


def test_the_whole_curriculum_lays_its_stages_end_to_end():
    curves = curves_of({("a", 0, 0): [3, 2, 1], ("a", 0, 1): [5, 4], ("solo", 0, 0): [6, 1]})
    target, total = plot.learning_curves(curves).axes
    assert [line.get_xdata().tolist() for line in target.lines] == [[0, 10], [0, 10]]
    assert [line.get_xdata().tolist() for line in total.lines] == [[0, 10, 20], [20, 30], [0, 10]]
    assert total.lines[-1].get_color() == "black"


def test_a_curve_that_diverged_ends_in_a_cross():
    ax = Figure().add_subplot()
    plot.learning_curves(curves_of({("a", 0, 0): [3, np.nan]}), ax=ax)
    assert (ax.lines[-1].get_marker(), ax.lines[-1].get_xdata()[0]) == ("x", 10)
    assert ax.get_xlim()[1] >= 10


def _figures(names):
    curves = curves_of({(name, 0, 0): [9, index + 1] for index, name in enumerate(names)})
    return plot.costs(costs_of(names)), plot.learning_curves(curves)


def test_names_stay_text():
    for figure in _figures(NAMES):
        figure.draw_without_rendering()  # which fails on "$a_b^$" as mathematics
        shown = {text.get_text().strip().replace(r"\$", "$") for text in figure.findobj(Text)}
        assert set(NAMES) <= shown


@pytest.mark.filterwarnings("error")
def test_thirty_long_names_fit_and_can_be_told_apart():
    names = [f"a curriculum with {'a very long name, ' * 4}number {n}" for n in range(30)]
    costs, curves = _figures(names)
    legend = curves.subfigs[0].legends[0]
    for figure, labels in ((costs, costs.axes[0].get_yticklabels()), (curves, legend.get_texts())):
        figure.draw_without_rendering()
        boxes = [label.get_window_extent() for label in labels]
        assert len({label.get_text() for label in labels}) == 30
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        assert min(figure.axes[0].bbox.size) > 1.2 * figure.dpi
    assert (
        len(
            {(one.get_color(), one._unscaled_dash_pattern.__repr__()) for one in legend.get_lines()}
        )
        == 30
    )


def test_each_point_of_a_sweep_gets_its_panels():
    table = pd.concat([costs_of(["solo"], group, gain=group / 2) for group in (0, 1)])
    titles = [band.get_suptitle() for band in plot.costs(table).subfigs]
    assert titles == ["T, gain = 0.0", "T, gain = 0.5"]
    with pytest.raises(InputError, match="need 2 panels"):
        plot.costs(table, ax=Figure().add_subplot())


@pytest.mark.parametrize(
    ("draw", "mend"),
    [
        (lambda: plot.costs(costs_of(["a"]), part="totl"), "total"),
        (lambda: plot.costs(costs_of(["a"])[:0]), "nothing has finished"),
        (lambda: plot.learning_curves(costs_of(["a"])), r"results.curves\(\)"),
        (lambda: plot.measures(curves_of({("a", 0, 0): [1]}), "los"), "loss"),
    ],
)
def test_bad_input_names_the_mend(draw, mend):
    with pytest.raises(InputError, match=mend):
        draw()

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from curricle import geometry, plot
from curricle.base.errors import InputError

TIME = np.tile(np.arange(6), 20)
LEVEL = np.random.default_rng(0).normal(size=120)
STATES = np.column_stack([np.cos(np.pi * TIME / 3), np.sin(np.pi * TIME / 3), LEVEL])
PCA = geometry.pca(STATES)


def test_states_are_three_dimensional_and_the_ends_of_a_cycle_differ_in_colour():
    ax = plot.states(PCA, TIME, colours="cyclic").axes[0]
    assert ax.name == "3d"
    first, last = ax.collections[0].to_rgba(np.array([0, 5]))
    assert np.linalg.norm(first - last) > 0.2


def test_states_go_on_the_callers_flat_axes():
    ax = Figure().add_subplot()
    assert plot.states(PCA, LEVEL, ax=ax) is ax.figure
    assert np.array_equal(ax.collections[0].get_offsets(), PCA.points[:, :2])
    assert np.array_equal(ax.collections[0].get_array(), LEVEL)


def test_names_stay_text():
    names = ["_early", r"$\late$"]
    joint = geometry.joint_pca(dict(zip(names, np.split(STATES, 2), strict=True)))
    for figure in (plot.joint_states(joint), plot.states(PCA, np.repeat(names, 60))):
        figure.savefig(io.BytesIO(), dpi=20)
        assert len(figure.axes[0].get_legend().get_texts()) == 2


def test_summaries_draw_their_numbers():
    phase, cage = geometry.phase(STATES, TIME, remove=LEVEL), geometry.birdcage(STATES, TIME, LEVEL)
    ax = plot.phase({"mean": geometry.mean_phase([phase])}).axes[0]
    assert ax.lines[0].get_ydata() == pytest.approx(np.arange(6) / 6)
    bars = plot.birdcage(cage).axes[0].patches
    assert [bar.get_width() for bar in bars] == list(cage.parts.values())
    bars = plot.explained_variance(PCA).axes[0].patches
    assert [bar.get_height() for bar in bars] == list(PCA.explained)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(InputError, match="one for each"):
        plot.states(PCA, TIME[1:])
    with pytest.raises(InputError, match="did you mean 'cyclic'"):
        plot.states(PCA, TIME, colours="cycle")
    with pytest.raises(InputError, match="components=3"):
        plot.states(geometry.pca(STATES, components=1))

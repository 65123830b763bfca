import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from curricle import dynamics, geometry, plot
from curricle.base.errors import InputError


def marks(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def test_points_and_manifolds_lie_where_they_project(maps, rng):
    states = rng.uniform(-1, 1, (100, 2))
    view = geometry.pca(states, components=2)
    found = dynamics.fixed_points(maps.leaky(2 * np.eye(2)), states)
    drawn = marks(plot.fixed_points(found, view))
    assert list(drawn) == ["stable", "saddle", "source"]
    expected = view.project([point.state for point in found.stable])
    np.testing.assert_allclose(drawn["stable"].get_offsets(), expected)
    line = dynamics.fixed_points(maps.leaky(np.diag([1, 0.5]), linear=True), states)
    assert list(marks(plot.fixed_points(line, view))) == ["manifold", "marginal"]


def test_orbits_over_a_flow_field_on_the_callers_axes(maps, rng):
    step, states = maps.leaky(2 * maps.rotation(90)), rng.uniform(-1, 1, (50, 2))
    field, orbit = dynamics.flow_field(step, states), dynamics.attractor(step, states[0])
    escape = dynamics.attractor(maps.leaky(9 * np.eye(2), linear=True), states[0])
    figure = Figure()
    assert plot.attractors([orbit, escape], field, ax=figure.add_subplot()) is figure
    assert [len(dots.get_offsets()) for dots in marks(figure).values()] == [4, 0]
    assert plot.flow_field(field).axes[0].get_xlabel() == "PC 1"
    paths = dynamics.trajectories(step, states[:2], steps=3)
    line = plot.trajectories(paths, field).axes[0].lines[1]
    np.testing.assert_allclose(line.get_xydata(), field.plane.project(paths[1]))
    dots = plot.eigenvalues(orbit).axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(dots, [[maps.c**4, 0]] * 2, atol=1e-9)
    with pytest.raises(InputError, match="no multipliers"):
        plot.eigenvalues(escape)


def test_curves(maps, rng):
    step, states = maps.leaky(0.5 * np.eye(2), linear=True), rng.normal(size=(8, 2))
    split = dynamics.flow_split(step, states, [1, 0], time=np.arange(8) % 2)
    along, across = marks(plot.flow_split({r"_a $\b$": split})).values()
    np.testing.assert_allclose(along.get_ydata(), split.mean_along)
    np.testing.assert_allclose(across.get_ydata(), split.mean_across)
    drawn = marks(plot.recovery(dynamics.recovery(step, states, [1, 0], steps=2)))
    np.testing.assert_allclose(drawn["push -1"].get_ydata(), [-1, -0.5, -0.25])
    assert plot.lyapunov_spectrum([0.1, -np.inf]).axes[0].lines[1].get_ydata()[0] == 0.1

import io

import numpy as np
import pytest

from curricle import plot, similarity

X, Y = np.random.default_rng(0).normal(size=(2, 30, 4))
NAME = r"$\odd$"


@pytest.mark.parametrize("measure", [similarity.cka, similarity.procrustes_distance])
def test_alike_is_bright_whatever_the_measure(measure):
    figure = plot.pairwise(similarity.pairwise({NAME: X, "y": Y}, measure))
    figure.savefig(io.BytesIO(), dpi=20)
    image = figure.axes[0].images[0]
    same, different = image.to_rgba(image.get_array())[0].sum(axis=1)
    assert same > different


def test_the_other_plots_draw_their_numbers_under_any_name():
    distances = similarity.trajectory_distances(X.reshape(5, 6, 4), Y.reshape(5, 6, 4))
    for figure, heights in [
        (plot.trajectory_distances({NAME: distances}), distances.per_step),
        (plot.operator_eigenvalues({NAME: [0.5j, -0.5j]}), [0.5, -0.5]),
        (plot.measure_by_group({NAME: [0.2, 0.9]}, name=NAME), [0.2, 0.9]),
    ]:
        figure.savefig(io.BytesIO(), dpi=20)
        assert figure.axes[0].lines[0].get_ydata() == pytest.approx(heights)

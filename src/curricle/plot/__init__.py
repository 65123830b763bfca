"""Results in, Figure out. Nothing here computes a result or touches matplotlib's global state."""

lazy from curricle.plot.cost import costs
lazy from curricle.plot.curves import learning_curves, median_curves
lazy from curricle.plot.dynamics import (
    attractors,
    eigenvalues,
    fixed_points,
    flow_field,
    flow_split,
    lyapunov_spectrum,
    recovery,
    trajectories,
)
lazy from curricle.plot.geometry import birdcage, explained_variance, joint_states, phase, states
lazy from curricle.plot.inspection import portrait
lazy from curricle.plot.rank import rank_curve
lazy from curricle.plot.search import search_progress
lazy from curricle.plot.similarity import (
    measure_by_group,
    operator_eigenvalues,
    pairwise,
    trajectory_distances,
)
lazy from curricle.plot.stages import measures
lazy from curricle.plot.style import save
lazy from curricle.plot.tasks import trials
lazy from curricle.plot.transfer import predictors, transfer_matrix

__all__ = [
    "attractors",
    "birdcage",
    "costs",
    "eigenvalues",
    "explained_variance",
    "fixed_points",
    "flow_field",
    "flow_split",
    "joint_states",
    "learning_curves",
    "lyapunov_spectrum",
    "measure_by_group",
    "measures",
    "median_curves",
    "operator_eigenvalues",
    "pairwise",
    "phase",
    "portrait",
    "predictors",
    "rank_curve",
    "recovery",
    "save",
    "search_progress",
    "states",
    "trajectories",
    "trajectory_distances",
    "transfer_matrix",
    "trials",
]

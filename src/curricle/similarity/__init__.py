"""Compare representations and dynamics.

A name with `distance` in it is 0 for the same. Every other measure is a similarity: 1 for the same.
"""

from curricle.similarity.operators import dynamics_distance, operator_eigenvalues
from curricle.similarity.population import Pairwise, pairwise
from curricle.similarity.shape import (
    Alignment,
    cka,
    procrustes_alignment,
    procrustes_distance,
    svcca_similarity,
)
from curricle.similarity.subspaces import pc_similarity, subspace_overlap
from curricle.similarity.trajectories import TrajectoryDistances, trajectory_distances

__all__ = [
    "Alignment",
    "Pairwise",
    "TrajectoryDistances",
    "cka",
    "dynamics_distance",
    "operator_eigenvalues",
    "pairwise",
    "pc_similarity",
    "procrustes_alignment",
    "procrustes_distance",
    "subspace_overlap",
    "svcca_similarity",
    "trajectory_distances",
]

"""The shape of population activity: principal components, phase and the birdcage score."""

from curricle.geometry.cage import BIRDCAGE_THRESHOLD, Birdcage, birdcage
from curricle.geometry.components import PCA, JointPCA, joint_pca, participation_ratio, pca
from curricle.geometry.rotation import MeanPhase, Phase, mean_phase, phase

__all__ = [
    "BIRDCAGE_THRESHOLD",
    "PCA",
    "Birdcage",
    "JointPCA",
    "MeanPhase",
    "Phase",
    "birdcage",
    "joint_pca",
    "mean_phase",
    "participation_ratio",
    "pca",
    "phase",
]

"""Measurements of one trained stage. `Results.analyse` applies them to a whole study."""

lazy from curricle.analysis.change import forgetting, rank, rank_curve, scores, similarity
lazy from curricle.analysis.inspection import Inspection, inspect
lazy from curricle.analysis.motion import (
    attractors,
    fixed_points,
    flow,
    lyapunov,
    recovery,
    rotation,
)
lazy from curricle.analysis.shape import birdcage, dimension, phase
lazy from curricle.analysis.subject import Lesson, Subject

__all__ = [
    "Inspection",
    "Lesson",
    "Subject",
    "attractors",
    "birdcage",
    "dimension",
    "fixed_points",
    "flow",
    "forgetting",
    "inspect",
    "lyapunov",
    "phase",
    "rank",
    "rank_curve",
    "recovery",
    "rotation",
    "scores",
    "similarity",
]

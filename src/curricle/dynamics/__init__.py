"""Fixed points, attractors, exponents and flow of any JAX step function, in float64."""

from curricle.dynamics.fixed import fixed_points
from curricle.dynamics.flow import FlowField, FlowSplit, Plane, flow_field, flow_split, widest_axis
from curricle.dynamics.lyapunov import lyapunov_spectrum
from curricle.dynamics.outcome import Attractor, Attractors
from curricle.dynamics.perturbation import Recovery, recovery, trajectories
from curricle.dynamics.points import FixedPoints, Manifold, Point
from curricle.dynamics.settling import attractor, attractors

__all__ = [
    "Attractor",
    "Attractors",
    "FixedPoints",
    "FlowField",
    "FlowSplit",
    "Manifold",
    "Plane",
    "Point",
    "Recovery",
    "attractor",
    "attractors",
    "fixed_points",
    "flow_field",
    "flow_split",
    "lyapunov_spectrum",
    "recovery",
    "trajectories",
    "widest_axis",
]

"""The flow F(h) - h, split by the readout or drawn in a plane."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.dynamics.descent import length
from curricle.dynamics.steps import Step
from curricle.dynamics.system import System, doubles


@dataclass(frozen=True, eq=False)
class FlowSplit:
    """The flow's magnitude within the readout's span and outside it, at each state."""

    along: Floats  # (samples,)
    across: Floats  # (samples,); along^2 + across^2 is the squared speed
    times: Floats  # the distinct times in trial, in order
    mean_along: Floats  # (times,)
    mean_across: Floats  # (times,)


@dataclass(frozen=True, eq=False)
class Plane:
    """Orthonormal axes through a state."""

    origin: Floats  # (units,)
    axes: Floats  # (2, units)

    def project(self, states: ArrayLike) -> Floats:
        """States (..., units) as coordinates (..., 2)."""
        return (arrays.with_units("states", states, len(self.origin)) - self.origin) @ self.axes.T


@dataclass(frozen=True, eq=False)
class FlowField:
    """The flow at a grid of states in a plane."""

    plane: Plane
    grid: Floats  # (rows, columns, 2), coordinates in the plane
    flow: Floats  # (rows, columns, 2), the part of the flow within it
    off_plane: Floats  # (rows, columns), the magnitude of the rest, which arrows cannot show
    points: Floats  # (samples, 2), the states that were given
    is_principal: bool  # whether the axes are their principal components


def flow_split(
    step: Step, states: ArrayLike, readout: ArrayLike, *, time: ArrayLike | None = None
) -> FlowSplit:
    """Split the flow at `states` (samples, units) by the span of `readout` (outputs, units).

    The rows are orthonormalised, so their lengths and angles do not matter. `time` (samples,)
    labels each state with its time in trial; without it there is one mean, at time 0.
    """
    states = doubles("states", states, "samples", "units")
    basis = _span("readout", readout, states.shape[1])
    labels = np.zeros(len(states)) if time is None else doubles("time", time, "samples")
    if len(labels) != len(states):
        raise InputError(f"time has {len(labels)} labels for {len(states)} states; pass one each")
    flow = System.of(step, states[0]).velocity(states)
    within = flow @ basis.T
    along, across = length(within), length(flow - within @ basis)
    times, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    mean_along, mean_across = (np.bincount(groups, part) / sizes for part in (along, across))
    return FlowSplit(along, across, times, mean_along, mean_across)


def flow_field(
    step: Step, states: ArrayLike, *, axes: ArrayLike | None = None, grid: int = 21
) -> FlowField:
    """The flow on a grid that covers `states` (samples, units), in a plane through their mean.

    The plane is that of their top two principal components, or of `axes` (2, units), which are
    orthonormalised in order.
    """
    centred = arrays.Centred("states", states)
    origin = centred.mean
    if is_principal := axes is None:
        axes = centred.spectrum[1][:2]
    axes = doubles("axes", axes, "2", "units")
    if len(axes) != 2 or len(_span("axes", axes, len(origin))) != 2:
        raise InputError("a plane needs two independent axes, in a state of two or more units")
    q, r = np.linalg.qr(axes.T)
    plane = Plane(origin, (q * np.sign(np.diag(r))).T)
    points = plane.project(states)
    margin = 0.15 * np.ptp(points, axis=0).max()
    ticks = np.linspace(points.min(0) - margin, points.max(0) + margin, arrays.count("grid", grid))
    mesh = np.stack(np.meshgrid(*ticks.T), axis=-1)
    flow = System.of(step, origin).velocity(origin + mesh.reshape(-1, 2) @ plane.axes)
    flow = flow.reshape(grid, grid, -1)
    within = flow @ plane.axes.T
    return FlowField(plane, mesh, within, length(flow - within @ plane.axes), points, is_principal)


def widest_axis(states: ArrayLike, *, outside: ArrayLike) -> Floats:
    """The unit axis of most variance in `states` (samples, units) orthogonal to `outside`."""
    centred = arrays.Centred("states", states)
    basis = _span("outside", outside, centred.units)
    rest = np.eye(centred.units) - basis.T @ basis
    shares, axes = np.linalg.eigh(rest @ centred.scatter @ rest)
    if shares[-1] <= arrays.NEGLIGIBLE:
        raise InputError("the states vary only within the span of outside; choose an axis by hand")
    return axes[:, -1] * np.sign(axes[abs(axes[:, -1]).argmax(), -1])


def _span(name: str, rows: ArrayLike, units: int) -> Floats:
    """Orthonormal rows with the same span."""
    rows = doubles(name, np.atleast_2d(rows), "axes", "units")
    if rows.shape[1] != units:
        raise InputError(f"{name} has shape {rows.shape}; pass rows of {units} units")
    if not rows.any():
        raise InputError(f"{name} is all zeros, so it has no direction; pass one that is not")
    rows = rows[rows.any(axis=1)]
    return scipy.linalg.orth((rows / length(rows)[:, None]).T, rcond=1e-6).T

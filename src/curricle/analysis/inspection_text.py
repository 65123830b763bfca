"""An inspection for people to read, and for programs."""

from collections import Counter
from typing import Any

import numpy as np

from curricle.networks import Network
from curricle.networks.cell import RATE_CELLS
lazy from curricle.analysis.inspection import Inspection
lazy from curricle.dynamics import Attractor, Point

_MOST_ROWS = 16
_MOST_VALUES = 4


def _pairs(values: Any) -> list[list[float]] | None:
    return None if values is None else np.column_stack([values.real, values.imag]).tolist()


def _point(network: Network, point: Point) -> dict[str, Any]:
    return {
        "stability": point.stability,
        "unstable_dims": point.unstable_dims,
        "speed": float(point.speed),
        "state": point.state.tolist(),
        "output": network.read_out(point.state).tolist(),
        "eigenvalues": _pairs(point.eigenvalues),
    }


def _attractor(found: Attractor) -> dict[str, Any]:
    names = ("kind", "stability", "period", "rotation_number", "exponent", "reason")
    return {name: np.array(getattr(found, name)).item() for name in names} | {
        "multipliers": _pairs(found.multipliers),
        "states": found.states[-(found.period or 1) :].tolist(),
    }


def as_data(found: Inspection) -> dict[str, Any]:
    network, cell, points = found.network, found.network.cell, found.fixed_points
    rate = {"leak": cell.leak, "activation": cell.activation} if cell.kind in RATE_CELLS else {}
    return {
        "cell": cell.kind,
        **rate,
        "units": network.units,
        "channels": list(network.channels),
        "input": found.inputs.tolist(),
        "attractors": [
            {"share": float(share), **_attractor(one)}
            for one, share in zip(found.attractors, found.shares, strict=True)
        ],
        "from_zero": _attractor(found.from_zero),
        "fixed_points": [_point(network, point) for point in points],
        "slow_points": [_point(network, point) for point in points.slow],
        "manifolds": [
            {"dimension": one.dimension, "exact": one.exact, "states": one.states.tolist()}
            for one in points.manifolds
        ],
        "index_sum": None if points.index_sum is None else int(points.index_sum),
        "index_check": points.index_check,
    }


def _rows(rows: list[str]) -> list[str]:
    more = [f"and {len(rows) - _MOST_ROWS} more"] if len(rows) > _MOST_ROWS else []
    return [f"  {row}" for row in (*rows[:_MOST_ROWS], *more)]


def _attractor_row(network: Network, found: Attractor, share: float) -> str:
    row = f"{share:>4.0%}  {found}"
    if found.multipliers is not None:
        row += f", largest multiplier {abs(found.multipliers[0]):.6g}"
    if found.period == 1:
        values = network.read_out(found.states[0]) if network.heads else found.states[0]
        shown = " ".join(f"{value:+z.3f}" for value in values[:_MOST_VALUES])
        row += f", {'output' if network.heads else 'state'} {shown}"
        row += " ..." * (len(values) > _MOST_VALUES)
    return row


def _attractor_rows(found: Inspection) -> list[str]:
    """Each start stops somewhere else on a line attractor, so marginal ones share a row."""
    groups: dict[object, list[int]] = {}
    for row, one in enumerate(found.attractors):
        groups.setdefault(str(one) if one.stability == "marginal" else row, []).append(row)
    rows = []
    for members in sorted(groups.values(), key=lambda members: -found.shares[members].sum()):
        first, share = found.attractors[members[0]], found.shares[members].sum()
        if len(members) > 1:
            rows.append(f"{share:>4.0%}  {first}, in {len(members)} different places")
        else:
            rows.append(_attractor_row(found.network, first, share))
    return rows


def as_text(found: Inspection) -> str:
    network, cell, points = found.network, found.network.cell, found.fixed_points
    rate = f" ({cell.activation}, leak {cell.leak:g})" if cell.kind in RATE_CELLS else ""
    held = ", ".join(f"{value:g}" for value in found.inputs)
    under = f"under the input {held}" if found.inputs.any() else "without input"
    kinds = Counter((point.unstable_dims, point.stability) for point in points)
    point_rows = [
        f"{count:>4}  {name}"
        + (f", unstable in {dims} of its dimensions" if name == "saddle" else "")
        for (dims, name), count in sorted(kinds.items())
    ]
    manifold_rows = [
        f"dimension {one.dimension}, "
        + ("all fixed points" if one.exact else f"drifting up to {one.speeds.max():.2g} a step")
        for one in points.manifolds
    ]
    attractor_rows = _attractor_rows(found)
    lines = [
        f"{network.units} {cell.kind} units{rate}, {under}",
        f"\nAttractors: {len(attractor_rows)}, each with the share of the starts that reach it",
        *_rows(attractor_rows),
        f"From the state of zero: {found.from_zero}",
        f"\nFixed points: {len(points)}",
        *_rows(point_rows),
        f"{points.index_check[0].upper()}{points.index_check[1:]}.",
    ]
    if points.slow or points.manifolds:
        lines += [f"\nSlow points: {len(points.slow)}", f"Manifolds: {len(points.manifolds)}"]
    return "\n".join([*lines, *_rows(manifold_rows)])

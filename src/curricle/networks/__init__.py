"""Cells, starting weights, constraints, and networks as files. JAX loads only when one runs."""

from curricle.networks.cell import Cell, Weights
from curricle.networks.network import Head, Network, Simulation

__all__ = ["Cell", "Head", "Network", "Simulation", "Weights"]

"""Exact ground states. They share no code with the Monte Carlo that they check."""

from .ground import ground_energy, ground_state
from .matrix import sparse_matrix

__all__ = ["ground_energy", "ground_state", "sparse_matrix"]

"""The RBM whose |ψ|² is the Boltzmann weight exp(β Σ_e J_e x_j x_k), and the way back."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..lattice import Lattice
from ..limits import finite, require_memory
from ..rbm import RBM

CRITICAL_BETA = float(np.arcsinh(1) / 2)
"""Where the infinite square lattice with J = 1 orders."""


def gibbs_state(lattice: Lattice, beta: float, couplings: ArrayLike | None = None) -> RBM:
    """The coherent Gibbs state, |ψ|² ∝ exp(β Σ_e J_e x_j x_k), on any graph.

    `couplings` is one J for each of `lattice.edges`, of either sign, or one number for all
    (default 1). Each edge has a hidden unit with two weights of size arccosh(exp |βJ|) / 2,
    equal if βJ > 0 and opposite otherwise. All biases are zero.
    """
    strengths = bond_strengths(lattice, beta, couplings)
    task = f"A Gibbs state of {lattice.sites} spins"
    require_memory(48 * lattice.sites * len(strengths), task, "Use a smaller lattice.")
    # This form of the arccosh neither overflows when cold nor loses digits when hot.
    sizes = (abs(strengths) + np.log1p(2 * slopes(strengths))) / 2
    weights = incidence(lattice, strengths).toarray() * sizes
    return RBM(np.zeros(lattice.sites), np.zeros(len(strengths)), weights)


def bond_strengths(lattice: Lattice, beta: float, couplings: ArrayLike | None) -> np.ndarray:
    """βJ for each edge, checked."""
    if not isinstance(lattice, Lattice):
        raise TypeError(f"Expected a lattice, such as nqsbook.square(4), not {lattice!r}.")
    given = np.asarray(1.0 if couplings is None else couplings)
    if given.shape not in [(), (len(lattice.edges),)]:
        raise ValueError(
            f"couplings has shape {given.shape}, but the lattice has {len(lattice.edges)} edges. "
            "Give one J for each edge, or one number for all."
        )
    if given.dtype.kind not in "iuf" or not np.isfinite(given).all():
        raise ValueError("couplings must be finite real numbers.")
    return finite(beta, "beta") * np.broadcast_to(given.astype(float), len(lattice.edges))


def slopes(strengths: np.ndarray) -> np.ndarray:
    """The t of each edge in tanh χ = t (x_j ± x_k)."""
    return np.sqrt(-np.expm1(-2 * abs(strengths))) / 2


def incidence(lattice: Lattice, strengths: np.ndarray) -> sparse.csr_array:
    """Sites by edges: the column of an edge holds the signs in x_j ± x_k."""
    signs = np.c_[np.ones(len(strengths)), np.sign(strengths)].ravel()
    places = lattice.edges.ravel(), np.arange(len(strengths)).repeat(2)
    return sparse.csr_array((signs, places), shape=(lattice.sites, len(strengths)))


def coupling_matrix(sites: int, edges: np.ndarray, strengths: np.ndarray) -> sparse.csr_array:
    """The symmetric matrix K in |ψ|² ∝ exp(xᵀ K x / 2)."""
    half = sparse.csr_array((strengths, tuple(edges.T)), shape=(sites, sites))
    return half + half.T


def couplings_of(psi: RBM) -> sparse.csr_array:
    """The matrix K of an RBM that is a coherent Gibbs state; an error for any other."""
    attached = psi.weights.T != 0
    if psi.a.real.any() or psi.b.any() or attached.sum(axis=1).max(initial=0) > 2:
        raise ValueError(
            "Cluster flips need a state such as gibbs_state makes: no biases, and at most two "
            "weights on each hidden unit. Use Metropolis for any other RBM."
        )
    units = np.flatnonzero(attached.sum(axis=1) == 2)
    edges = np.nonzero(attached[units])[1].reshape(-1, 2)
    first, second = psi.weights[edges.T, units]
    angles = np.array([first + second, first - second])
    angles[angles.real < 0] *= -1
    aligned, opposed = angles.real + np.log(abs(1 + np.exp(-2 * angles)))  # log |2 cosh|
    return coupling_matrix(psi.sites, edges, aligned - opposed)

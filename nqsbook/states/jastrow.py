"""The Jastrow state: one parameter for each spin, and one for each pair."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lookup import NO_VECTOR
from ..kernels.rbm.ratios import LARGEST_LOG
from ..limits import whole
from ..operators.pauli import Connections
from .outer_jacobian import OuterJacobian
from .packing import savable
from .state import State
from .values import checked, gaussian
from .walking import in_batches, matrix_elements


@savable("a", "couplings")
class Jastrow(State):
    """ψ(x) = exp(Σ_i a_i x_i + Σ_{i<j} J_ij x_i x_j), with complex parameters.

    Args:
        a: The biases, shape (N,).
        couplings: J, shape (N, N): symmetric or upper triangular, with a zero diagonal.

    Example:
        >>> Jastrow.random(10)
        Jastrow(10 sites, 55 parameters)
    """

    can_vanish = False

    def __init__(self, a: ArrayLike, couplings: ArrayLike) -> None:
        self.sites = n = whole(np.size(a), "The number of sites", least=1)
        self.a = checked(a, "a", complex, (n,))
        given = checked(couplings, "couplings", complex, (n, n))
        upper = np.triu(given, 1)
        self.couplings = checked(upper + upper.T, "couplings", complex)
        if np.tril(given).any() and abs(given - self.couplings).max() > 1e-12 * abs(given).max():
            raise ValueError("couplings must be symmetric or upper triangular, with no diagonal.")
        self.size = n * (n + 1) // 2

    @classmethod
    def random(cls, sites: int, scale: float = 1e-3, seed: int = 0) -> Jastrow:
        """A Jastrow state with Gaussian parameters.

        Args:
            sites: The number of spins, N.
            scale: The standard deviation of each real and each imaginary part.
            seed: Decides the random numbers.

        Returns:
            The state.
        """
        n = whole(sites, "The number of sites", least=1)
        return cls(*_split(gaussian(n * (n + 1) // 2, scale, seed, complex), n))

    @property
    def parameters(self) -> np.ndarray:
        """All D parameters in one vector: a, then J_ij for i < j, row by row."""
        return np.concatenate([self.a, self.couplings[np.triu_indices(self.sites, 1)]])

    def rebuilt(self, parameters: np.ndarray) -> Self:
        return type(self)(*_split(parameters, self.sites))

    def with_phases(self, angles: np.ndarray) -> Self:
        parameters = self.parameters
        parameters[: self.sites] += 1j * angles
        return self.with_parameters(parameters)

    @cached_property
    def _halves(self) -> np.ndarray:
        return self.couplings.view(float) / 2

    def _fields(self, x: np.ndarray) -> np.ndarray:
        """Σ_j J_ij x_j / 2, by a real product."""
        return (x @ self._halves).view(complex)

    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        def logs(x: np.ndarray) -> np.ndarray:
            return np.vecdot(x, self.a + self._fields(x))

        return in_batches(logs, spins, 2 * self.sites)

    @cached_property
    def _real_parts(self) -> tuple[np.ndarray, np.ndarray]:
        return self.a.real.copy(), self.couplings.real / 2

    def _log_moduli(self, spins: np.ndarray) -> np.ndarray:
        (a, halves), x = self._real_parts, spins.astype(float)
        return np.vecdot(x, a + x @ halves)

    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        i, j = np.triu_indices(self.sites, 1)
        return np.hstack([spins, spins.take(i, 1) * spins.take(j, 1)]).astype(float)

    def local_values(
        self, spins: np.ndarray, terms: Connections, vector: np.ndarray = NO_VECTOR
    ) -> np.ndarray:
        # Each ratio needs only the fields on the spins that flip.
        if len(vector):
            return super().local_values(spins, terms, vector)
        pulls = (spins * (self.a + 2 * self._fields(spins))).T.copy()
        values = np.zeros(len(spins), complex)
        for sites, elements in matrix_elements(terms, spins):
            x = spins[:, sites]
            inside = np.vecdot(x, x @ self.couplings[np.ix_(sites, sites)])
            change = 2 * (inside - pulls[sites].sum(axis=0))
            values += elements * np.exp(np.minimum(change.real, LARGEST_LOG) + 1j * change.imag)
        return values

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, OuterJacobian]:
        n, pairs = self.sites, np.triu_indices(self.sites, 1)
        places = np.r_[np.full(n, n), pairs[0]], np.r_[:n, pairs[1]]
        jacobian = OuterJacobian(self, spins, weights, spins, places)
        return self.local_values(spins, terms, vector), jacobian


def _split(parameters: np.ndarray, sites: int) -> tuple[np.ndarray, np.ndarray]:
    couplings = np.zeros((sites, sites), complex)
    couplings[np.triu_indices(sites, 1)] = parameters[sites:]
    return parameters[:sites], couplings

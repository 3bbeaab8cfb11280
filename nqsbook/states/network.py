"""A small feed-forward network with real parameters."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lookup import NO_VECTOR
from ..limits import positive, whole
from ..operators.pauli import Connections
from .outer_jacobian import OuterJacobian
from .packing import savable
from .state import State
from .values import checked, fixed_phases, gaussian
from .walking import in_batches


@savable("readout", "b", "weights", "phases")
class TwoLayer(State):
    """log ψ(x) = Σ_j v_j tanh χ_j, with χ = b + Wᵀx. The parameters are real.

    So ψ is positive, apart from a factor exp(i φ·x) that is not trained, such as a sign rule.

    Args:
        readout: v, shape (M,).
        b: The hidden biases, shape (M,).
        weights: W, shape (N, M).
        phases: φ, shape (N,). The default is zero.

    Example:
        >>> TwoLayer.random(10, alpha=2)
        TwoLayer(10 sites, 20 hidden units, 240 parameters)
    """

    can_vanish = False

    def __init__(
        self, readout: ArrayLike, b: ArrayLike, weights: ArrayLike, phases: ArrayLike | None = None
    ) -> None:
        self.weights = checked(weights, "weights", float)
        if self.weights.ndim != 2 or not self.weights.size:
            raise ValueError(f"weights must have shape (N, M), not {self.weights.shape}.")
        self.sites, self.hidden = self.weights.shape
        self.readout = checked(readout, "readout", float, (self.hidden,))
        self.b = checked(b, "b", float, (self.hidden,))
        self.phases = fixed_phases(phases, self.sites)
        self.size = (self.sites + 2) * self.hidden

    @classmethod
    def random(cls, sites: int, alpha: float = 1, scale: float = 0.5, seed: int = 0) -> TwoLayer:
        """A network with Gaussian parameters.

        Args:
            sites: The number of spins, N.
            alpha: Hidden units a site.
            scale: The standard deviation of each bias, and of each unit's summed input. Near 0
                the network is linear in x, and learns pairs of spins slowly.
            seed: Decides the random numbers.

        Returns:
            The state.
        """
        n = whole(sites, "The number of sites", least=1)
        m = whole(round(positive(alpha, "alpha") * n, 9), "alpha × sites", least=1)
        drawn = gaussian((n + 2) * m, scale, seed, float).reshape(n + 2, m)
        return cls(drawn[0] / m**0.5, drawn[1], drawn[2:] / n**0.5)

    @property
    def parameters(self) -> np.ndarray:
        """All D parameters in one vector: v, b, then the weights row by row."""
        return np.concatenate([self.readout, self.b, self.weights.ravel()])

    def rebuilt(self, parameters: np.ndarray) -> Self:
        rows = parameters.reshape(-1, self.hidden)
        return type(self)(rows[0], rows[1], rows[2:], self.phases)

    def with_phases(self, angles: np.ndarray) -> Self:
        psi = self.with_parameters(self.parameters)
        psi.phases = fixed_phases(self.phases + angles, self.sites)
        return psi

    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        def logs(rows: np.ndarray) -> np.ndarray:
            x = rows.astype(float)
            return np.tanh(self.b + x @ self.weights) @ self.readout + 1j * (x @ self.phases)

        return in_batches(logs, spins, self.sites + self.hidden)

    def _tanh_and_slope(self, spins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tanh = np.tanh(self.b + spins @ self.weights)
        return tanh, self.readout * (1 - tanh**2)

    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        o = np.empty((len(spins), self.sites + 2, self.hidden))
        tanh, slope = self._tanh_and_slope(spins)
        o[:, 0], o[:, 1] = tanh, slope
        np.multiply(spins[:, :, None].astype(float), slope[:, None], out=o[:, 2:])
        return o.reshape(len(spins), self.size)

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, OuterJacobian]:
        n, m, columns = self.sites, self.hidden, np.hstack(self._tanh_and_slope(spins))
        places = np.r_[n, n, :n].repeat(m), np.r_[:m, np.tile(np.arange(m, 2 * m), n + 1)]
        jacobian = OuterJacobian(self, spins, weights, columns, places)
        return self.local_values(spins, terms, vector), jacobian

    def _described(self) -> str:
        return f"{self.hidden} hidden units"

"""The wave function: a restricted Boltzmann machine with complex parameters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lookup import NO_VECTOR
from ..kernels.rbm import amplitudes
from ..kernels.rbm.local import evaluate
from ..kernels.rbm.metropolis import run_chains
from ..kernels.rbm.ratios import ratios
from ..limits import finite, positive, require_memory, whole
from ..operators.pauli import Connections
from .rbm_jacobian import RBMJacobian, linearise
from .state import State
from .walking import Moves

SOFTENING = 2**-9.5
"""How far a hidden bias is moved to lift a zero of ψ. It is unlikely to land on another."""

LARGEST = 1e9
"""Beyond this size of a parameter, rounding alone would change ψ by more than 1e-7."""


class RBM(State):
    """ψ(x) = exp(a·x) ∏_j 2 cosh χ_j, with χ = b + Wᵀx and x ∈ {±1}^N.

    The arrays are copied, made complex and read-only.

    Args:
        a: The visible biases, shape (N,).
        b: The hidden biases, shape (M,).
        weights: W, shape (N, M).

    Example:
        >>> RBM.random(10, alpha=2)
        RBM(10 sites, 20 hidden units, 230 parameters)
    """

    def __init__(self, a: ArrayLike, b: ArrayLike, weights: ArrayLike) -> None:
        self.a, self.b = _parameter(a, "a"), _parameter(b, "b")
        self.weights = _parameter(weights, "weights")
        self.sites, self.hidden = self.a.size, self.b.size
        shapes = self.a.shape, self.b.shape, self.weights.shape
        if not self.sites or shapes != ((self.sites,), (self.hidden,), (self.sites, self.hidden)):
            raise ValueError(
                f"a, b and weights must have shapes (N,), (M,) and (N, M), N ≥ 1, not {shapes}."
            )
        self.size = self.sites + self.hidden + self.weights.size

    @classmethod
    def random(cls, sites: int, alpha: float = 1, scale: float = 1e-3, seed: int = 0) -> RBM:
        """An RBM with Gaussian parameters.

        Args:
            sites: The number of spins, N.
            alpha: Hidden units a site.
            scale: The standard deviation of each real and each imaginary part.
            seed: Decides the random numbers.
        """
        n = whole(sites, "The number of sites", least=1)
        m = whole(round(positive(alpha, "alpha") * n, 9), "alpha × sites", least=1)
        require_memory(256 * n * m, f"An RBM with {n * m:,} weights", "Lower alpha or the size.")
        normal = np.random.default_rng(seed).standard_normal((2, n + m + n * m))
        return cls(*_split(finite(scale, "scale") * (normal[0] + 1j * normal[1]), n, m))

    @property
    def parameters(self) -> np.ndarray:
        """All D parameters in one vector: a, b, then the weights row by row."""
        return np.concatenate([self.a, self.b, self.weights.ravel()])

    def rebuilt(self, parameters: np.ndarray) -> Self:
        return _assemble(type(self), *_split(parameters, self.sites, self.hidden))

    def with_phases(self, angles: np.ndarray) -> Self:
        parameters = self.parameters
        parameters[: self.sites] += 1j * angles
        return self.with_parameters(parameters)

    @cached_property
    def can_vanish(self) -> bool:
        """Whether some χ_j can come near iπ/2, where cosh χ_j and so ψ are zero."""
        return bool((abs(self.b.imag) + abs(self.weights.imag).sum(axis=0) > 1.5).any())

    def vanishes(self, spins: np.ndarray) -> np.ndarray:
        chi = self.b + spins @ self.weights
        return (np.hypot(chi.real, np.cos(chi.imag)) < 1e-12).any(axis=-1)

    @cached_property
    def tables(self) -> amplitudes.Tables:
        """The parameters in the form that the kernels read."""
        return amplitudes.make_tables(self.a, self.b, self.weights)

    def favoured_directions(self) -> np.ndarray:
        # As a sum over hidden units, ψ is a mixture of product states along a ± W_j ± ….
        units = self.weights.real.T
        return np.vstack([super().favoured_directions(), self.a.real, units, -units])

    def softened(self) -> RBM:
        return RBM(self.a, self.b + SOFTENING, self.weights) if self.can_vanish else self

    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        scale, factor = amplitudes.amplitudes(self.tables, spins)
        with np.errstate(divide="ignore"):
            return scale + np.log(factor)

    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        tanh = np.tanh(self.b + spins @ self.weights)
        outer = spins[:, :, None] * tanh[:, None]
        return np.hstack([spins, tanh, outer.reshape(len(spins), -1)])

    # The rest is only faster than what `State` would do.

    def amplitudes(self, spins: np.ndarray) -> np.ndarray:
        scale, factor = amplitudes.amplitudes(self.tables, spins)
        factor *= np.exp(scale - scale.max())
        moduli = np.abs(factor)
        self._require_norm(spins[[moduli.argmax()]])
        return factor * (1 / moduli.max())

    def sweep(
        self,
        walkers: np.ndarray,
        powers: np.ndarray,
        moves: Moves,
        record: tuple[int, int],
        rng: np.random.Generator,
    ) -> np.ndarray:
        seeds = rng.integers(2**64, size=len(walkers), dtype=np.uint64)
        return run_chains(self.tables, walkers, powers, seeds, moves, record)

    def ratios(self, spins: np.ndarray, flips: Sequence[np.ndarray]) -> np.ndarray:
        return ratios(self.tables, spins, flips)

    def local_values(
        self, spins: np.ndarray, terms: Connections, vector: np.ndarray = NO_VECTOR
    ) -> np.ndarray:
        return evaluate(self.tables, spins, terms, vector)[0]

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, RBMJacobian]:
        return linearise(self.tables, spins, weights, terms, vector)

    def __reduce__(self) -> tuple:
        sector = {"magnetization": self.magnetization, "spans_sectors": self.spans_sectors}
        return _assemble, (type(self), self.a, self.b, self.weights), sector

    def _described(self) -> str:
        return f"{self.hidden} hidden units"


def _assemble(kind: Any, *arrays: np.ndarray) -> Any:
    """An RBM of the class `kind`, whose own constructor may take other arguments."""
    psi = object.__new__(kind)
    RBM.__init__(psi, *arrays)
    return psi


def _split(parameters: np.ndarray, n: int, m: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return parameters[:n], parameters[n : n + m], parameters[n + m :].reshape(n, m)


def _parameter(values: ArrayLike, name: str) -> np.ndarray:
    array = np.array(values, dtype=complex, order="C")
    if not (usable := abs(array) <= LARGEST).all():
        index = np.argwhere(~usable)[0].tolist()
        value = array[tuple(index)]
        fault = f"above the limit of {LARGEST:g}" if np.isfinite(value) else "not finite"
        raise ValueError(f"The RBM parameter {name}{index} is {value}, {fault}.")
    array.flags.writeable = False
    return array

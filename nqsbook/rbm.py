"""The wave function: a restricted Boltzmann machine with complex parameters."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .kernels import amplitudes
from .limits import finite, positive, require_memory, whole
from .spins import all_spins, as_spins


class RBM:
    """ψ(x) = exp(a·x) ∏_j 2 cosh χ_j, with χ = b + Wᵀx and x ∈ {±1}^N.

    `a`, `b` and `weights` have shapes (N,), (M,) and (N, M). They are copied and read-only.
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
    def random(cls, sites: int, alpha: float = 1, scale: float = 1e-3, seed: int = 0) -> "RBM":
        """An RBM with `alpha` hidden units a site; real and imaginary parts are N(0, scale²)."""
        n = whole(sites, "The number of sites", least=1)
        m = whole(round(positive(alpha, "alpha") * n, 9), "alpha × sites", least=1)
        require_memory(256 * n * m, f"An RBM with {n * m:,} weights", "Lower alpha or the size.")
        normal = np.random.default_rng(seed).standard_normal((2, n + m + n * m))
        return cls(*_split(finite(scale, "scale") * (normal[0] + 1j * normal[1]), n, m))

    @property
    def parameters(self) -> np.ndarray:
        """All D parameters in one vector: a, b, then the weights row by row."""
        return np.concatenate([self.a, self.b, self.weights.ravel()])

    def with_parameters(self, parameters: ArrayLike) -> "RBM":
        """An RBM of the same shape with other parameters."""
        parameters = np.asarray(parameters)
        if parameters.shape != (self.size,):
            raise ValueError(f"Expected {self.size} parameters, not shape {parameters.shape}.")
        return RBM(*_split(parameters, self.sites, self.hidden))

    @cached_property
    def tables(self) -> amplitudes.Tables:
        """The parameters in the form that the kernels read."""
        return amplitudes.make_tables(self.a, self.b, self.weights)

    def log_amplitude(self, spins: ArrayLike) -> np.ndarray:
        """log ψ(x), up to a multiple of 2πi, for ±1 `spins` of shape (..., N)."""
        spins = as_spins(spins, self.sites)
        scale, factor = amplitudes.amplitudes(self.tables, spins.reshape(-1, self.sites))
        with np.errstate(divide="ignore"):
            return (scale + np.log(factor)).reshape(spins.shape[:-1])[()]

    def amplitudes(self, spins: np.ndarray) -> np.ndarray:
        """ψ on the rows of an int8 array, scaled so that the largest has modulus 1."""
        scale, factor = amplitudes.amplitudes(self.tables, spins)
        factor *= np.exp(scale - scale.max())
        return factor * (1 / np.abs(factor).max())

    def state_vector(self) -> np.ndarray:
        """The normalised state in Kronecker order: site 0 most significant, +1 first."""
        require_memory(
            (self.sites + 64) * 2**self.sites,
            f"The state vector of {self.sites} spins",
            "Use log_amplitude on chosen configurations, or sample with Metropolis.",
        )
        vector = self.amplitudes(all_spins(self.sites)[1])
        return vector / np.linalg.norm(vector)

    def __reduce__(self) -> tuple:
        return RBM, (self.a, self.b, self.weights)

    def __repr__(self) -> str:
        return f"RBM({self.sites} sites, {self.hidden} hidden units, {self.size} parameters)"


def _split(parameters: np.ndarray, n: int, m: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return parameters[:n], parameters[n : n + m], parameters[n + m :].reshape(n, m)


def _parameter(values: ArrayLike, name: str) -> np.ndarray:
    array = np.array(values, dtype=complex, order="C")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"The RBM parameter {name}{index} is {array[tuple(index)]}, not finite.")
    array.flags.writeable = False
    return array

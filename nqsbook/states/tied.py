"""An RBM whose weights are tied by a symmetry. It runs on the kernels of the plain one."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.compiler.simd import from_packs
from ..kernels.lookup import NO_VECTOR
from ..kernels.rbm.local import evaluate
from ..limits import require_memory, whole
from ..operators.lattice import Lattice
from ..operators.pauli import Connections
from .jacobian import DenseJacobian
from .packing import savable
from .permutations import as_group
from .rbm import RBM, SOFTENING
from .state import State
from .values import checked, fixed_phases, gaussian
from .walking import BATCH, Moves


@savable("symmetry", "a", "b", "weights", "phases")
class TiedRBM(State):
    """An RBM that a group of permutations leaves unchanged.

    Each of F filters gives one hidden unit for each permutation g, with the angle
    χ = b_f + Σ_i w_if x_g(i). Sites that the group maps onto each other share a visible bias. So
    the plain parameters are θ = Pφ, and the metric is PᵀSP.

    Args:
        symmetry: A periodic lattice, for its translations, or permutations of the sites, one to
            a row. Generators are enough.
        a: One visible bias for each orbit of sites, in the order of their lowest sites.
        b: The hidden biases, shape (F,).
        weights: The filters w, shape (N, F).
        phases: The angles of a factor exp(i Σ_i phases_i x_i) that is not trained and need not be
            symmetric, such as a sign rule. The default is zero.

    Example:
        >>> from nqsbook import chain
        >>> TiedRBM.random(chain(10), filters=2)
        TiedRBM(10 sites, 2 filters, 10 permutations, 23 parameters)
    """

    def __init__(
        self,
        symmetry: Lattice | ArrayLike,
        a: ArrayLike,
        b: ArrayLike,
        weights: ArrayLike,
        phases: ArrayLike | None = None,
    ) -> None:
        self.symmetry = as_group(symmetry)
        self.sites, self.filters = self.symmetry.shape[1], whole(np.size(b), "filters", least=1)
        count = self.symmetry.size * self.filters
        require_memory(256 * count, f"An RBM with {count:,} weights", "Use fewer filters.")
        self._orbit, self.copies = _orbits(self.symmetry), len(self.symmetry)
        self.phases = fixed_phases(phases, self.sites)
        self._hold(a, b, weights)

    def _hold(self, a: ArrayLike, b: ArrayLike, weights: ArrayLike) -> None:
        self.a = checked(a, "a", complex, (int(self._orbit.max()) + 1,))
        self.b = checked(b, "b", complex, (self.filters,))
        self.weights = checked(weights, "weights", complex, (self.sites, self.filters))
        self.size = self.a.size + self.b.size + self.weights.size

    @classmethod
    def random(
        cls, symmetry: Lattice | ArrayLike, filters: int = 1, scale: float = 1e-2, seed: int = 0
    ) -> TiedRBM:
        """A tied RBM with Gaussian parameters.

        Args:
            symmetry: A periodic lattice, or permutations of the sites.
            filters: Hidden units a permutation. For a ring or a square lattice this is α.
            scale: The standard deviation of each real and each imaginary part.
            seed: Decides the random numbers.

        Returns:
            The state.
        """
        group, filters = as_group(symmetry), whole(filters, "filters", least=1)
        count = _orbits(group).max() + 1 + (group.shape[1] + 1) * filters
        return cls(group, *_split(gaussian(count, scale, seed, complex), group.shape[1], filters))

    @property
    def parameters(self) -> np.ndarray:
        """All D parameters in one vector: a, b, then the filters' weights row by row."""
        return np.concatenate([self.a, self.b, self.weights.ravel()])

    def untied(self) -> RBM:
        """The same wave function as a plain `RBM`, in the same sector."""
        psi = copy.copy(self._plain)
        psi.magnetization, psi.spans_sectors = self.magnetization, self.spans_sectors
        return psi

    @cached_property
    def _plain(self) -> RBM:
        n, m = self.sites, len(self.symmetry) * self.filters
        a, b, weights = np.split(self.parameters[self.sources], [n, n + m])
        return RBM(a + 1j * self.phases, b, weights.reshape(n, m))

    @cached_property
    def sources(self) -> np.ndarray:
        # For each parameter of the plain RBM, the place of the one that it copies.
        order = len(self.symmetry)
        a, b, filters = _split(np.arange(self.size), self.sites, self.filters)
        weights = np.empty((self.sites, order, self.filters), int)
        weights[self.symmetry, np.arange(order)[:, None]] = filters
        return np.r_[a[self._orbit], np.tile(b, order), weights.ravel()]

    def eigenvalues(self) -> np.ndarray | None:
        # Those of the permutations, unless the phases keep ψ from being their eigenstate.
        shifts = self.phases[self.symmetry] - self.phases
        common = shifts[:, 0] * (self.magnetization is not None)  # Σ x is fixed in a sector.
        cosines = np.cos(shifts - common[:, None])
        if abs(np.sin(shifts - common[:, None])).max() > 1e-12:
            return None
        return np.sign(cosines).prod(axis=1) * np.exp(-1j * common * (self.magnetization or 0))

    def rebuilt(self, parameters: np.ndarray) -> Self:
        psi = copy.copy(self)
        psi._hold(*_split(parameters, self.sites, self.filters))
        return psi

    def with_phases(self, angles: np.ndarray) -> Self:
        psi = self.with_parameters(self.parameters)
        psi.phases = fixed_phases(self.phases + angles, self.sites)
        return psi

    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        return self._summed(spins, np.tanh(self._plain.b + spins @ self._plain.weights))

    def _summed(self, spins: np.ndarray, tanh: np.ndarray) -> np.ndarray:
        """O P: the plain log-derivatives, summed over all that share a parameter."""
        count, orbits, (order, n) = len(spins), len(self.a), self.symmetry.shape
        tanh = np.ascontiguousarray(tanh).reshape(count, order, self.filters)
        o = np.empty((count, self.size), complex)
        o[:, :orbits] = spins @ np.eye(orbits)[self._orbit]
        # With a first row of ones, the product gives the hidden biases too.
        x = np.pad(spins, ((0, 0), (0, 1)), constant_values=1)
        moved = np.vstack([np.full(order, n), self.symmetry.T])
        for start in range(0, count, step := max(1, BATCH // moved.size)):
            rows = slice(start, start + step)
            summed = x[rows].astype(float).take(moved, axis=1) @ tanh[rows].view(float)
            o[rows, orbits:] = summed.view(complex).reshape(len(summed), -1)
        return o

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, DenseJacobian]:
        values, packs, _ = evaluate(self._plain.tables, spins, terms, vector, with_tanh=True)

        def derivatives(rows: slice) -> np.ndarray:
            return self._summed(spins[rows], from_packs(packs[rows])[:, : self._plain.hidden])

        return values, DenseJacobian(derivatives, weights, self.size, real=False)

    def softened(self) -> Self:
        if not self.can_vanish:
            return self
        return self.rebuilt(np.r_[self.a, self.b + SOFTENING, self.weights.ravel()])

    # The rest is the plain RBM's.

    @property
    def can_vanish(self) -> bool:
        return self._plain.can_vanish

    def vanishes(self, spins: np.ndarray) -> np.ndarray:
        return self._plain.vanishes(spins)

    def favoured_directions(self) -> np.ndarray:
        return self._plain.favoured_directions()

    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        return self._plain.log_psi(spins)

    def amplitudes(self, spins: np.ndarray) -> np.ndarray:
        return self._plain.amplitudes(spins)

    def sweep(
        self,
        walkers: np.ndarray,
        powers: np.ndarray,
        moves: Moves,
        record: tuple[int, int],
        rng: np.random.Generator,
    ) -> np.ndarray:
        return self._plain.sweep(walkers, powers, moves, record, rng)

    def ratios(self, spins: np.ndarray, flips: Sequence[np.ndarray]) -> np.ndarray:
        return self._plain.ratios(spins, flips)

    def local_values(
        self, spins: np.ndarray, terms: Connections, vector: np.ndarray = NO_VECTOR
    ) -> np.ndarray:
        return self._plain.local_values(spins, terms, vector)

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles leave out the plain RBM, which is made again when needed."""
        return {k: v for k, v in vars(self).items() if k not in ("_plain", "sources")}

    def _described(self) -> str:
        filters = f"{self.filters} filter{'s' * (self.filters > 1)}"
        return f"{filters}, {len(self.symmetry)} permutations"


def _orbits(group: np.ndarray) -> np.ndarray:
    """For each site, the number of its orbit."""
    return np.unique(group.min(axis=0), return_inverse=True)[1]


def _split(parameters: np.ndarray, n: int, filters: int) -> tuple[np.ndarray, ...]:
    shared = parameters[-(n + 1) * filters :].reshape(n + 1, filters)
    return parameters[: -shared.size], shared[0], shared[1:]

"""What a wave function is: the one seam between the kinds of state and all that uses them."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lookup import NO_VECTOR, look_up
from ..limits import require_memory, sector, site_index
from ..operators.lattice import Lattice
from ..operators.pauli import Connections, PauliSum
from ..spins import all_spins, as_spins
from .jacobian import DenseJacobian, Jacobian
from .walking import Moves, local_sum, ratio, sweep_walkers


class State(ABC):
    """A wave function of `sites` spins with `size` parameters.

    A new kind of state supplies `parameters`, `rebuilt`, `log_psi` and `derivatives`. The other
    methods follow from those, and a kind overrides them only to be faster.

    With complex `parameters`, ψ must be holomorphic in them, and the metric is S. With real ones
    the metric is Re S.

    A state with a `magnetization` is zero outside that sector. Training sets it.
    """

    sites: int
    size: int
    magnetization: int | None = None
    spans_sectors = False  # Whether it was trained, or declared, to hold in all sectors at once.
    copies = 1  # The weights that each parameter stands for, if they are tied.

    @property
    @abstractmethod
    def parameters(self) -> np.ndarray:
        """All D parameters in one new vector."""

    @abstractmethod
    def rebuilt(self, parameters: np.ndarray) -> Self:
        """A new state of this kind and shape, from a vector of the right length.

        Args:
            parameters: The D values.
        """

    @abstractmethod
    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        """Complex log ψ for the rows of an int8 array, with no check and no regard to sectors.

        Args:
            spins: An int8 array of ±1, one configuration a row.
        """

    @abstractmethod
    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        """O = ∂ log ψ / ∂θ for the rows of an int8 array, in shape (rows, D).

        Args:
            spins: An int8 array of ±1, one configuration a row.
        """

    # What users call.

    def with_parameters(self, parameters: ArrayLike) -> Self:
        """A state of the same kind, shape and sector.

        Args:
            parameters: The D new values, in the order of `parameters`.
        """
        parameters = np.asarray(parameters)
        if parameters.shape != (self.size,):
            raise ValueError(f"Expected {self.size} parameters, not shape {parameters.shape}.")
        psi = self.rebuilt(parameters)
        psi.magnetization, psi.spans_sectors = self.magnetization, self.spans_sectors
        return psi

    def in_sector(self, magnetization: int | None) -> Self:
        """The same parameters, meant for another sector.

        Args:
            magnetization: The value of Σ x outside which the state is zero, or None for all.
        """
        psi = copy.copy(self)
        psi.magnetization, psi.spans_sectors = None, magnetization is None
        if magnetization is not None:
            psi.magnetization = self.sites - 2 * sector(magnetization, self.sites)
        return psi

    def with_phases(self, angles: np.ndarray) -> Self | None:
        """This state times exp(i Σ angles_i x_i), or None if its kind cannot hold that.

        Args:
            angles: One angle a site.
        """
        return None

    def with_sign_rule(self, sublattice: Lattice | Mapping[int, int] | ArrayLike) -> Self:
        """This state times Marshall's sign, the product of x_i over one sublattice.

        That is the sign of the ground state of a bipartite antiferromagnet. As
        exp(iπx/2) = ix, it is a shift of the biases, so every result stays in your basis.

        Args:
            sublattice: A bipartite `Lattice`, a list of sites, a boolean mask, or a colouring
                that maps each site to 0 or 1.
        """
        signed = self.with_phases(0.5 * np.pi * _sublattice_mask(sublattice, self.sites))
        if signed is None:
            raise TypeError(f"{self!r} has no complex biases to hold a sign rule.")
        return signed

    def log_amplitude(self, spins: ArrayLike) -> np.ndarray:
        """log ψ(x), up to a multiple of 2πi. It is −∞ outside the state's sector.

        Args:
            spins: Values of ±1, in shape (..., N).
        """
        spins = as_spins(spins, self.sites)
        logs = self.log_psi(spins.reshape(-1, self.sites)).reshape(spins.shape[:-1])
        if self.magnetization is not None:
            logs = np.where(spins.sum(axis=-1) == self.magnetization, logs, -np.inf)
        return logs[()]

    def state_vector(self, magnetization: int | None = None) -> np.ndarray:
        """The normalised state in Kronecker order: site 0 most significant, +1 first.

        Args:
            magnetization: A sector to project onto. The default is the state's own, if any.
        """
        magnetization = self.sector_within(magnetization)
        down = None if magnetization is None else sector(magnetization, self.sites)
        require_memory(
            (self.sites + 80) * 2**self.sites,
            f"The state vector of {self.sites} spins",
            "Use log_amplitude on chosen configurations, or sample with Metropolis.",
        )
        index, spins = all_spins(self.sites, down)
        vector = np.zeros(2**self.sites, complex)
        vector[index] = self.amplitudes(spins)
        return vector / np.linalg.norm(vector)

    def sector_within(self, magnetization: int | None) -> int | None:
        """The sector that is asked for, by default the state's own. Any other is refused.

        Args:
            magnetization: A value of Σ x, or None.
        """
        if magnetization is None:
            return self.magnetization
        sector(magnetization, self.sites)
        if self.magnetization not in (None, magnetization):
            raise ValueError(
                f"The state has magnetization={self.magnetization}, so it is zero at "
                f"{magnetization}. To use its parameters there, take in_sector({magnetization})."
            )
        return magnetization

    def require_suited(self, hamiltonian: PauliSum) -> None:  # noqa: B027
        """Refuse a Hamiltonian that this state cannot be trained on.

        Args:
            hamiltonian: The Hamiltonian of the training.
        """

    # What samplers ask.

    @property
    def can_vanish(self) -> bool:
        """Whether ψ may have zeros."""
        return True

    def vanishes(self, spins: np.ndarray) -> np.ndarray:
        """For each row of `spins`, whether ψ is zero up to rounding.

        Args:
            spins: An int8 array of ±1, one configuration a row.
        """
        return np.isneginf(self.log_psi(np.ascontiguousarray(spins)).real)

    def amplitudes(self, spins: np.ndarray) -> np.ndarray:
        """ψ on the rows of an int8 array, scaled so that the largest has modulus 1.

        Args:
            spins: An int8 array of ±1, one configuration a row.
        """
        logs = self.log_psi(spins)
        self._require_norm(spins[[logs.real.argmax()]])
        return np.exp(logs - logs.real.max())

    def _require_norm(self, largest: np.ndarray) -> None:
        if self.vanishes(largest).all():
            raise ValueError("ψ is zero on every configuration of this sum, so it has no norm.")

    def sweep(
        self,
        walkers: np.ndarray,
        powers: np.ndarray,
        moves: Moves,
        record: tuple[int, int],
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Advance Markov chains by some sweeps. Neighbouring replicas may swap after each.

        Args:
            walkers: Spins in shape (chains, replicas, N), which are changed in place.
            powers: The exponent of |ψ| that each replica follows, one row a sweep.
            moves: What one sweep proposes.
            record: (length, kept): the first `kept` replicas are noted at `length` even times.
            rng: The source of all random numbers.

        Returns:
            The noted spins, in shape (chains, length, kept, N).
        """
        return sweep_walkers(self._log_moduli, walkers, powers, moves, record, rng)

    def _log_moduli(self, spins: np.ndarray) -> np.ndarray:
        """Numbers whose real part is log |ψ|, which is all that a sweep needs."""
        return self.log_psi(spins)

    @property
    def guide(self) -> State:
        """The state that Markov chains run on. If it is another, `from_guide` makes up for it."""
        return self

    def from_guide(
        self, spins: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Turn rows drawn from |guide|² into rows, and weights, that stand for |ψ|².

        Args:
            spins: An int8 array of ±1, one configuration a row.
            rng: The source of any random numbers.
        """
        return spins, np.ones(len(spins))

    def favoured_directions(self) -> np.ndarray:
        """Rows of fields on the sites, along which a search for the peaks of |ψ| should start."""
        uniform, staggered = np.ones(self.sites), (-1.0) ** np.arange(self.sites)
        return np.array([uniform, -uniform, staggered, -staggered])

    def softened(self) -> State:
        """A state close to this one that has no zeros, so that chains can visit them."""
        return self

    # What estimators and solvers ask.

    def ratios(self, spins: np.ndarray, flips: Sequence[np.ndarray]) -> np.ndarray:
        """ψ(x′)/ψ(x) in shape (flips, rows), where x′ is a row with those sites flipped.

        Args:
            spins: An int8 array of ±1, one configuration a row.
            flips: Arrays of sites, none of them empty.
        """
        logs = self.log_psi(spins)
        found = [ratio(self.log_psi, spins, sites, logs) for sites in flips]
        return np.array(found, complex).reshape(len(flips), len(spins))

    def local_values(
        self, spins: np.ndarray, terms: Connections, vector: np.ndarray = NO_VECTOR
    ) -> np.ndarray:
        """⟨x|H|ψ⟩ / ⟨x|ψ⟩ for each row.

        Args:
            spins: An int8 array of ±1, one configuration a row.
            terms: The operator's `connections`.
            vector: All of ψ, where that is known.
        """
        if len(vector):
            return look_up(spins, terms, vector)
        return local_sum(self.log_psi, spins, terms)

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, Jacobian]:
        """`local_values`, and the log-derivatives on the same weighted rows.

        Args:
            spins: An int8 array of ±1, one configuration a row.
            weights: One a row, with a sum of 1.
            terms: The operator's `connections`.
            vector: All of ψ, where that is known.
        """
        real = np.isrealobj(self.parameters)
        jacobian = DenseJacobian(
            lambda rows: self.derivatives(spins[rows]), weights, self.size, real
        )
        return self.local_values(spins, terms, vector), jacobian

    def _described(self) -> str:
        """What `repr` says of the shape, besides the sites and parameters."""
        return ""

    def __repr__(self) -> str:
        where = "" if self.magnetization is None else f"at magnetization {self.magnetization}"
        parts = f"{self.sites} sites", self._described(), f"{self.size} parameters", where
        return f"{type(self).__name__}({', '.join(filter(None, parts))})"


def as_state(psi: object) -> State:
    """Return `psi`, or say why it is not a state that can be used."""
    if not isinstance(psi, State):
        raise TypeError(f"Expected a state, such as an RBM or run.state, not {psi!r}.")
    kinds = type(psi).__mro__

    def owner(method: str) -> int:
        return next(k for k, kind in enumerate(kinds) if method in vars(kind))

    # Compiled sweeps read the parameters directly, so they would not see such an override.
    ignored = "log_amplitude" if kinds[owner("log_amplitude")] is not State else ""
    if owner("log_psi") < owner("sweep") < kinds.index(State):
        ignored = "log_psi"
    if ignored:
        raise TypeError(
            f"{kinds[0].__name__} overrides {ignored}, which samplers would ignore. Define your "
            "own wave function with nqsbook.CustomState, or as a subclass of nqsbook.State."
        )
    return psi


def _sublattice_mask(sublattice: Lattice | Mapping[int, int] | ArrayLike, sites: int) -> np.ndarray:
    if isinstance(sublattice, Lattice):
        sublattice = sublattice.sublattice()
    if isinstance(sublattice, Mapping):
        if set(sublattice) != set(range(sites)) or not set(sublattice.values()) <= {0, 1}:
            raise ValueError(f"A colouring must give each of the sites 0 to {sites - 1} a 0 or 1.")
        sublattice = [bool(sublattice[site]) for site in range(sites)]
    chosen = np.array(list(sublattice))  # type: ignore[arg-type]
    if chosen.dtype != bool:
        listed = [site_index(site, sites, "the sublattice") for site in chosen.tolist()]
        if len(set(listed)) < len(listed):
            raise ValueError("The sublattice lists a site twice. A mask must be boolean.")
        chosen = np.isin(np.arange(sites), listed)
    if chosen.shape != (sites,):
        raise ValueError(f"The lattice has {chosen.size} sites but the state has {sites}.")
    return chosen

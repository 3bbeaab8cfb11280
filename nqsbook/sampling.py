"""Samplers. Each returns distinct configurations with weights, so estimators are written once."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

import numpy as np

from .kernels.local import NO_VECTOR
from .kernels.metropolis import run_chains
from .limits import positive, require_memory, sector, whole
from .rbm import RBM
from .spins import all_spins, pack_bits

NEGLIGIBLE = 1e-26
"""The exact sum leaves out relative weights below this: they are zeros of ψ, up to rounding."""


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Distinct configurations `spins` (n, N) and their `weights`, which sum to 1.

    From Markov chains, `spins[chains]` is the record (chains, length, N). From an exact sum,
    `chains` is None and `vector` holds every amplitude.
    """

    spins: np.ndarray
    weights: np.ndarray
    chains: np.ndarray | None = None
    vector: np.ndarray = field(default_factory=lambda: NO_VECTOR)

    @classmethod
    def from_chains(cls, visited: np.ndarray) -> "Samples":
        """Merge the repeats in an int8 record of shape (chains, length, N)."""
        spins = visited.reshape(-1, visited.shape[-1])
        words = pack_bits(spins)
        # Sorted neighbours differ in few spins, which the kernels use.
        order = np.argsort(words[:, 0]) if words.shape[1] == 1 else np.lexsort(words.T[::-1])
        words = words[order]
        is_new = np.concatenate([[True], (words[1:] != words[:-1]).any(axis=1)])
        index = np.empty(len(spins), np.int64)
        index[order] = np.cumsum(is_new) - 1
        weights = np.bincount(index) / len(spins)
        return cls(spins.take(order[is_new], axis=0), weights, index.reshape(visited.shape[:2]))

    def __repr__(self) -> str:
        source = "an exact sum" if self.chains is None else f"{self.chains.size} draws"
        return f"Samples({len(self.spins)} distinct configurations from {source})"


class Sampler(Protocol):
    """What estimators and the training loop ask of a sampler."""

    @property
    def magnetization(self) -> int | None:
        """The value of Σ x that the sampler keeps to, if any."""

    def start(self, psi: RBM, rng: np.random.Generator) -> np.ndarray:
        """Return walkers in equilibrium."""

    def draw(
        self, psi: RBM, walkers: np.ndarray, rng: np.random.Generator
    ) -> tuple[Samples, np.ndarray]:
        """Return samples, and the walkers to continue from."""


@dataclass(frozen=True)
class _Distribution:
    _: KW_ONLY
    magnetization: int | None = None
    power: float = 2.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "power", positive(self.power, "power"))
        if self.magnetization is not None:
            self._check_whole("magnetization", least=None)

    def _check_whole(self, name: str, least: int | None) -> None:
        object.__setattr__(self, name, whole(getattr(self, name), name, least))


@dataclass(frozen=True)
class Metropolis(_Distribution):
    """`samples` draws from |ψ|^`power`, one sweep apart, shared among `chains` chains.

    A sweep proposes N single flips, N/4 exchanges of two spins and, half of the time, a flip
    of all spins, which joins the two halves of an ordered state. With `magnetization`, Σ x keeps
    that value and a sweep is 2N exchanges. `samples` is rounded up to a multiple of `chains`.
    """

    samples: int = 2048
    chains: int = 16

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_whole("samples", least=2)
        self._check_whole("chains", least=1)

    def _powers(self) -> np.ndarray:
        return np.array([self.power])

    def start(self, psi: RBM, rng: np.random.Generator) -> np.ndarray:
        """Cool random spins slowly, so that no domain wall is frozen in, then equilibrate."""
        shape = min(self.chains, self.samples), len(self._powers()), psi.sites
        _require_room(psi, self.samples + 4 * shape[0] * shape[1], "Use fewer samples.")
        if self.magnetization is None:
            down = rng.random(shape) < 0.5
        else:
            down = rng.random(shape).argsort() < sector(self.magnetization, psi.sites)
        walkers = 1 - 2 * down.astype(np.int8)
        cooling = np.minimum(1, np.linspace(0.02, 2, 200 + 4 * psi.sites))
        self._advance(psi, walkers, np.outer(cooling, self._powers()), rng)
        return walkers

    def draw(
        self, psi: RBM, walkers: np.ndarray, rng: np.random.Generator
    ) -> tuple[Samples, np.ndarray]:
        walkers = walkers.copy()
        powers = np.tile(self._powers(), (math.ceil(self.samples / len(walkers)), 1))
        return Samples.from_chains(self._advance(psi, walkers, powers, rng)), walkers

    def _advance(
        self, psi: RBM, walkers: np.ndarray, powers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        seeds = rng.integers(2**64, size=len(walkers), dtype=np.uint64)
        n = psi.sites
        flips, exchanges = (n, n // 4) if self.magnetization is None else (0, 2 * n)
        mirror = not self.magnetization
        return run_chains(psi.tables, walkers, powers, seeds, flips, exchanges, mirror)


@dataclass(frozen=True)
class Tempering(Metropolis):
    """Parallel tempering: each chain has `replicas` walkers at exponents 1, …, 2/R, 1/R of the
    distribution, and neighbours may swap after each sweep. Only the first is recorded."""

    chains: int = 8
    _: KW_ONLY
    replicas: int = 16

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_whole("replicas", least=1)

    def _powers(self) -> np.ndarray:
        return self.power * np.arange(self.replicas, 0, -1) / self.replicas


@dataclass(frozen=True)
class FullSum(_Distribution):
    """Every configuration, or all with Σ x = `magnetization`, weighted by |ψ|^`power`."""

    def _down(self, psi: RBM) -> int | None:
        return None if self.magnetization is None else sector(self.magnetization, psi.sites)

    def start(self, psi: RBM, rng: np.random.Generator) -> np.ndarray:
        down = self._down(psi)
        count = 2**psi.sites if down is None else math.comb(psi.sites, down)
        _require_room(psi, count, "Sample with Metropolis instead.", extra=32 * 2**psi.sites)
        return np.empty(0, np.int8)

    def draw(
        self, psi: RBM, walkers: np.ndarray, rng: np.random.Generator
    ) -> tuple[Samples, np.ndarray]:
        index, spins = all_spins(psi.sites, self._down(psi))
        amplitudes = psi.amplitudes(spins)
        vector = np.zeros(2**psi.sites, complex)
        vector[index] = amplitudes
        weights = (amplitudes.real**2 + amplitudes.imag**2) ** (self.power / 2)
        kept = weights > NEGLIGIBLE
        if not kept.all():
            spins, weights = spins.compress(kept, axis=0), weights[kept]
        return Samples(spins, weights / weights.sum(), None, vector), walkers


def _require_room(psi: RBM, count: int, instead: str, extra: int = 0) -> None:
    each = 24 * (psi.hidden + 8) + 4 * psi.sites + 128
    require_memory(count * each + extra, f"A sum over so many states of {psi.sites} spins", instead)


def sample(psi: RBM, sampler: Sampler | Samples | None = None, seed: int = 0) -> Samples:
    """Draw once from freshly equilibrated walkers. The default sampler is `Metropolis()`.

    Samples are passed through, so one draw can serve several estimates.
    """
    if isinstance(sampler, Samples):
        if sampler.spins.shape[1] != psi.sites:
            raise ValueError(f"The samples have {sampler.spins.shape[1]} sites, not {psi.sites}.")
        return sampler
    sampler, rng = sampler or Metropolis(), np.random.default_rng(seed)
    return sampler.draw(psi, sampler.start(psi, rng), rng)[0]

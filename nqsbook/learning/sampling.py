"""Samples for a symmetric Hamiltonian, in which one configuration stands for its whole orbit."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from ..montecarlo.samplers import Metropolis
from ..montecarlo.samples import Samples
from ..spins import all_spins
from ..states.packing import probe_spins
from ..states.state import State
from ..states.walking import Moves
from ..symmetry.group import Group
from ..symmetry.orbits import orbits
from ..symmetry.projected import Projected, untied

CHAINS = 16
SWEEPS = 4  # Between draws, as a sweep costs little beside a draw's local energy.
SUMMED = 4  # An exact sum has no noise, so it may cost this many times as much.
MOST_LISTED = 2**20
PEAK_WEIGHT = 1e-3  # Beside a draw's. It is enough to move a step, and too little to move a mean.


@dataclass(frozen=True)
class OrbitSampler:
    """That many `samples` from Markov chains, or an exact sum if that has few more orbits.

    Only what has the state's symmetry can be measured on them. With `scouts`, each chain ends with
    one of `peaks`, so that training lowers those that do not belong to the ground state.
    """

    magnetization: int | None
    samples: int = 256
    scouts: bool = False

    def count(self, psi: State) -> int:
        """The number of orbits in an exact sum, roughly, or 0 if the sampler draws."""
        total = configurations(psi.sites, self.magnetization)
        fits = total <= min(MOST_LISTED, SUMMED * self.samples * len(group_of(psi)))
        return math.ceil(total / len(group_of(psi))) if fits else 0

    def probes(self, psi: State, rng: np.random.Generator) -> np.ndarray:
        """Configurations in random order: every orbit if they are few, or else random ones."""
        if self.count(psi):
            return rng.permutation(listed(group_of(psi), self.magnetization)[0])
        return probe_spins(psi, np.random.RandomState(rng.integers(2**32)), 64)

    def start(self, psi: State, rng: np.random.Generator) -> np.ndarray:
        if self.count(psi):
            return np.empty(0, np.int8)
        return Metropolis(chains=CHAINS, magnetization=self.magnetization).start(psi, rng)

    def draw(
        self, psi: State, walkers: np.ndarray, rng: np.random.Generator
    ) -> tuple[Samples, np.ndarray]:
        if self.count(psi):
            heads, sizes = listed(group_of(psi), self.magnetization)
            logs = psi.log_psi(heads).real
            weights = sizes * np.exp(2 * (logs - logs.max()))
            return Samples(heads, weights / weights.sum()), walkers
        walkers, length = walkers.copy(), math.ceil(self.samples / CHAINS)
        powers, moves = (
            np.full((SWEEPS * length, 1), 2.0),
            Moves.within(psi.sites, self.magnetization),
        )
        visited = psi.guide.sweep(walkers, powers, moves, (length, 1), rng)[:, :, 0]
        weights = np.ones(visited.shape[:2])
        if self.scouts:
            visited = np.hstack([visited, peaks(psi, len(visited), rng)[:, None]])
            weights = np.c_[weights, np.full(len(visited), PEAK_WEIGHT)]
        if not isinstance(psi, Projected):
            return Samples.from_chains(visited, weights.ravel() if self.scouts else None), walkers
        heads, index, _ = orbits(psi.group, visited.reshape(-1, psi.sites))
        record = heads[index].reshape(visited.shape)
        return Samples.from_chains(record, weights.ravel() * psi.shares(heads)[index]), walkers


def peaks(psi: State, count: int, rng: np.random.Generator) -> np.ndarray:
    """Local maxima of the RBM's |ψ|, climbed from the spins that suit two of its hidden units.

    Far from all samples nothing holds ψ down. A peak can grow there until it has most of the
    weight, behind a barrier that no chain crosses.
    """
    rbm, n, sector = untied(psi.guide), psi.sites, psi.magnetization
    weights = rbm.weights.real
    units = rng.integers(weights.shape[1], size=(count, 2))
    pull = (weights.T[units] * rng.standard_normal((count, 2, 1))).sum(axis=1)
    if psi.copies > 1:  # Tied units act together, on the plane waves that diagonalise W W†.
        waves = np.linalg.eigh(rbm.weights @ rbm.weights.conj().T)[1].T
        turns = np.exp(2j * np.pi * rng.random((count, 1)))
        pull[::2] = (turns * waves[rng.integers(n, size=count)]).real[::2]
    down = pull < 0 if sector is None else pull.argsort().argsort() < (n - sector) // 2
    walkers = np.where(down, -1, 1).astype(np.int8)[:, None]
    rbm.sweep(walkers, np.full((SWEEPS, 1), 16.0), Moves.within(n, sector), (1, 1), rng)
    return walkers[:, 0]


def configurations(sites: int, magnetization: int | None) -> int:
    """The number of configurations in a sector."""
    return 2**sites if magnetization is None else math.comb(sites, (sites - magnetization) // 2)


def group_of(psi: State) -> Group:
    """The group onto which `psi` is projected."""
    return psi.group if isinstance(psi, Projected) else _trivial(psi.sites)


_trivial = lru_cache(1)(Group.trivial)


@lru_cache(64)
def listed(group: Group, magnetization: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The heads of all orbits in a sector, and the size of each."""
    heads, index, _ = orbits(group, _sector(group.sites, magnetization))
    return heads, np.bincount(index)


@lru_cache(4)
def _sector(sites: int, magnetization: int | None) -> np.ndarray:
    """All configurations of a sector, which may be few however many the sites are."""
    if magnetization is None:
        return all_spins(sites)[1]
    rare = np.array(list(combinations(range(sites), (sites - abs(magnetization)) // 2)), np.int32)
    spins = np.ones((len(rare), sites), np.int8)
    np.put_along_axis(spins, rare, -1, axis=1)
    return spins if magnetization >= 0 else -spins

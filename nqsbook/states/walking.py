"""Metropolis sweeps and local values for any state that gives log ψ on a batch."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.moves import FLIP, MIRROR, settle_and_propose
from ..kernels.rbm.ratios import LARGEST_LOG
from ..operators.pauli import Connections
from ..spins import all_spins

LogPsi = Callable[[np.ndarray], np.ndarray]

BATCH = 2**18  # Numbers in a temporary array that still fits the processor's cache.


class Moves(NamedTuple):
    """A sweep: single `flips`, `exchanges` of two spins, and now and then a `mirror` of all."""

    flips: int
    exchanges: int
    mirror: int

    @classmethod
    def within(cls, sites: int, magnetization: int | None) -> Moves:
        """The moves that keep to a sector, or that reach every configuration if it is None."""
        if magnetization is None:
            return cls(sites, sites // 4, 1)
        return cls(0, 2 * sites, int(magnetization == 0))


@np.errstate(invalid="ignore")  # Between two zeros of ψ the gain of a swap is NaN.
def sweep_walkers(
    log_psi: LogPsi,
    walkers: np.ndarray,
    powers: np.ndarray,
    moves: Moves,
    record: tuple[int, int],
    rng: np.random.Generator,
) -> np.ndarray:
    """`State.sweep`, with one call of `log_psi` for a move of all walkers."""
    (chains, replicas, sites), (length, kept) = walkers.shape, record
    visited = np.empty((chains, length, kept, sites), np.int8)
    x = walkers.reshape(-1, sites).copy()
    if 2**sites <= len(x) * len(powers) * sites:
        log_psi = _tabulated(log_psi, x, keeps_sector=not moves.flips)
    logs, place = log_psi(x).real.copy(), np.arange(len(x)).reshape(chains, replicas)
    proposed = np.empty_like(x)
    for sweep, row in enumerate(powers):
        power, chosen = np.tile(row.astype(float), chains), _choose(moves, x.shape, rng)
        slack, made = rng.standard_exponential(chosen.shape[:2]), np.zeros(len(x), np.int64)
        new = np.empty(0)
        while count := settle_and_propose(x, logs, power, chosen, slack, made, proposed, new):
            new = log_psi(proposed[:count]).real.copy()
        if replicas > 1:
            cold, hot = place[:, sweep % 2 : -1 : 2].ravel(), place[:, sweep % 2 + 1 :: 2].ravel()
            gain = (power[cold] - power[hot]) * (logs[hot] - logs[cold])
            pairs = np.array([cold, hot])[:, gain > -rng.standard_exponential(len(gain))]
            x[pairs], logs[pairs] = x[pairs[::-1]], logs[pairs[::-1]]
        visited[:, sweep * length // len(powers)] = x.reshape(walkers.shape)[:, :kept]
    walkers[:] = x.reshape(walkers.shape)
    return visited


def _choose(moves: Moves, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """One sweep's moves for each walker, as `settle_and_propose` reads them."""
    (count, sites), flips = shape, moves.flips + bool(moves.flips)
    first, step = rng.integers(2 * sites, size=(2, count, flips + moves.exchanges + moves.mirror))
    first, idle = first % sites, step < sites
    # Half of the exchanges go to the next site, which is accepted most often; half go anywhere.
    second = (first + np.maximum(1, step - sites)) % sites
    second[:, :flips] = FLIP
    # Where every move is accepted, a fixed number of flips would conserve the parity of x.
    for column, kind, wanted in (0, FLIP, flips), (-1, MIRROR, moves.mirror):
        if wanted:
            second[:, column] = np.where(idle[:, column], first[:, column], kind)
    return np.stack([first, second], axis=-1)


def _tabulated(log_psi: LogPsi, x: np.ndarray, keeps_sector: bool) -> LogPsi:
    """log |ψ| from a table, for when the walkers `x` make more moves than there are states."""
    sites, downs = x.shape[1], np.unique((x < 0).sum(axis=1))
    index, spins = all_spins(sites, int(downs[0]) if keeps_sector and len(downs) == 1 else None)
    table, bits = np.empty(2**sites), 2 ** np.arange(sites)[::-1]
    table[index] = log_psi(spins).real
    return lambda rows: table[(rows < 0) @ bits]


def in_batches(function: LogPsi, spins: np.ndarray, width: int) -> np.ndarray:
    """`function(spins)`, a few rows at a time. It may hold `width` numbers for each row."""
    step = max(256, BATCH // width)
    if len(spins) <= step:
        return function(spins)
    return np.concatenate([function(spins[k : k + step]) for k in range(0, len(spins), step)])


def ratio(log_psi: LogPsi, spins: np.ndarray, sites: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """ψ with `sites` flipped, over ψ, for rows whose log ψ is `logs`."""
    flipped = spins.copy()
    flipped[:, sites] *= -1
    change = log_psi(flipped) - logs
    return np.exp(np.minimum(change.real, LARGEST_LOG) + 1j * change.imag)


def matrix_elements(
    terms: Connections, spins: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each group of terms, the sites that it flips and ⟨x|H|x′⟩ on each row x."""
    columns = np.ascontiguousarray(spins.T)
    for group in range(len(terms.flip_start) - 1):
        elements = np.zeros(len(spins), complex)
        for t in range(*terms.term_start[group : group + 2]):
            signs = columns[terms.signs[slice(*terms.sign_start[t : t + 2])]]
            elements += terms.coefficients[t] * signs.prod(axis=0, dtype=np.int8)
        yield terms.flips[slice(*terms.flip_start[group : group + 2])], elements


def local_sum(log_psi: LogPsi, spins: np.ndarray, terms: Connections) -> np.ndarray:
    """Σ_x′ ⟨x|H|x′⟩ ψ(x′)/ψ(x), which asks for ψ only where the matrix element is not zero."""
    values = np.zeros(len(spins), complex)
    logs = log_psi(spins) if len(terms.flips) else values
    for sites, elements in matrix_elements(terms, spins):
        if not len(sites):
            values += elements
        elif len(rows := np.flatnonzero(elements)):
            values[rows] += elements[rows] * ratio(log_psi, spins[rows], sites, logs[rows])
    return values

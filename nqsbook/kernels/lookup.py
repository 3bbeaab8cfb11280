"""Local values where the whole state is known, so that each ψ(x′) is looked up.

A configuration is then its position k in the vector: site i is bit N − 1 − i, set for −1. A
group of terms flips the bits f, and each of its terms t reads the signs of the bits z_t:

    local value = Σ_groups ψ[k ^ f] / ψ[k] × Σ_t c_t (−1)^popcount(k & z_t).

The innermost loops run over configurations, so they vectorise whatever the operator is.
"""

from typing import Any

import numpy as np

from .compiler.jit import inline, lean_kernel, routine
from .compiler.simd import popcount
from .compiler.threads import THREADS, parallel
from .rbm.amplitudes import norm

BATCH = 512  # Configurations that go through all terms together, in the processor's first cache.
MAX_TASKS = 64
NO_VECTOR = np.empty(0, complex)


def look_up(spins: np.ndarray, connections: Any, vector: np.ndarray) -> np.ndarray:
    """⟨x|H|ψ⟩ / ⟨x|ψ⟩ for each row x of `spins`, where `vector` is ψ."""
    tasks = min(MAX_TASKS, 1 + len(spins) // (4 * BATCH))
    work = np.empty((tasks, BATCH), np.uint64), np.empty((tasks, 2, BATCH))
    values = np.zeros(len(spins), complex)
    with THREADS:
        _look_up(tasks, spins, connections, vector, work, values)
    return values


@inline
def _mask(sites: np.ndarray, start: np.ndarray, row: int, count: int) -> np.uint64:
    """The bits of one row of a ragged list of sites, out of `count` sites."""
    mask = 0
    for k in range(start[row], start[row + 1]):
        mask |= 1 << (count - 1 - sites[k])
    return np.uint64(mask)


@inline
def _add_term(positions: np.ndarray, signs: np.uint64, part: float, out: np.ndarray) -> None:
    for s in range(len(positions) if part else 0):
        out[s] += -part if popcount(positions[s] & signs) & np.uint64(1) else part


@inline
def _add_moves(
    positions: np.ndarray,
    flips: np.uint64,
    elements: np.ndarray,
    vector: np.ndarray,
    values: np.ndarray,
    imaginary: bool,
) -> None:
    for s in range(len(positions)):
        # Where the element is zero, as outside a sector, read a place that is in cache.
        there = vector[positions[s] ^ (flips * np.uint64(elements[s] != 0))]
        there = complex(-there.imag, there.real) if imaginary else there
        values[s] += complex(elements[s] * there.real, elements[s] * there.imag)


@routine
def _fill_batch(
    spins: np.ndarray,
    terms: Any,
    vector: np.ndarray,
    positions: np.ndarray,
    elements: np.ndarray,
    values: np.ndarray,
) -> None:
    (count, sites), diagonal = spins.shape, elements[0]
    for s in range(count):
        position = 0
        for i in range(sites):
            position += position + (spins[s, i] < 0)
        positions[s], diagonal[s] = position, 0.0
    positions = positions[:count]
    for group in range(len(terms.flip_start) - 1):
        flips = _mask(terms.flips, terms.flip_start, group, sites)
        out = elements[1] if flips else diagonal  # Kept apart, so that dividing cannot round it.
        for imaginary in range(2 if flips else 1):
            used = False
            for t in range(terms.term_start[group], terms.term_start[group + 1]):
                part = terms.coefficients[t].imag if imaginary else terms.coefficients[t].real
                for s in range(count if part and not used else 0):
                    out[s] = 0.0
                used |= part != 0
                _add_term(positions, _mask(terms.signs, terms.sign_start, t, sites), part, out)
            if used and flips:
                _add_moves(positions, flips, out, vector, values, imaginary == 1)
    for s in range(count):
        here = vector[positions[s]]
        values[s] = diagonal[s] + values[s] * here.conjugate() * (1 / norm(here))  # `/` may raise.


@parallel
@routine
def _task(
    task: int, spins: np.ndarray, terms: Any, vector: np.ndarray, work: Any, values: np.ndarray
) -> None:
    positions, elements = work
    end = (task + 1) * len(spins) // len(positions)
    for start in range(task * len(spins) // len(positions), end, BATCH):
        batch = slice(start, min(end, start + BATCH))
        _fill_batch(spins[batch], terms, vector, positions[task], elements[task], values[batch])


@lean_kernel
def _look_up(tasks: int, *arguments: Any) -> None:
    _task(tasks, arguments)

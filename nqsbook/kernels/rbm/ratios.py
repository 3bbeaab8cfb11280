"""Ratios ψ(x′)/ψ(x), where x′ is x with some of its spins flipped."""

import cmath
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiler.jit import lean_kernel, routine
from ..compiler.threads import THREADS, parallel
from .amplitudes import Stretches, Tables, flipped, norm, place_flipped, reliable, stretches, visit

LARGEST_LOG = 300.0
"""Ratios are cut off at e to this power, so that their squares are finite."""


def ratios(tables: Tables, spins: np.ndarray, flips: Sequence[np.ndarray]) -> np.ndarray:
    """One row for each list of sites in `flips`, none of them empty."""
    starts = np.cumsum([0, *map(len, flips)], dtype=np.int64)
    sites = np.concatenate([np.empty(0, np.int64), *flips])
    found = np.empty((len(spins), len(flips)), complex)
    with THREADS:
        _ratios(tables, stretches(tables, spins), (starts, sites), found)
    return found.T


@parallel
@routine
def _walk(w: int, tables: Tables, way: Stretches, lists: Any, found: np.ndarray) -> None:
    starts, sites = lists
    first, scale, product = way.bounds[w], 0.0, 0.0j
    mine, walker = way.spins[first : way.bounds[w + 1]], way.walkers[w]
    for s in range(len(mine)):
        scale, product = visit(tables, mine, s, walker, way.flips[w], scale, product)
        inverse = product.conjugate() * (1 / norm(product))
        for k in range(len(starts) - 1):
            chosen = sites[starts[k] : starts[k + 1]]
            there = flipped(tables.factors, walker, mine[s], chosen)
            if reliable(there) and norm(there) < 1e100 * norm(product):
                found[first + s, k] = there * inverse
            else:
                new_scale, there = place_flipped(tables.angles, mine[s], chosen, walker[1])
                change = cmath.log(there) - cmath.log(product) + new_scale - scale
                found[first + s, k] = cmath.exp(complex(min(change.real, LARGEST_LOG), change.imag))


@lean_kernel
def _ratios(tables: Tables, way: Stretches, lists: Any, found: np.ndarray) -> None:
    _walk(len(way.flips), (tables, way, lists, found))

"""What an estimate needs from each sample x: tanh χ, and Σ_x′ ⟨x|H|x′⟩ ψ(x′)/ψ(x)."""

import math
from typing import Any

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import LANES, empty, fill, load, store
from ..compiler.threads import THREADS, parallel
from ..lookup import NO_VECTOR, look_up
from .amplitudes import Stretches, Tables, flipped, norm, place_flipped, reliable, stretches, visit


def evaluate(
    tables: Tables,
    spins: np.ndarray,
    connections: Any,
    vector: np.ndarray = NO_VECTOR,
    with_tanh: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Local values of an operator and, if asked for, tanh χ as packs in both precisions.

    The visible biases' unit has tanh = 1, and the padding after it 0. Where the whole state
    `vector` is known, amplitude ratios are read from it.
    """
    shape = len(spins) * with_tanh, tables.blocks
    values, double, single = np.empty(len(spins), complex), empty(shape), empty(shape, np.float32)
    # With a vector the walkers are needed only for tanh, so they are given no terms.
    terms = connections._replace(flip_start=np.zeros(1, np.int64)) if len(vector) else connections
    if with_tanh or not len(vector):
        with THREADS:
            _evaluate(tables, stretches(tables, spins), terms, (values, double, single))
    return look_up(spins, connections, vector) if len(vector) else values, double, single


@inline
def _element(terms: Any, group: int, x: np.ndarray) -> complex:
    """⟨x|H|x′⟩, where x′ is x with the group's spins flipped."""
    element = 0.0j
    for t in range(terms.term_start[group], terms.term_start[group + 1]):
        sign = 1
        for k in range(np.uint64(terms.sign_start[t]), np.uint64(terms.sign_start[t + 1])):
            sign *= x[np.uint64(terms.signs[k])]
        element += complex(sign * terms.coefficients[t].real, sign * terms.coefficients[t].imag)
    return element


@routine
def _local_value(
    tables: Tables,
    x: np.ndarray,
    terms: Any,
    walker: np.ndarray,
    scale: float,
    product: complex,
) -> complex:
    diagonal, moved = 0.0j, 0.0j
    for group in range(len(terms.flip_start) - 1):
        element = _element(terms, group, x)
        flips = terms.flips[terms.flip_start[group] : terms.flip_start[group + 1]]
        if len(flips) == 0:
            diagonal = element
        elif element != 0:
            there = flipped(tables.factors, walker, x, flips)
            if not reliable(there):
                new_scale, there = place_flipped(tables.angles, x, flips, walker[1])
                moved += element * there * math.exp(new_scale - scale)
            else:
                moved += element * there
    return diagonal + moved * product.conjugate() * (1 / norm(product))  # `/` could raise.


@routine
def _store_tanh(z: np.ndarray, hidden: int, double: np.ndarray, single: np.ndarray) -> None:
    """tanh χ = (z − 1)/(z + 1)."""
    one, last = fill(z, 1.0), len(double) - 1
    for block in range(len(double)):
        tanh = (load(z, (block,)) - one) / (load(z, (block,)) + one)
        store(double, (block,), tanh)
        store(single, (block,), tanh)
    for lane in range(hidden % LANES, LANES):
        double[last, lane] = single[last, lane] = lane == hidden % LANES


@parallel
@routine
def _walk(w: int, tables: Tables, way: Stretches, terms: Any, results: Any) -> None:
    values, double, single = results
    first, scale, product = way.bounds[w], 0.0, 0.0j
    mine, walker, flips = way.spins[first : way.bounds[w + 1]], way.walkers[w], way.flips[w]
    for s in range(len(mine)):
        scale, product = visit(tables, mine, s, walker, flips, scale, product)
        values[first + s] = _local_value(tables, mine[s], terms, walker, scale, product)
        if len(double):
            _store_tanh(walker[0], tables.angles.shape[1] - 1, double[first + s], single[first + s])


@lean_kernel
def _evaluate(tables: Tables, way: Stretches, terms: Any, results: Any) -> None:
    _walk(len(way.flips), (tables, way, terms, results))

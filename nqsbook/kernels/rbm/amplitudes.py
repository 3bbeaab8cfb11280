"""Amplitudes of an RBM, updated spin by spin without a transcendental function.

Write each factor as 2 cosh χ_j = u_j + v_j, with u = e^χ and v = e^−χ. Flipping spin i from x
multiplies u_j by exp(−2 x W_ij) and v_j by its inverse. Both come from a table, nothing is
divided, and nothing is lost where tanh χ saturates. The factor exp(a·x) is one more unit, with
no v. A walker's `halves` hold u and v, rescaled to stay in range, so that

    ψ(x) = exp(scale) × product,    product = ∏_j (u_j + v_j).

When a product leaves the range that `reliable` allows, `place` starts again from χ.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import LANES, empty, fill, lane_product, load, store, to_packs
from ..compiler.threads import THREADS, parallel


class Tables(NamedTuple):
    """`angles` (N+1, M+1) holds W, then b as a last row and a as a last column.

    `factors[i, 0]` is exp(−2 W_i) and `factors[i, 1]` is exp(2 W_i), as packs.
    """

    angles: np.ndarray
    factors: np.ndarray


def make_tables(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> Tables:
    n, m = weights.shape
    angles = np.zeros((n + 1, m + 1), complex)
    angles[:n, :m], angles[n, :m], angles[:n, m] = weights, b, a
    factors = np.ones((n, 2, (m // LANES + 1) * LANES), complex)
    if max(abs(weights.real).sum(axis=0).max(initial=0), abs(a.real).max()) < 100:
        factors[:, 1, : m + 1] = np.exp(2 * angles[:n])
        factors[:, 0] = 1 / factors[:, 1]
    else:
        factors[:] = np.nan  # Halves could underflow unseen, so make every update unreliable.
    return Tables(angles, to_packs(factors))


def new_walkers(tables: Tables, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for the halves of `shape` walkers and a spare each, and for their lists of flips."""
    sites, _, blocks, _ = tables.factors.shape
    # The padding keeps the lists of two threads off one cache line.
    return empty((*shape, 2, 2, blocks)), np.empty((*shape, sites + 16), np.int64)


class Stretches(NamedTuple):
    """Walker w visits the rows of `spins` from `bounds[w]` up to `bounds[w + 1]`."""

    spins: np.ndarray
    bounds: np.ndarray
    halves: np.ndarray
    flips: np.ndarray


def stretches(tables: Tables, spins: np.ndarray) -> Stretches:
    """Share configurations among walkers, in the same way on every machine."""
    count = len(spins)
    walkers = max(2 if count < 256 else 8 if count < 2048 else 16, count // 1024)
    bounds = np.arange(walkers + 1) * count // walkers
    return Stretches(spins, bounds, *new_walkers(tables, walkers))


@inline
def norm(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@inline
def reliable(product: complex) -> bool:
    return 1e-200 < norm(product) < 1e200


@routine
def place(angles: np.ndarray, x: np.ndarray, halves: np.ndarray) -> tuple[float, complex]:
    """Set `halves` for the spins `x` from nothing, and return (scale, product)."""
    sites, hidden = angles.shape[0] - 1, angles.shape[1] - 1
    scale, product = 0.0, 1.0 + 0.0j
    for j in range(halves.shape[1] * LANES):
        u, v = 1.0 + 0.0j, 0.0j
        if j <= hidden:
            chi = angles[sites, j]
            for i in range(sites):
                chi += complex(x[i] * angles[i, j].real, x[i] * angles[i, j].imag)
            u = cmath.rect(1.0, chi.imag)
            if j == hidden:
                scale += chi.real
            else:
                small = math.exp(-2 * abs(chi.real))
                u, v = (u, small * u.conjugate()) if chi.real > 0 else (small * u, u.conjugate())
                # Never zero: cos χ is at least 1e-19 for any floating-point χ.
                size = math.sqrt(norm(u + v))
                scale += abs(chi.real) + math.log(size)
                u, v = u * (1 / size), v * (1 / size)
            product *= u + v
        block, lane = j // LANES, j % LANES
        halves[0, block, lane], halves[0, block, LANES + lane] = u.real, u.imag
        halves[1, block, lane], halves[1, block, LANES + lane] = v.real, v.imag
    return scale, product


@inline
def flipped(
    factors: np.ndarray, halves: np.ndarray, x: np.ndarray, flips: np.ndarray, out: Any
) -> complex:
    """The product once the spins `flips` of `x` are flipped. The new halves go to `out`, if any."""
    product = fill(halves, 1.0)
    first = flips[0]
    first_down = np.int64(x[first] < 0)
    for block in range(halves.shape[1]):
        u = load(halves, (0, block)) * load(factors, (first, first_down, block))
        v = load(halves, (1, block)) * load(factors, (first, 1 - first_down, block))
        for k in range(1, len(flips)):
            down = np.int64(x[flips[k]] < 0)
            u *= load(factors, (flips[k], down, block))
            v *= load(factors, (flips[k], 1 - down, block))
        if out is not None:
            store(out, (0, block), u)
            store(out, (1, block), v)
        product *= u + v
    return lane_product(product)


@inline
def flip(x: np.ndarray, flips: np.ndarray) -> None:
    for k in range(len(flips)):
        x[flips[k]] = -x[flips[k]]


@routine
def place_flipped(
    angles: np.ndarray, x: np.ndarray, flips: np.ndarray, halves: np.ndarray
) -> tuple[float, complex]:
    """`place` for the spins that `flips` would give."""
    flip(x, flips)
    placed = place(angles, x, halves)
    flip(x, flips)
    return placed


@routine
def visit(
    tables: Tables,
    spins: np.ndarray,
    s: int,
    halves: np.ndarray,
    flips: np.ndarray,
    scale: float,
    product: complex,
) -> tuple[float, complex]:
    """Take a walker from row s − 1 of `spins` to row s, and return (scale, product)."""
    if s > 0:
        count = 0
        for i in range(spins.shape[1]):
            flips[count] = i
            count += spins[s, i] != spins[s - 1, i]
        if count:
            product = flipped(tables.factors, halves, spins[s - 1], flips[:count], halves)
        if reliable(product):
            return scale, product
    return place(tables.angles, spins[s], halves)


def amplitudes(tables: Tables, spins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(scale, product) for each row of `spins`. Fastest when neighbouring rows are alike."""
    scales, products = np.empty(len(spins)), np.empty(len(spins), complex)
    with THREADS:
        _amplitudes(tables, stretches(tables, spins), scales, products)
    return scales, products


@parallel
@routine
def _walk(w: int, tables: Tables, way: Stretches, scales: np.ndarray, products: np.ndarray) -> None:
    first, scale, product = way.bounds[w], 0.0, 0.0j
    mine, halves, flips = way.spins[first : way.bounds[w + 1]], way.halves[w, 0], way.flips[w]
    for s in range(len(mine)):
        scale, product = visit(tables, mine, s, halves, flips, scale, product)
        scales[first + s], products[first + s] = scale, product


@lean_kernel
def _amplitudes(tables: Tables, way: Stretches, scales: np.ndarray, products: np.ndarray) -> None:
    _walk(len(way.flips), (tables, way, scales, products))

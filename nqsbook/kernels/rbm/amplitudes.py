"""Amplitudes of an RBM, updated spin by spin without a transcendental function.

With z = e^2χ, ψ(x) = e^(a·x − Σχ) ∏_j (1 + z_j). Flipping a spin multiplies z by a row f of a
table, and 1 + z f = f (z + 1/f). So a neighbour of x costs one sum and one product a hidden unit,
nothing is divided, and nothing is lost where tanh χ saturates. A walker holds z, and then a `root`:

    ψ(x) = exp(scale) × product,    product = root^16 ∏_j (1 + z_j).

The product is built in 16 parts, and the root keeps each of them in range. When it leaves the
range that `reliable` allows, `place` starts again from χ.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import LANES, empty, fill, lane_product, load, store, to_packs
from ..compiler.threads import THREADS, parallel

PARTS = 2 * LANES
LARGEST_ANGLE = 150.0  # Up to this |Re χ|, z and its square stay in range.
LEAST_ROOT = 1e-280  # A smaller one could lose digits to underflow.


class Tables(NamedTuple):
    """`angles` (N+1, M+1) holds W, then b as a last row and a as a last column.

    Row 2i of `factors` turns x_i from +1 to −1, and row 2i + 1 turns it back. Each holds f and the
    root's factor as packs, and then the root's factor where the row serves as 1/f. Row 2N is ones.
    """

    angles: np.ndarray
    factors: np.ndarray

    @property
    def blocks(self) -> int:
        """The packs that hold the hidden units, and at least one lane more."""
        return self.factors.shape[1] - 2


def make_tables(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> Tables:
    n, m = weights.shape
    angles = np.zeros((n + 1, m + 1), complex)
    angles[:n, :m], angles[n, :m], angles[:n, m] = weights, b, a
    factors = np.ones((2 * n + 1, (m // LANES + 3) * LANES), complex)
    slopes = 2 / PARTS * np.c_[a - weights.sum(axis=1), -a - weights.sum(axis=1)]
    reach = abs(angles[:, :m].real).sum(axis=0).max(initial=0)
    if reach < LARGEST_ANGLE and abs(slopes.real).max() < 20:
        factors[1::2, :m] = np.exp(4 * weights)
        factors[1::2, -2 * LANES :] = np.exp(slopes).repeat(LANES, axis=1)
        factors[:-1:2] = 1 / factors[1::2]
    else:
        factors[:] = np.nan  # z could leave its range unseen, so make every update unreliable.
    return Tables(angles, to_packs(factors))


def new_walkers(tables: Tables, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for `shape` walkers and a spare each, and for their lists of flips."""
    # The padding keeps the lists of two threads off one cache line.
    flips = np.empty((*shape, len(tables.angles) + 16), np.int64)
    return empty((*shape, 2, tables.blocks + 1)), flips


class Stretches(NamedTuple):
    """Walker w visits the rows of `spins` from `bounds[w]` up to `bounds[w + 1]`."""

    spins: np.ndarray
    bounds: np.ndarray
    walkers: np.ndarray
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
def place(angles: np.ndarray, x: np.ndarray, z: np.ndarray) -> tuple[float, complex]:
    """Set the walker `z` for the spins `x` from nothing, and return (scale, product)."""
    sites, hidden = angles.shape[0] - 1, angles.shape[1] - 1
    front, logs, product = 0.0j, 0.0, 1.0 + 0.0j
    for j in range((len(z) - 1) * LANES):
        here = 0.0j
        if j <= hidden:
            chi = angles[sites, j]
            for i in range(sites):
                chi += complex(x[i] * angles[i, j].real, x[i] * angles[i, j].imag)
            if j == hidden:
                front += chi
            else:
                real = max(-LARGEST_ANGLE, min(LARGEST_ANGLE, chi.real))
                here = cmath.rect(math.exp(2 * real), 2 * chi.imag)
                # Never zero: |sin 2χ| is at least 1e-19 for any floating-point χ near iπ/2.
                size = math.sqrt(norm(1 + here))
                front += complex(abs(chi.real - real) - real, -chi.imag)
                logs, product = logs + math.log(size), product * (1 + here) * (1 / size)
        z[j // LANES, j % LANES], z[j // LANES, LANES + j % LANES] = here.real, here.imag
    store(z, (len(z) - 1,), fill(z, cmath.rect(math.exp(-logs / PARTS), front.imag / PARTS)))
    return front.real + logs, product * cmath.rect(1.0, front.imag)


@inline
def _row(x: np.ndarray, site: int) -> np.uint64:
    """The row of the table that flips this site."""
    return np.uint64(2 * site + (x[np.uint64(site)] < 0))


@inline
def _turn(factors: np.ndarray, row: np.uint64, walker: np.ndarray, into: int, source: int) -> None:
    for block in range(walker.shape[1]):
        store(walker, (into, block), load(walker, (source, block)) * load(factors, (row, block)))


@inline
def _product(factors: np.ndarray, row: np.uint64, walker: np.ndarray, source: int) -> complex:
    """∏ (z + a row), with its root. Two chains of products need not wait for each other."""
    blocks = walker.shape[1] - 1
    if abs(walker[source, blocks, 0]) + abs(walker[source, blocks, LANES]) < LEAST_ROOT:
        return 0.0j
    one = two = load(walker, (source, blocks)) * load(factors, (row, blocks + 1))
    for block in range(1, blocks, 2):
        one *= load(walker, (source, block - 1)) + load(factors, (row, block - 1))
        two *= load(walker, (source, block)) + load(factors, (row, block))
    if blocks % 2:
        one *= load(walker, (source, blocks - 1)) + load(factors, (row, blocks - 1))
    return lane_product(one * two)


@inline
def flipped(factors: np.ndarray, walker: np.ndarray, x: np.ndarray, flips: np.ndarray) -> complex:
    """The product once the spins `flips` of `x` are flipped. The spare takes all but the last."""
    last = len(flips) - 1
    for k in range(last):
        _turn(factors, _row(x, flips[k]), walker, 1, min(k, 1))
    return _product(factors, _row(x, flips[last]) ^ np.uint64(1), walker, min(last, 1))


@inline
def follow(factors: np.ndarray, walker: np.ndarray, x: np.ndarray, flips: np.ndarray) -> None:
    """Move the walker to where `flipped` has just looked."""
    last = len(flips) - 1
    _turn(factors, _row(x, flips[last]), walker, 0, min(last, 1))


@inline
def flip(x: np.ndarray, flips: np.ndarray) -> None:
    for k in range(len(flips)):
        x[flips[k]] = -x[flips[k]]


@routine
def place_flipped(
    angles: np.ndarray, x: np.ndarray, flips: np.ndarray, z: np.ndarray
) -> tuple[float, complex]:
    """`place` for the spins that `flips` would give."""
    flip(x, flips)
    placed = place(angles, x, z)
    flip(x, flips)
    return placed


@routine
def visit(
    tables: Tables,
    spins: np.ndarray,
    s: int,
    walker: np.ndarray,
    flips: np.ndarray,
    scale: float,
    product: complex,
) -> tuple[float, complex]:
    """Take a walker from row s − 1 of `spins` to row s, and return (scale, product)."""
    if s > 0:
        count, factors = 0, tables.factors
        for i in range(spins.shape[1]):
            flips[count] = i
            count += spins[s, i] != spins[s - 1, i]
        for k in range(count):
            _turn(factors, _row(spins[s - 1], flips[k]), walker, 0, 0)
        if count:  # From the new z, so that at a zero of ψ it has the rounding of tanh χ.
            product = _product(factors, np.uint64(len(factors) - 1), walker, 0)
        if reliable(product):
            return scale, product
    return place(tables.angles, spins[s], walker[0])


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
    mine, walker, flips = way.spins[first : way.bounds[w + 1]], way.walkers[w], way.flips[w]
    for s in range(len(mine)):
        scale, product = visit(tables, mine, s, walker, flips, scale, product)
        scales[first + s], products[first + s] = scale, product


@lean_kernel
def _amplitudes(tables: Tables, way: Stretches, scales: np.ndarray, products: np.ndarray) -> None:
    _walk(len(way.flips), (tables, way, scales, products))

"""Sums of an RBM over the images of each configuration under a group.

With z = e^2χ, ψ(y) = e^(a·y − Σχ) ∏_j (1 + z_j). The first factor is the `front`. Flipping a spin
multiplies z by a row f of a table, and 1 + z f = f (z + 1/f), so a neighbour of y costs one sum
and one product a hidden unit. A configuration's matrix elements are found once and serve all its
images.

The loops over hidden units run in the precision of the tables, and the sums over images in double.
Where a sum leaves the range of floating point, the caller must take a slower road.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import LANES, empty, fill, lane_product, load, store, to_packs
from ..compiler.threads import THREADS, parallel
from .amplitudes import norm
from .local import _element

CANCELLED = 1e-26
"""A sum that keeps less than this share of its images' weight is zero but for rounding.

It is raised to that share, which stands in for the limit: |Ψ O|² and |HΨ|² are finite there.
"""

TASKS = 16
# Below this sum of a unit's |Re weights|, z can neither vanish nor overflow.
LARGEST_ANGLE: dict[type, float] = {np.float64: 150.0, np.float32: 18.0}


class Images(NamedTuple):
    """An RBM and a group, as the kernel reads them.

    Image g of x has y[`targets[g, i]`] = `signs[g]` x[i], and counts `phases[g]` times.
    Row 2i of `factors` and `fronts` turns y_i from +1 to −1, and row 2i + 1 turns it back.
    `closers` is `fronts` times ∏_j f_j, and `fronts[2i]` is exp(`slopes[i]`) `turns[i]`. Where all
    spins are +1, entry N of those two gives the front, and z is row 2N. Row 2N + 1 is all ones.
    The derivative by the RBM's parameter k is added to entry `sources[k]` of O.
    """

    targets: np.ndarray
    signs: np.ndarray
    phases: np.ndarray
    sources: np.ndarray
    factors: np.ndarray
    fronts: np.ndarray
    closers: np.ndarray
    slopes: np.ndarray
    turns: np.ndarray


class ImageSums(NamedTuple):
    """For each configuration: Σ|ψ|² over its images, their sum Ψ, and its local value and O.

    The unit of ψ is that of the first image, whose log is in `scales`.
    """

    scales: np.ndarray
    squares: np.ndarray
    amplitudes: np.ndarray
    values: np.ndarray
    derivatives: np.ndarray

    def in_range(self) -> np.ndarray:
        return (self.squares < 1e250) & np.isfinite(self.values)


class Room(NamedTuple):
    """Scratch arrays, each with a row a task."""

    z: np.ndarray
    inverses: np.ndarray
    wide: np.ndarray
    outer: np.ndarray
    visible: np.ndarray
    elements: np.ndarray
    products: np.ndarray
    links: np.ndarray
    rows: np.ndarray


@np.errstate(over="ignore", invalid="ignore")
def make_images(
    a: np.ndarray, b: np.ndarray, weights: np.ndarray, precision: type, *layout: np.ndarray
) -> Images:
    """The tables of an RBM. The `layout` is the first four fields of `Images`."""
    n, m = weights.shape
    slopes = a - weights.sum(axis=1)
    rows = np.ones((2 * n + 2, max(1, -(-m // LANES)) * LANES), complex)
    rows[-2] = 0  # The padding has z = 0 and f = 1.
    rows[1:-1:2, :m], rows[-2, :m] = np.exp(4 * weights), np.exp(2 * (b + weights.sum(axis=0)))
    rows[:-2:2] = 1 / rows[1:-1:2]
    steps = np.outer(slopes, [-2, 2]).ravel()
    ends = np.outer(a + weights.sum(axis=1), [-2, 2]).ravel()
    logs = np.r_[-2 * slopes, slopes.sum() - b.sum()]
    spread = (abs(b.real) + abs(weights.real).sum(axis=0)).max(initial=0)
    if max(spread, ends.real.max() / 2, steps.real.max() / 2) > LARGEST_ANGLE[precision]:
        logs[:] = np.nan
    fronts = np.exp(steps), np.exp(ends), logs.real.copy(), np.exp(1j * logs.imag)
    return Images(*layout, to_packs(rows, precision), *fronts)  # type: ignore[call-arg]


def image_sums(images: Images, spins: np.ndarray, terms: Any, size: int = 0) -> ImageSums:
    """The sums for each row of `spins`. O is found if its `size` is given."""
    (count, n), blocks, precision = spins.shape, images.factors.shape[1], images.factors.dtype.type
    (scales, squares), (amplitudes, values) = np.empty((2, count)), np.empty((2, count), complex)
    sums = ImageSums(scales, squares, amplitudes, values, np.zeros((count, size), complex))
    tasks, groups = min(TASKS, 1 + count // 8), len(terms.flip_start)
    # The padding keeps the arrays of two threads off one cache line.
    room = Room(
        z=empty((tasks, 2, blocks), precision),
        inverses=empty((tasks, blocks + 1), precision),
        wide=empty((tasks, 1)),
        outer=empty((tasks, n + 1, blocks), precision),
        visible=np.empty((tasks, n + 5), complex),
        elements=np.empty((tasks, 2, groups + 4), complex),
        products=empty((tasks, groups), precision),
        links=np.empty((tasks, groups + 4, 3), np.uint64),
        rows=np.empty((tasks, 2, n + 8), np.uint64),
    )
    with THREADS:
        _image_sums(tasks, images, spins, terms, room, sums)
    return sums


@routine
def _connect(terms: Any, x: np.ndarray, elements: np.ndarray, links: np.ndarray) -> Any:
    """List the neighbours of x, and return their number and the diagonal element.

    A link holds the start and the last place of its sites in `terms.flips`, and whether those
    before the last differ from the previous link's.
    """
    count, diagonal, before, length = 0, 0.0j, 0, -1
    for group in range(len(terms.flip_start) - 1):
        start, end = terms.flip_start[group], terms.flip_start[group + 1]
        element = _element(terms, group, x)
        if start == end:
            diagonal = element
        elif element != 0:
            fresh = end - start != length
            for k in range(0 if fresh else length - 1):
                fresh |= terms.flips[start + k] != terms.flips[before + k]
            elements[count], before, length = element, start, end - start
            links[count, 0], links[count, 1], links[count, 2] = start, end - 1, fresh
            count += 1
    return count, diagonal


@inline
def _scale(z: np.ndarray, into: int, source: int, factors: np.ndarray, row: np.uint64) -> None:
    for block in range(z.shape[1]):
        store(z, (into, block), load(z, (source, block)) * load(factors, (row, block)))


@inline
def _turn_down(images: Images, down: np.ndarray, z: np.ndarray) -> tuple[float, complex]:
    """Set z where the spins `down` are −1. Return the log of the front's size, and its phase."""
    factors, start = images.factors, len(images.factors) - 2
    odd = down[-1] + down[-1] if len(down) % 2 else np.uint64(start + 1)
    for block in range(z.shape[1]):
        store(z, (0, block), load(factors, (start, block)) * load(factors, (odd, block)))
    for k in range(1, len(down), 2):
        i, j = down[k - 1] + down[k - 1], down[k] + down[k]
        for block in range(z.shape[1]):
            both = load(factors, (i, block)) * load(factors, (j, block))
            store(z, (0, block), load(z, (0, block)) * both)
    front, phase = images.slopes[-1], images.turns[-1]
    for k in range(len(down)):
        front, phase = front + images.slopes[down[k]], phase * images.turns[down[k]]
    return front, phase


@inline
def _four(z: np.ndarray, source: int, factors: np.ndarray, row: Any, block: int) -> Any:
    """∏ (z + f) over four blocks, in an order in which the multiplications need not all wait."""
    one = load(z, (source, block)) + load(factors, (row, block))
    two = load(z, (source, block + 1)) + load(factors, (row, block + 1))
    three = load(z, (source, block + 2)) + load(factors, (row, block + 2))
    four = load(z, (source, block + 3)) + load(factors, (row, block + 3))
    return (one * two) * (three * four)


@inline
def _product(factors: np.ndarray, z: np.ndarray, inverses: np.ndarray, wide: np.ndarray) -> tuple:
    """∏_j (1 + z_j), as a log and a factor.

    It is taken over the odd blocks and then over each four, whose `inverses` are set on the way.
    """
    blocks, part, log, product = z.shape[1], fill(z, 1.0), 0.0, 1.0 + 0.0j
    for block in range(blocks % 4):
        part *= fill(z, 1.0) + load(z, (0, block))
    for block in range(blocks % 4, blocks + 1, 4):
        store(wide, (0,), part)
        store(inverses, (block,), fill(wide, 1.0) / load(wide, (0,)))
        product *= lane_product(load(wide, (0,)))
        if not 1e-60 < norm(product) < 1e60:
            size = math.sqrt(norm(product))
            log, product = log + math.log(size), product * (1 / size)
        if block < blocks:
            part = _four(z, 0, factors, len(factors) - 1, block)
    return log, product


@inline
def _neighbours(
    images: Images, flips: np.ndarray, links: np.ndarray, room: Room, task: int
) -> complex:
    """Σ ⟨x|H|x′⟩ ψ(y′)/ψ(y) for the image y. Flipping x_i takes the table's `rows[0, i]`."""
    z, inverses, products = room.z[task], room.inverses[task], room.products[task]
    elements, rows, factors = room.elements[task], room.rows[task, 0], images.factors
    front, source, blocks = 1.0 + 0.0j, 0, z.shape[1]
    for link in range(len(links)):
        if links[link, 2]:
            front, source = 1.0 + 0.0j, 0
            for k in range(links[link, 0], links[link, 1]):
                row = rows[np.uint64(flips[k])]
                _scale(z, 1, source, factors, row)
                front, source = front * images.fronts[row], 1
        row = rows[np.uint64(flips[links[link, 1]])]
        back, product = row ^ np.uint64(1), load(inverses, (blocks % 4,))
        elements[1, link] = elements[0, link] * front * images.closers[row]
        for block in range(blocks % 4):
            product *= load(z, (source, block)) + load(factors, (back, block))
        for block in range(blocks % 4, blocks, 4):
            product *= _four(z, source, factors, back, block) * load(inverses, (block + 4,))
        store(products, (link,), product)
    total = 0.0j
    for link in range(len(links)):  # In a loop of their own, these overlap each other.
        total += elements[1, link] * lane_product(load(products, (link,)))
    return total


@inline
def _add_derivatives(
    value: complex, down: np.ndarray, z: np.ndarray, outer: np.ndarray, visible: np.ndarray
) -> None:
    """Add ψ tanh χ, and ψ, to the last row and to the rows of the image's `down` spins."""
    one, last = fill(z, 1.0), len(outer) - 1
    for block in range(z.shape[1]):
        here = load(z, (0, block))
        part = fill(z, value) * ((here - one) / (here + one))
        store(outer, (last, block), load(outer, (last, block)) + part)
        for k in range(len(down)):
            store(outer, (down[k], block), load(outer, (down[k], block)) + part)
    for k in range(len(down)):
        visible[down[k]] += value


@routine
def _write_derivatives(
    amplitude: complex, outer: np.ndarray, visible: np.ndarray, sources: np.ndarray, out: np.ndarray
) -> None:
    """Σ y_i t is the sum of all t, less twice those with y_i = −1."""
    n = len(outer) - 1
    m, inverse = (len(sources) + 1) // (n + 1) - 1, amplitude.conjugate() * (1 / norm(amplitude))
    for i in range(n + 1):
        first = n + m + i * m if i < n else n
        if i < n:
            out[sources[i]] += amplitude - 2 * visible[i]
            for block in range(outer.shape[1]):
                part = load(outer, (i, block))
                store(outer, (i, block), load(outer, (n, block)) - (part + part))
        for j in range(m):
            pack, lane = outer[i, np.uint64(j // LANES)], np.uint64(j % LANES)
            out[sources[np.uint64(first + j)]] += complex(pack[lane], pack[lane + np.uint64(LANES)])
    for k in range(len(out)):
        out[k] *= inverse


@inline
def _at_least(amplitude: complex, square: float) -> complex:
    return complex(math.sqrt(square), 0.0) if norm(amplitude) < square else amplitude


@parallel
@routine
def _task(
    task: int, images: Images, spins: np.ndarray, terms: Any, room: Room, sums: ImageSums
) -> None:
    z, outer, visible, links = room.z[task], room.outer[task], room.visible[task], room.links[task]
    rows, down = room.rows[task, 0], room.rows[task, 1]
    (count, n), tasks = spins.shape, len(room.z)
    for s in range(task * count // tasks, (task + 1) * count // tasks):
        x, derive = spins[s], sums.derivatives.shape[1] > 0
        linked, diagonal = _connect(terms, x, room.elements[task, 0], links)
        squares, amplitude, applied = 0.0, 0.0j, 0.0j
        for i in range(len(outer) * derive):
            visible[i] = 0
            for block in range(z.shape[1]):
                store(outer, (i, block), fill(z, 0.0))
        for g in range(len(images.signs)):
            downs = 0
            for i in range(n):
                is_down = x[i] != images.signs[g]
                rows[i], down[downs] = 2 * images.targets[g, i] + is_down, images.targets[g, i]
                downs += is_down
            front, phase = _turn_down(images, down[:downs], z)
            log, product = _product(images.factors, z, room.inverses[task], room.wide[task])
            if g == 0:
                sums.scales[s] = front + log + 0.5 * math.log(norm(product))
            value = math.exp(front + log - sums.scales[s]) * product * phase * images.phases[g]
            squares, amplitude = squares + norm(value), amplitude + value
            applied += value * _neighbours(images, terms.flips, links[:linked], room, task)
            if derive:
                _add_derivatives(value, down[:downs], z, outer, visible)
        total = _at_least(amplitude, CANCELLED * len(images.signs) * squares)
        sums.squares[s], sums.amplitudes[s] = squares, total
        sums.values[s] = diagonal + applied * (total.conjugate() * (1 / norm(total)))
        if derive:
            _write_derivatives(total, outer, visible, images.sources, sums.derivatives[s])


@lean_kernel
def _image_sums(tasks: int, *arguments: Any) -> None:
    _task(tasks, arguments)

"""The symmetries of a ring or a rectangle that a Hamiltonian really has."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from .strings import Strings


def site_symmetries(strings: Strings, sites: int) -> NDArray[np.int64]:
    """A group of permutations of the bits that leave the strings unchanged, one a row.

    Every way to read the sites as a torus, row by row, is tried. The symmetries of a
    torus that survive form a group, and the largest such group is returned.
    """
    groups = [
        [image for image in _torus(rows, sites // rows) if _preserves(image, strings)]
        for rows in range(1, sites + 1)
        if sites % rows == 0
    ]
    return np.array(max(groups, key=len))


def survives_spin_flip(strings: Strings) -> bool:
    """Whether the strings commute with the flip of all spins."""
    return all(signs.bit_count() % 2 == 0 for _, signs in strings)


def _torus(rows: int, columns: int) -> set[tuple[int, ...]]:
    grid = np.arange(rows * columns).reshape(rows, columns)
    mirrored = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if rows == columns:
        mirrored += [image.T for image in mirrored]
    return {
        tuple(np.roll(image, shift, (0, 1)).ravel().tolist())
        for image, shift in product(mirrored, np.ndindex(rows, columns))
    }


def _preserves(image: tuple[int, ...], strings: Strings) -> bool:
    def moved(mask: int) -> int:
        return sum(1 << new for old, new in enumerate(image) if mask >> old & 1)

    return all(
        strings.get((moved(flips), moved(signs))) == value
        for (flips, signs), value in strings.items()
    )

"""The blocks into which a rectangle's mirrors split a matrix over pairs of sites."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Sector:
    """The vectors Σ_g signs[g] · (pair images[g, r]) · scales[r], one for each orbit r.

    The first image is the orbit's own representative. The block occurs `copies` times.
    """

    images: np.ndarray
    signs: np.ndarray
    scales: np.ndarray
    copies: int


def pair_sectors(couplings: sparse.csr_array, grid: np.ndarray) -> list[Sector]:
    """The sectors of those mirrors of `grid` that leave the couplings unchanged."""

    def symmetries(*images: np.ndarray) -> list[np.ndarray]:
        moves = [image.ravel() for image in images]
        return [move for move in moves if not (couplings[move][:, move] != couplings).nnz]

    mirrors = symmetries(grid[::-1], grid[:, ::-1])
    diagonal = symmetries(grid.T) if len(mirrors) == 2 and len(set(grid.shape)) == 1 else []
    if diagonal:
        # The square's group has four representations of dimension 1 and one of dimension 2.
        kinds = [((s, s, d), 1) for s, d in product((1, -1), repeat=2)] + [((1, -1), 2)]
        return [_sector(grid.size, mirrors + diagonal, *kind) for kind in kinds]
    return [_sector(grid.size, mirrors, s, 1) for s in product((1, -1), repeat=len(mirrors))]


def _sector(sites: int, moves: list[np.ndarray], parities: tuple[int, ...], copies: int) -> Sector:
    i, j = np.triu_indices(sites, 1)
    number = np.zeros((sites, sites), int)
    number[i, j] = number[j, i] = np.arange(len(i))
    images, signs = np.arange(len(i))[None], np.ones(1)
    for move, parity in zip(moves, parities, strict=False):
        images = np.r_[images, number[move[i], move[j]][images]]
        signs = np.r_[signs, parity * signs]
    # This counts the moves that fix a pair, or is 0 if one of them changes its sign.
    fixed = signs @ (images == images[0])
    kept = (images.min(axis=0) == images[0]) & (fixed > 0)
    return Sector(images[:, kept], signs, fixed[kept] ** -0.5, copies)

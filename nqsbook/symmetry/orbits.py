"""Configurations that a group maps onto each other need to be worked on only once."""

from typing import NamedTuple

import numpy as np

from ..spins import pack_bits
from ..states.jacobian import Jacobian
from .group import Group

BLOCK = 2**18  # Images that are compared at a time.


class Orbits(NamedTuple):
    """Element `mover[s]` of the group takes configuration s to the row `heads[orbit[s]]`."""

    heads: np.ndarray
    orbit: np.ndarray
    mover: np.ndarray


def moved(group: Group, spins: np.ndarray, which: np.ndarray) -> np.ndarray:
    """Each row of `spins` after the element of the group that `which` names for it."""
    images = np.empty_like(spins)
    signed = np.where(group.flips[which, None], -spins, spins)
    np.put_along_axis(images, group.permutations[which], signed, axis=1)
    return images


def orbits(group: Group, spins: np.ndarray) -> Orbits:
    """Sort the rows of `spins` into orbits, each headed by the image with the lowest score.

    The scores are exact in single precision. A tie can only leave an orbit with two heads.
    """
    worth = np.random.default_rng(0).integers(2**24 // group.sites, size=group.sites)
    table = (worth[group.permutations].T * np.where(group.flips, -1, 1)).astype(np.float32)
    blocks = np.array_split(spins, 1 + len(spins) * len(group) // BLOCK)
    mover = np.concatenate([(block @ table).argmin(axis=1) for block in blocks])
    images = moved(group, spins, mover)
    words = pack_bits(images) if len(spins) else np.empty((0, 1))
    rows = words[:, 0] if words.shape[1] == 1 else words
    _, first, index = np.unique(rows, return_index=True, return_inverse=True, axis=0)
    return Orbits(images[first], index, mover)


class SharedJacobian(Jacobian):
    """O on samples whose rows are those of `merged`, taken in the order `index`."""

    def __init__(self, merged: Jacobian, index: np.ndarray, weights: np.ndarray) -> None:
        self._merged, self._index, self.weights = merged, index, weights
        self.size, self.real = merged.size, merged.real

    def _averaged(self, values: np.ndarray) -> np.ndarray:
        totals, weights = np.zeros(len(self._merged.weights), complex), self._merged.weights
        np.add.at(totals, self._index, self.weights * values)
        return totals / np.where(weights > 0, weights, 1)

    @property
    def mean(self) -> np.ndarray:
        return self._merged.mean

    def forward(self, vector: np.ndarray) -> np.ndarray:
        return self._merged.forward(vector)[self._index]

    def backward(self, values: np.ndarray) -> np.ndarray:
        return self._merged.backward(self._averaged(values))

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._merged.times(vector)

    def diagonal(self) -> np.ndarray:
        return self._merged.diagonal()

    def matrix(self) -> np.ndarray:
        return self._merged.matrix()

    def gram(self) -> np.ndarray:
        return self._merged.gram()

    @property
    def gram_size(self) -> int:
        return self._merged.gram_size

    def direct_solve(self, values: np.ndarray, shift: float) -> np.ndarray:
        return self._merged.direct_solve(self._averaged(values), shift)

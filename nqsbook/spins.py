"""Spin configurations: checking them, and listing them all."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike


def as_spins(spins: ArrayLike, sites: int) -> np.ndarray:
    """Return `spins` as a contiguous int8 array of ±1 with `sites` entries on its last axis."""
    array = np.asarray(spins)
    if array.shape[-1:] != (sites,):
        raise ValueError(f"Spins must have shape (..., {sites}), not {array.shape}.")
    up = array == 1
    wrong = ~(up | (array == -1))
    if wrong.any():
        raise ValueError(
            f"Spins must be +1 or −1, not {array[wrong][0]}. For 0/1 bits, pass 1 - 2 * bits."
        )
    return np.ascontiguousarray(2 * up.view(np.int8) - 1)


@lru_cache(maxsize=1)
def all_spins(sites: int, down: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Kronecker indices and spins of all configurations, or of those with `down` spins down."""
    index = np.arange(2**sites)
    if down is not None:
        index = index[np.bitwise_count(index) == down]
    spins = np.empty((len(index), sites), np.int8)
    for site in range(sites):
        spins[:, site] = 1 - 2 * (index >> (sites - 1 - site) & 1)
    return index, spins


def pack_bits(spins: np.ndarray) -> np.ndarray:
    """Each row of ±1 as 64-bit words, site 0 most significant and a set bit for −1."""
    bits = np.zeros((len(spins), -(-spins.shape[1] // 64) * 64), bool)
    bits[:, : spins.shape[1]] = spins < 0
    return np.packbits(bits).view(">u8").astype(np.uint64).reshape(len(spins), -1)

"""Distinct configurations with weights: what every sampler returns and every estimator reads."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..kernels.lookup import NO_VECTOR
from ..spins import as_spins, pack_bits
from ..states.state import State


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Distinct configurations and their weights.

    Args:
        spins: Values of ±1, in shape (n, N).
        weights: One for each row. They are scaled to sum to 1.
        chains: For Markov chains, the rows in the order visited, so that `spins[chains]` is the
            record (chains, length, N). None means that the weights have no sampling error.
        vector: From an exact sum, every amplitude.
        state: The state that they came from. `sample` notes it, so that they serve no other.
        magnetization: The sector that they keep to, if any.
        power: The exponent of |ψ| that the weights follow.
    """

    spins: np.ndarray
    weights: np.ndarray
    chains: np.ndarray | None = None
    vector: np.ndarray = field(default_factory=lambda: NO_VECTOR)
    state: State | None = None
    magnetization: int | None = None
    power: float = 2.0

    def __post_init__(self) -> None:
        spins, weights = np.ascontiguousarray(self.spins), np.asarray(self.weights)
        if spins.ndim != 2 or not spins.size or weights.shape != spins.shape[:1]:
            raise ValueError(
                f"Samples need spins of shape (n, N) and n weights, not the shapes {spins.shape} "
                f"and {weights.shape}."
            )
        if spins.dtype != np.int8 or (abs(spins) != 1).any():
            spins = as_spins(spins, spins.shape[1])
        if np.iscomplexobj(weights) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise ValueError("Weights must be real, finite, not negative and not all zero.")
        if self.chains is not None:
            chains = np.asarray(self.chains)
            indices = chains.ndim == 2 and chains.dtype.kind in "iu" and chains.size
            if not indices or chains.min() < 0 or chains.max() >= len(spins):
                raise ValueError(
                    "chains must hold row numbers of spins, in shape (chains, length)."
                )
            object.__setattr__(self, "chains", chains)
        weights = np.ascontiguousarray(weights, float)
        total = weights.sum()
        object.__setattr__(self, "spins", spins)
        object.__setattr__(self, "weights", weights if abs(total - 1) < 1e-14 else weights / total)

    @classmethod
    def from_chains(cls, visited: np.ndarray, weights: np.ndarray | None = None) -> Samples:
        """Merge the repeats in a record of Markov chains.

        Args:
            visited: Values of ±1, in shape (chains, length, N).
            weights: One for each draw, if the chains followed another distribution.
        """
        visited = np.asarray(visited)
        if visited.ndim != 3 or not visited.size:
            raise ValueError(f"A record has shape (chains, length, N), not {visited.shape}.")
        spins, index = distinct(as_spins(visited, visited.shape[-1]))
        totals = np.bincount(index.ravel(), None if weights is None else np.ravel(weights))
        return cls(spins, totals, index)

    @cached_property
    def draws(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the weight of each draw, in shape (chains, length, draws at one time).

        The weights at one time sum to 1 on average.
        """
        assert self.chains is not None
        counts = np.bincount(self.chains.ravel(), minlength=len(self.weights))
        each = self.weights * self.chains.size / np.maximum(counts, 1)
        return self.chains[..., None], each[self.chains, None]

    def weight_noise(self, terms: np.ndarray) -> np.ndarray:
        # What each time adds to the mean of `terms` (one a draw) through estimated weights.
        return np.zeros(terms.shape[:2])

    def __repr__(self) -> str:
        source = "an exact sum" if self.chains is None else f"{self.chains.size} draws"
        return f"Samples({len(self.spins)} distinct configurations from {source})"


def distinct(spins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of an int8 array (..., N), and the place of each row among them."""
    rows = spins.reshape(-1, spins.shape[-1])
    words = pack_bits(rows)
    # Sorted neighbours differ in few spins, which the kernels use.
    order = np.argsort(words[:, 0]) if words.shape[1] == 1 else np.lexsort(words.T[::-1])
    words = words[order]
    is_new = np.concatenate([[True], (words[1:] != words[:-1]).any(axis=1)])
    index = np.empty(len(rows), np.int64)
    index[order] = np.cumsum(is_new) - 1
    return rows.take(order[is_new], axis=0), index.reshape(spins.shape[:-1])

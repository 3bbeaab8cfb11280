"""The sums Σ_s x_si x_sk t*_sj t_sl that make up the RBM's S, for far less work than O†O.

Split the sites into groups of b. Samples that agree on two groups, up to a flip of every spin,
share the sign x_i x_k for all sites in them. So one small product t†t over those samples serves
b² pairs of sites at once.
"""

import math
from itertools import combinations

import numpy as np

CELLS = 32  # Products t†t that are added to the sums together.
CALL = 40_000  # What one call from Python costs, in units of one entry of t†t on one sample.


def pair_index(sites: int) -> np.ndarray:
    """The number of each unordered pair of sites, with 0 for every site paired with itself."""
    index = np.zeros((sites, sites), int)
    index[np.triu_indices(sites, 1)] = 1 + np.arange(math.comb(sites, 2))
    return index + index.T


def _groups(count: int, sites: int, entries: int) -> list[np.ndarray]:
    """The split of the sites that costs least."""

    def cost(groups: int) -> float:
        size = sites / groups
        cells = min(count, 2 ** (2 * size - 1))
        each = entries * (count + cells * (4 + size**2)) + CALL * (cells + 40)
        return math.comb(groups, 2) * each

    return np.array_split(np.arange(sites), min(range(max(2, -(-sites // 8)), sites + 1), key=cost))


def add_moments(spins: np.ndarray, columns: np.ndarray, sums: np.ndarray) -> None:
    """Add to `sums[pair_index[i, k], j, l]` for j ≥ l. The `columns` are t, real or complex."""
    from scipy.linalg.blas import dgemm, dsyrk, zherk

    (count, sites), width = spins.shape, columns.shape[1]
    index, square = pair_index(sites), zherk if np.iscomplexobj(columns) else dsyrk
    squares = np.zeros((CELLS, width, width), columns.dtype)
    flat, done = squares.reshape(CELLS, -1).view(float), np.zeros(len(sums), bool)
    groups = _groups(count, sites, width**2)
    keys = [(spins[:, g] < 0) @ (1 << np.arange(len(g), dtype=np.uint16)) for g in groups]
    for (one, low), (other, high) in combinations(zip(groups, keys), 2):
        both = np.r_[one, other]
        pairs, place = np.unique(index[np.ix_(both, both)], return_index=True)
        pairs, place = pairs[~done[pairs]], place[~done[pairs]]
        done[pairs] = True
        key = low | high << len(one)
        key = np.minimum(key, key ^ (2 ** len(both) - 1))
        order, sizes = np.argsort(key, kind="stable"), np.bincount(key)
        ends = np.cumsum(sizes[sizes > 0])
        x, cells = spins[np.ix_(order[ends - 1], both)], np.split(order, ends[:-1])
        signs = (x[:, place // len(both)] * x[:, place % len(both)]).T.astype(float)
        total = np.zeros((len(pairs), flat.shape[1]))
        for start in range(0, len(cells), CELLS):
            batch = cells[start : start + CELLS]
            for out, rows in zip(squares, batch):
                square(1, columns.take(rows, axis=0).T, c=out.T, overwrite_c=True)
            dgemm(
                1,
                flat[: len(batch)].T,
                signs[:, start : start + CELLS].T,
                1,
                total.T,
                overwrite_c=True,
            )
        sums[pairs] += total.view(columns.dtype).reshape(-1, width, width)

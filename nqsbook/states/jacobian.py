"""The log-derivatives O on weighted samples, less their mean: all that S and SR need of a state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..limits import require_memory

BLOCK = 2**24  # Entries of O in one block of rows.
KEPT = 2**27  # A larger O is not stored, but computed again block by block.
DIRECT = 6000  # The largest matrix that a solve factorises.
CHEAP = 80  # A factorisation that costs more products than this waits until iterating has failed.


class Jacobian(ABC):
    """Products with O − ⟨O⟩, and the matrices made from it.

    For `real` parameters, whatever lives among the parameters is the real part: Re S, Re ⟨O† u⟩.
    """

    weights: np.ndarray
    size: int
    real = False

    @property
    @abstractmethod
    def mean(self) -> np.ndarray:
        """⟨O⟩."""

    @abstractmethod
    def forward(self, vector: np.ndarray) -> np.ndarray:
        """(O − ⟨O⟩) v, one value a sample."""

    @abstractmethod
    def backward(self, values: np.ndarray) -> np.ndarray:
        """⟨O† u⟩ − ⟨O†⟩⟨u⟩, one value a parameter."""

    @abstractmethod
    def diagonal(self) -> np.ndarray:
        """The diagonal of S."""

    @abstractmethod
    def matrix(self) -> np.ndarray:
        """S, as a new D × D array."""

    @abstractmethod
    def gram(self) -> np.ndarray:
        """The new matrix of size `gram_size` that has the same non-zero eigenvalues as S.

        Entry (s, t) is √w_s (O_s − ⟨O⟩)(O_t − ⟨O⟩)† √w_t.
        """

    @property
    def gram_size(self) -> int:
        return len(self.weights)

    def times(self, vector: np.ndarray) -> np.ndarray:
        """S v."""
        return self.backward(self.forward(vector))

    @property
    def direct_price(self) -> float:
        """About how many products with S cost as much as `direct_solve`; infinite past a size."""
        side = min(self.gram_size, self.size)
        return math.ceil(side / 25) if side <= DIRECT else math.inf

    def fast_solve(
        self, values: np.ndarray, shift: float, tolerance: float
    ) -> tuple[np.ndarray, int]:
        """An attempt at (S + shift) x = `backward(values)`, and the products with S it took.

        The `values` have a mean of zero. The caller checks x, and improves it if need be.
        """
        if self.direct_price <= CHEAP:
            return self.direct_solve(values, shift), 0
        return np.zeros(self.size, float if self.real else complex), 0

    def direct_solve(self, values: np.ndarray, shift: float) -> np.ndarray:
        """That x by a factorisation, or zeros if the matrix is too large or singular."""
        from scipy.linalg import LinAlgError, cho_factor, cho_solve

        def inverse(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
            matrix[np.diag_indices(len(matrix))] += shift
            factor = cho_factor(matrix, overwrite_a=True, check_finite=False)
            if np.isrealobj(matrix) and np.iscomplexobj(right):
                return cho_solve(factor, np.c_[right.real, right.imag]) @ [1, 1j]
            return cho_solve(factor, right, check_finite=False)

        count, root = len(values), np.sqrt(self.weights)
        try:
            if self.size <= min(self.gram_size, DIRECT):
                return inverse(self.matrix(), self.backward(values))
            if self.gram_size <= DIRECT:
                right = root * values
                if self.gram_size > count:  # Real and imaginary parts count as samples apart.
                    parts = inverse(self.gram(), np.r_[right.real, right.imag])
                    found = parts[:count] + 1j * parts[count:]
                else:
                    found = inverse(self.gram(), right)
                return self.backward(found / np.where(root > 0, root, 1))
        except LinAlgError:
            pass  # The shift is below the rounding of S.
        return np.zeros(self.size, float if self.real else complex)


class DenseJacobian(Jacobian):
    """O from a function that gives a slice of its rows."""

    def __init__(
        self, rows: Callable[[slice], np.ndarray], weights: np.ndarray, size: int, real: bool
    ) -> None:
        self._rows, self.weights, self.size, self.real = rows, weights, size, real
        step = max(1, BLOCK // size)
        self._slices = [slice(start, start + step) for start in range(0, len(weights), step)]
        self._kept: dict[int, np.ndarray] = {}

    @cached_property
    def _moments(self) -> tuple[np.ndarray, bool]:
        """⟨O⟩, and whether O is real. The rows are kept, centred, if there is room."""
        mean, is_real, blocks = 0, True, {}
        for rows in self._slices:
            block = self._rows(rows)
            mean, is_real = mean + self.weights[rows] @ block, is_real and np.isrealobj(block)
            if len(self.weights) * self.size <= KEPT:
                blocks[rows.start] = block
        while blocks:
            start, block = blocks.popitem()
            self._kept[start] = block - mean
        return np.asarray(mean), is_real

    @property
    def mean(self) -> np.ndarray:
        return self._moments[0]

    def _blocks(self, slices: list[slice] | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        mean = self.mean
        for rows in self._slices if slices is None else slices:
            yield rows, self._kept[rows.start] if self._kept else self._rows(rows) - mean

    def _kind(self, values: np.ndarray) -> np.ndarray:
        return values.real if self.real else values.astype(complex, copy=False)

    def forward(self, vector: np.ndarray) -> np.ndarray:
        parts = [_times(block, vector) for _, block in self._blocks()]
        return np.concatenate(parts).astype(complex)

    def backward(self, values: np.ndarray) -> np.ndarray:
        weighted = (self.weights * values).conj()
        weighted = weighted.real if self.real and self._moments[1] else weighted
        total = sum(_times(block.T, weighted[rows]) for rows, block in self._blocks())
        return self._kind(np.conj(total))

    def diagonal(self) -> np.ndarray:
        return np.sum([self.weights[rows] @ abs(o) ** 2 for rows, o in self._blocks()], axis=0)

    def matrix(self) -> np.ndarray:
        require_dense(self.size)
        total: np.ndarray = np.zeros((self.size, self.size), self._entries)
        for rows, block in self._blocks():
            total += _outer(self._stacked(np.sqrt(self.weights[rows, None]) * block).T).T
        return total

    @property
    def _entries(self) -> type:
        return float if self.real or self._moments[1] else complex

    def _stacked(self, block: np.ndarray) -> np.ndarray:
        return np.vstack([block.real, block.imag]) if self._doubled else block

    @property
    def _doubled(self) -> bool:
        return self.real and not self._moments[1]

    @property
    def gram_size(self) -> int:
        return len(self.weights) * (1 + self._doubled)

    def gram(self) -> np.ndarray:
        require_dense(self.gram_size)
        count, size = len(self.weights), self.gram_size
        gram: np.ndarray = np.empty((size, size), self._entries)
        places = np.arange(size).reshape(-1, count)

        def stacked(slices: list[slice]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return ((places[:, rows].ravel(), self._stacked(o)) for rows, o in self._blocks(slices))

        # Hold as many blocks as fit, and pass the earlier ones by them.
        for start in range(0, len(self._slices), held := KEPT // BLOCK):
            blocks = list(stacked(self._slices[start : start + held]))
            for k, (mine, block) in enumerate(blocks):
                gram[np.ix_(mine, mine)] = _outer(block)
                _fill_beside(gram, mine, block, blocks[:k])
            for theirs, block in stacked(self._slices[:start]):
                _fill_beside(gram, theirs, block, blocks)
            del blocks
        root = np.resize(np.sqrt(self.weights), size)
        gram *= root
        gram *= root[:, None]
        return gram


def _times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The product, for which NumPy would first make a complex copy of a real matrix."""
    if np.isrealobj(matrix) and np.iscomplexobj(vector):
        return matrix @ vector.real.copy() + 1j * (matrix @ vector.imag.copy())
    return matrix @ vector


def _fill_beside(
    gram: np.ndarray, mine: np.ndarray, block: np.ndarray, others: Sequence[tuple[np.ndarray, ...]]
) -> None:
    adjoint = block.conj().T if others else block
    for theirs, other in others:
        gram[np.ix_(theirs, mine)] = product = other @ adjoint
        gram[np.ix_(mine, theirs)] = product.conj().T


def _outer(block: np.ndarray) -> np.ndarray:
    """A A†, for half the work of a product."""
    from scipy.linalg.blas import zherk

    if np.isrealobj(block):
        return block @ block.T
    upper = zherk(1, block) if block.flags.f_contiguous else zherk(1, block.T, trans=2).conj()
    return upper + np.triu(upper, 1).conj().T


def require_dense(size: int) -> None:
    """Refuse a dense Fisher matrix that is too large."""
    require_memory(
        40 * size**2,
        f"A dense Fisher matrix of size {size:,}",
        "Use FisherOperator, which multiplies by S without storing it, or take the spectrum "
        "from fewer samples.",
    )

"""The RBM's log-derivatives, O = (x, 1) ⊗ (tanh χ, 1), used without being stored."""

from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.compiler.simd import LANES, from_packs, to_packs
from ..kernels.compiler.threads import THREADS
from ..kernels.lookup import look_up
from ..kernels.rbm import products, summed
from ..kernels.rbm.amplitudes import Tables
from ..kernels.rbm.local import evaluate
from ..operators.pauli import Connections, PauliSum
from .jacobian import Jacobian, require_dense
from .rbm_moments import add_moments, pair_index
from .rbm_solve import MANY_SAMPLES, direct_price, solve_in_single_precision

_SLICE = 2**22  # Entries in one temporary array.


class RBMJacobian(Jacobian):
    """O from the spins, and from their tanh χ as packs in both precisions."""

    double: Any
    single: Any
    _multiply = staticmethod(products.multiply)

    def __init__(self, tables: Tables, spins: np.ndarray, double: Any, single: Any) -> None:
        self.tables, self.spins, self.double, self.single = tables, spins, double, single
        self.weights, self.size = double.weights, tables.angles.size - 1
        self.sites, self.hidden = spins.shape[1], tables.angles.shape[1] - 1

    def to_block(self, vectors: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Lay out parameter vectors (..., D) as the kernels' blocks of packs."""
        n, m, lead = self.sites, self.hidden, vectors.shape[:-1]
        block = np.zeros((*lead, n + 1, self.tables.blocks * LANES), complex)
        block[..., :n, m], block[..., n, :m] = vectors[..., :n], vectors[..., n : n + m]
        block[..., :n, :m] = vectors[..., n + m :].reshape(*lead, n, m)
        return to_packs(block, dtype)

    def from_block(self, packs: np.ndarray) -> np.ndarray:
        """The inverse of `to_block`."""
        n, m, block = self.sites, self.hidden, from_packs(packs)
        weights = block[..., :n, :m].reshape(*block.shape[:-2], n * m)
        return np.concatenate([block[..., :n, m], block[..., n, :m], weights], axis=-1)

    def _product(self, block: np.ndarray, values: np.ndarray, way: np.integer) -> np.ndarray:
        with THREADS:
            self._multiply(self.double, block, values, way)
        return block

    def forward(self, vector: np.ndarray) -> np.ndarray:
        values = np.empty(len(self.weights), complex)
        self._product(self.to_block(vector), values, products.FORWARD)
        return values

    def backward(self, values: np.ndarray) -> np.ndarray:
        block, values = self.double.mean.copy(), np.ascontiguousarray(values, complex)
        return self.from_block(self._product(block, values, products.BACKWARD))

    def times(self, vector: np.ndarray) -> np.ndarray:
        room = np.empty(len(self.weights), complex)
        return self.from_block(self._product(self.to_block(vector), room, products.BOTH))

    @property
    def direct_price(self) -> float:
        return direct_price(self.gram_size, self.size)

    def fast_solve(
        self, values: np.ndarray, shift: float, tolerance: float
    ) -> tuple[np.ndarray, int]:
        block, iterations = solve_in_single_precision(
            self.single, self.spins, values, shift, tolerance
        )
        return self.from_block(block), iterations

    @cached_property
    def mean(self) -> np.ndarray:
        return self.from_block(self.double.mean).conj()

    def _tanh(self, rows: slice) -> np.ndarray:
        return self.double.tanh[rows]

    def _factors(self, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """x and tanh χ, each with a last column of ones. O is their outer product."""
        spins = np.pad(self.spins[rows], ((0, 0), (0, 1)), constant_values=1)
        return spins.astype(float), from_packs(self._tanh(rows))[:, : self.hidden + 1]

    def _slices(self, width: int) -> list[slice]:
        step = max(256, _SLICE // width)
        return [slice(s, s + step) for s in range(0, len(self.weights), step)]

    def diagonal(self) -> np.ndarray:
        n, m, weights = self.sites, self.hidden, self.weights
        squares = sum(weights[s] @ abs(self._factors(s)[1]) ** 2 for s in self._slices(m + 1))
        second = np.concatenate([np.ones(n), np.tile(np.asarray(squares)[:m], n + 1)])
        return np.maximum(second - abs(self.mean) ** 2, 0)

    def matrix(self) -> np.ndarray:
        require_dense(self.size)
        n, m = self.sites, self.hidden
        real, pair = not self.tables.angles[:, :m].imag.any(), pair_index(n + 1)
        by_pair = np.zeros((pair.max() + 1, m + 1, m + 1), float if real else complex)
        for rows in self._slices(m + 1):
            x, t = self._factors(rows)
            t *= np.sqrt(self.weights[rows, None])
            add_moments(x, np.ascontiguousarray(t.real if real else t), by_pair)
        for lower in by_pair:
            lower += np.tril(lower, -1).conj().T
        site = np.r_[:n, np.full(m, n), np.repeat(np.arange(n), m)]
        unit = np.r_[np.full(n, m), np.tile(np.arange(m), n + 1)]
        matrix = np.empty((self.size, self.size), complex)
        flat, places = by_pair.reshape(-1), pair[:, site] * (m + 1) ** 2 + unit
        for row, i, j, mean in zip(matrix, site, unit, self.mean.conj()):
            np.subtract(flat[j * (m + 1) :].take(places[i]), mean * self.mean, out=row)
        return matrix

    def gram(self) -> np.ndarray:
        weights = self.weights
        require_dense(len(weights))
        x, t = self._factors()
        gram = t @ t.conj().T
        gram *= x @ x.T
        means = gram @ weights
        gram -= means[:, None]
        gram -= means.conj() - weights @ means
        gram *= np.sqrt(weights)
        gram *= np.sqrt(weights)[:, None]
        return gram


class SummedJacobian(RBMJacobian):
    """O on an exact sum, with no tanh χ stored and every product in double precision."""

    _multiply = staticmethod(summed.multiply)

    def _stored(self, rows: slice) -> tuple[np.ndarray, ...]:
        nothing = PauliSum(self.sites).connections
        return evaluate(self.tables, self.spins[rows], nothing, with_tanh=True)[1:]

    def _tanh(self, rows: slice) -> np.ndarray:
        return self._stored(rows)[0]

    def fast_solve(
        self, values: np.ndarray, shift: float, tolerance: float
    ) -> tuple[np.ndarray, int]:
        stored = _from_tanh(self.tables, self.spins, self.weights, *self._stored(slice(None)))
        return stored.fast_solve(values, shift, tolerance)


def linearise(
    tables: Tables, spins: np.ndarray, weights: np.ndarray, terms: Connections, vector: np.ndarray
) -> tuple[np.ndarray, RBMJacobian]:
    """`State.linearise` for an RBM."""
    # A smaller sum is solved in single precision, which needs tanh χ stored.
    large_sum = len(vector) and len(spins) > MANY_SAMPLES * tables.angles.size
    if large_sum and (o := summed.summed(tables, spins, weights)):
        return look_up(spins, terms, vector), SummedJacobian(tables, spins, o, o)
    values, *tanh = evaluate(tables, spins, terms, vector, with_tanh=True)
    return values, _from_tanh(tables, spins, weights, *tanh)


def _from_tanh(
    tables: Tables, spins: np.ndarray, weights: np.ndarray, *tanh: np.ndarray
) -> RBMJacobian:
    double = products.derivatives(spins, weights, tanh[0])
    single = double.replaced(tanh[1], weights)
    single.mean[:] = double.mean
    return RBMJacobian(tables, spins, double, single)

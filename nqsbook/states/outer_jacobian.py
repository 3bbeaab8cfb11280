"""Log-derivatives that are entries of (x, 1) ⊗ t for some real t, on the RBM's kernels."""

import numpy as np

from ..kernels.compiler.simd import LANES, from_packs, to_packs
from ..kernels.compiler.threads import THREADS
from ..kernels.rbm import products
from .jacobian import DenseJacobian
from .state import State

SPEED_UP = 4  # Of an iteration, over one on the rows of O, where the choice of a solve is close.


class OuterJacobian(DenseJacobian):
    """Parameter k has the derivative (x, 1)[places[0][k]] × columns[places[1][k]].

    Only the matrices need the rows of O.
    """

    def __init__(
        self,
        psi: State,
        spins: np.ndarray,
        weights: np.ndarray,
        columns: np.ndarray,
        places: tuple[np.ndarray, np.ndarray],
    ) -> None:
        real = np.isrealobj(psi.parameters)
        super().__init__(lambda rows: psi.derivatives(spins[rows]), weights, psi.size, real)
        padded = np.pad(columns, ((0, 0), (0, -columns.shape[1] % LANES)))
        self._o, self._places = products.derivatives(spins, weights, to_packs(padded)), places

    def _product(self, vector: np.ndarray | int, values: np.ndarray, way: np.integer) -> np.ndarray:
        block = np.zeros((len(self._o.mean), self._o.mean.shape[1] * LANES), complex)
        block[self._places] = vector
        with THREADS:
            products.multiply(self._o, packs := to_packs(block), values, way)
        return self._kind(from_packs(packs)[self._places])

    def forward(self, vector: np.ndarray) -> np.ndarray:
        self._product(vector, values := np.empty(len(self.weights), complex), products.FORWARD)
        return values

    def backward(self, values: np.ndarray) -> np.ndarray:
        return self._product(0, np.ascontiguousarray(values, complex), products.BACKWARD)

    @property
    def gram_size(self) -> int:
        return len(self.weights)

    @property
    def direct_price(self) -> float:
        return SPEED_UP * super().direct_price

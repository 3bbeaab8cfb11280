"""Projection in single precision, for training on samples."""

from functools import cached_property

import numpy as np

from ..kernels.rbm.images import ImageSums
from ..operators.pauli import Connections
from .projected import Projected

ROUGH_SHARE = 1e-4  # Where less of the weight survives the sum, single precision is not enough.
MOST_SQUARES = 1e60  # Past this, the sums for O could overflow in single precision.


class RoughlyProjected(Projected):
    """A projected RBM that is evaluated in single precision, where sampling hides the rounding."""

    _precision = np.float32

    @cached_property
    def exact(self) -> Projected:
        return Projected(self.psi, self.character)

    @np.errstate(over="ignore", invalid="ignore")
    def _image_sums(self, spins: np.ndarray, terms: Connections, size: int) -> ImageSums:
        images = self._images
        if np.isnan(images.slopes[0]):
            return self.exact._image_sums(spins, terms, size)
        found = super()._image_sums(spins, terms, size)
        survives = abs(found.amplitudes) ** 2 > ROUGH_SHARE * len(images.signs) * found.squares
        if (again := ~(found.in_range() & survives & (found.squares < MOST_SQUARES))).any():
            for part, better in zip(found, self.exact._image_sums(spins[again], terms, size)):
                part[again] = better
        return found

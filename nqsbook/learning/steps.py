"""The steps of `learn`: those of `AdaptiveSR`, with other limits where they are sampled."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.fisher import FisherOperator
from ..geometry.solver import Memory
from ..optimizers import AdaptiveSR
from ..training.adaptive import GAIN

RACING = AdaptiveSR(max_rate=0.4)  # Trials are compared on their own steps, so noise must be low.
SHIFT = 1e-3


@dataclass(frozen=True)
class Bold:
    """Steps at a `rate` that noise does not lower, for a run whose parameters are averaged.

    The average, and a lower rate at the end, remove the noise that faster progress brings.
    """

    rate: float

    def step(self, fisher: FisherOperator, force: np.ndarray, memory: Memory) -> np.ndarray:
        if "rate" in memory:  # It climbs back after an overshoot.
            memory["rate"] = np.asarray(memory["rate"] * math.exp(GAIN))
        # Far fewer draws than parameters are overfitted.
        draws, shared = fisher.samples.draws[0].size, fisher.psi.copies
        rate = self.rate * min(1, 2 * math.sqrt(draws / (shared * fisher.psi.size)))
        return AdaptiveSR(max_rate=rate, max_shift=shared * SHIFT).step(fisher, force, memory)

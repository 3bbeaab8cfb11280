"""Stochastic reconfiguration that chooses its own rate and shift."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.fisher import FisherOperator
from ..geometry.solver import Memory, solve
from .settings import Checked
from .units import energy_unit

# Energies are in the unit of `energy_unit`, and rates in its inverse.
FIRST_RATE = 0.2
USUAL_RATE = 1.0  # Above this, the rate rises only while steps agree: noise alone cannot lift it.
GAIN = 0.1  # The change of log(rate) in a step, for each unit of agreement.
AGREEMENT = 0.3
SHIFT = 0.08  # For each unit of the local energy's spread.
EXACT_SHIFT = 0.01  # The same for exact sums, which have no noise to damp.
LEAST_SHIFT = 1e-4
EUCLIDEAN = 0.05  # The share of |δθ|² in a squared length, as S is blind to second order.
OUTLIER = 3.0
SETBACK = 0.02  # A rise by this much more than the local energy's spread is an overshoot.
SNAPSHOT = 20  # Steps between the states that are kept to return to; fewer early in a run.


@dataclass(frozen=True)
class AdaptiveSR(Checked):
    """Stochastic reconfiguration with no rate to choose, for a Hamiltonian in any units.

    The rate rises while successive steps point the same way and falls while they undo each
    other. The shift follows the spread of the local energy. After a step that overshoots, the
    parameters return to where they were some steps before, and the rate is halved.

    Args:
        max_length: The longest step, as a Fubini–Study distance.
        max_shift: The largest shift of the diagonal of S.
        max_rate: The largest rate, times the most energy that a change of one spin can cost.
        momentum: The share of the last step that is kept in the directions about which the
            samples say nothing (SPRING). It is lowered when many draws are repeats.
        anneal: With sampled energies, the rate falls as 1/√(1 + steps/`anneal`), and so does
            the noise that it leaves in the state.
        tolerance: The relative residual of each solve.

    Example:
        >>> cautious = AdaptiveSR(max_length=0.1)
    """

    max_length: float = 0.25
    max_shift: float = 1e-2
    max_rate: float = 1e4
    momentum: float = 0.9
    anneal: float = 300
    tolerance: float = 1e-2

    def step(self, fisher: FisherOperator, force: np.ndarray, memory: Memory) -> np.ndarray:
        """Return the change of the parameters.

        Args:
            fisher: S on this step's samples, with the Hamiltonian's local values.
            force: Not used, as the local values say more.
            memory: All that lasts from step to step. It is empty at the first.
        """
        parameters, weights = fisher.psi.parameters, fisher.samples.weights
        if fisher.operator is None:
            raise ValueError("AdaptiveSR needs FisherOperator(psi, samples, hamiltonian).")
        if "unit" not in memory:
            memory["unit"], memory["count"] = np.array(energy_unit(fisher.operator)), np.array(0)
            memory["rate"], memory["snapshots"] = np.array(FIRST_RATE), np.array([parameters] * 2)
        count = memory["count"] = np.asarray(memory["count"] + 1)
        sampled = fisher.samples.chains is not None
        draws = fisher.samples.draws[0].size if sampled else math.inf
        energies = fisher.local_values / memory["unit"]
        if sampled:
            energies = _without_outliers(energies, weights, draws)
        values = fisher.centred(energies)
        spread = math.sqrt(weights @ abs(values) ** 2)
        if _has_overshot(weights @ energies.real, spread / math.sqrt(draws), spread, memory):
            return _retreat(memory) - parameters
        if count % min(SNAPSHOT, 1 + count // 10) == 0:
            memory["snapshots"] = np.array([memory["snapshots"][1], parameters])

        cooling = (1 + count / self.anneal) ** -0.5 if sampled else 1.0
        shift = min(self.max_shift, max(LEAST_SHIFT, (SHIFT if sampled else EXACT_SHIFT) * spread))
        last = memory.get("direction", np.zeros_like(parameters))
        along_last = fisher.forward(last)
        # Where draws repeat, the weight sits on a few configurations. Momentum would go on
        # lowering the others after they have dropped out of the sample, and they would be lost.
        momentum = self.momentum * (len(weights) / draws if sampled else 1) ** 2
        rest = values - momentum * along_last
        direction = solve(fisher, fisher.force(rest), shift, self.tolerance, memory, rest)
        direction = direction + momentum * last
        along = fisher.forward(direction)

        # The slope along the last direction, as a share of what it was before that step.
        slope = abs(weights @ (along.conj() * values).real)
        scale = math.sqrt(slope * memory.get("slope", 0))
        agreement = weights @ (along_last.conj() * values).real / scale if scale else 0.0
        # Fewer draws than parameters are overfitted, and the next step's draws do not show it.
        usual = USUAL_RATE * cooling * math.sqrt(min(1, draws / len(parameters)))
        aim = AGREEMENT * (-cooling if memory["rate"] < usual else 1)
        growth = math.exp(GAIN * (np.clip(agreement, -1, 1) - aim))
        rate = min(self.max_rate, float(memory["rate"]) * growth)

        euclidean = fisher.psi.copies * (abs(direction) ** 2).sum()
        length = math.sqrt(weights @ abs(along) ** 2 + EUCLIDEAN * euclidean)
        if rate * length > self.max_length:
            # Cut the direction, not the rate, so that one long step neither lingers nor stalls.
            cut = self.max_length / (rate * length)
            direction, slope = cut * direction, cut * slope
            memory["rate"] = np.asarray(np.minimum(rate, memory["rate"]) * math.exp(-GAIN))
        else:
            memory["rate"] = np.asarray(rate)
        memory["direction"], memory["slope"] = direction, np.asarray(slope)
        return -rate * direction


def _without_outliers(energies: np.ndarray, weights: np.ndarray, draws: float) -> np.ndarray:
    """Pull in local energies next to a zero of ψ, unless a small weight makes up for them."""
    order = np.argsort(energies.real)
    median = energies.real[order[np.searchsorted(np.cumsum(weights[order]), 0.5)]]
    distances = abs(energies - median) * np.minimum(1, weights * draws)
    limit = max(OUTLIER, 5 * weights @ distances)
    return median + (energies - median) / np.maximum(1, distances / limit)


def _has_overshot(energy: float, noise: float, spread: float, memory: Memory) -> bool:
    """Whether the energy is above a bar that follows it down at once, and up only slowly."""
    bar = energy + spread + SETBACK
    old = float(memory.get("bar", bar))
    memory["bar"] = np.array(min(bar, old + (bar - old) / SNAPSHOT))
    return energy - 3 * noise > old


def _retreat(memory: Memory) -> np.ndarray:
    """Forget the latest steps, and return the parameters to go back to."""
    safe = memory["snapshots"][0]
    memory["snapshots"], memory["rate"] = np.array([safe, safe]), np.asarray(memory["rate"] / 2)
    memory["iterations"], memory["restart"] = np.array(0), np.array(True)
    for name in "direction", "slope", "bar":
        memory.pop(name, None)
    return safe

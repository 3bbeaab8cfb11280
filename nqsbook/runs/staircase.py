"""The ferromagnet's spectrum to fourth order in the field, and the small rings that test it."""

from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np

import nqsbook as nq
from nqsbook.runs import paper
from nqsbook.runs.engine.experiment import Experiment, Results
from nqsbook.runs.measures import drop
from nqsbook.runs.training import unsupervised

SIZES, FIELDS, SEEDS = (8, 10, 12), (0.1, 0.2, 0.3, 0.4), (101, 102, 103)

# The criteria.
FACTOR = 2.0  # A height is right if it is within this factor of the prediction.
POWERS, POWER_TOLERANCE = (2, 2, 4), 0.5  # Of h, in the heights of the three plateaus.


def plateaus(sites: int) -> list[slice]:
    """Where the even single flips, the odd ones and the pairs should lie in a spectrum.

    Args:
        sites: The number of spins N.
    """
    edges = accumulate([1, sites, sites, sites * (sites - 1) // 2])
    return [slice(start, stop) for start, stop in pairwise(edges)]


def heights(values: np.ndarray, sites: int) -> np.ndarray:
    """The median eigenvalue of each of the `plateaus`.

    Args:
        values: The eigenvalues, descending.
        sites: The number of spins N.
    """
    return np.array([np.median(values[part]) for part in plateaus(sites)])


def two_flip_spectrum(psi: nq.RBM, field: float) -> np.ndarray:
    """The spectrum of S when perturbation theory weighs up to two flips, and nothing else.

    Args:
        psi: An RBM that was trained on the Ising ring.
        field: The transverse field h.

    Returns:
        All D eigenvalues, descending.
    """
    n, p = psi.sites, (field / 4) ** 2
    weights: dict[tuple[int, ...], float] = {(): 1.0}
    weights |= {(i,): p for i in range(n)}
    for i, k in combinations(range(n), 2):
        weights[i, k] = (4 if k - i in (1, n - 1) else 1) * p**2
    spins = np.array([[-1 if i in flipped else 1 for i in range(n)] for flipped in weights])
    samples = nq.Samples(np.vstack([spins, -spins]), np.tile([*weights.values()], 2))
    return nq.FisherOperator(psi, samples).spectrum()


def predicted_heights(psi: nq.RBM, field: float) -> np.ndarray:
    """The `heights` from perturbation theory: 4Up, 4p, and the pairs of `two_flip_spectrum`.

    Args:
        psi: An RBM that was trained on the Ising ring.
        field: The transverse field h.
    """
    p = (field / 4) ** 2
    u = np.tanh(psi.weights.sum(axis=0))
    pairs = heights(two_flip_spectrum(psi, field), psi.sites)[2]
    return np.array([4 * np.sum(abs(u) ** 2) * p, 4 * p, pairs])


def largest_drops(values: np.ndarray, first: int, last: int, count: int) -> list[int]:
    """The `count` indices from `first` to `last` after which a spectrum drops most, in order.

    Args:
        values: The eigenvalues, descending.
        first: The least index, counting from 1.
        last: The greatest.
        count: How many to give.
    """
    return sorted(sorted(range(first, last + 1), key=lambda k: drop(values, k))[-count:])


def criteria(psi: nq.RBM, field: float, values: np.ndarray) -> dict[str, bool]:
    """Which predictions hold for the true spectrum of a trained ring.

    Args:
        psi: An RBM that was trained on the Ising ring.
        field: The transverse field h.
        values: The eigenvalues, descending.

    Returns:
        By name: the places of the first `drops`, the `end` of the pairs, and the three heights.
    """
    n = psi.sites
    ratios = heights(values, n) / predicted_heights(psi, field)
    close = abs(np.log(ratios)) <= np.log(FACTOR)
    # Odd pairs lengthen the last plateau by at most the M − 1 odd directions that are left.
    end = plateaus(n)[2].stop
    (found,) = largest_drops(values, 3 * n, min(2 * end, nq.rank(values)), 1) or [0]
    return {
        "drops": largest_drops(values, 1, 3 * n - 1, 3) == [1, n + 1, 2 * n + 1],
        "end": end <= found < end + psi.hidden,
        **dict(zip(("even", "odd", "pairs"), map(bool, close))),
    }


@dataclass(frozen=True)
class SmallRings(Experiment):
    """Ising rings trained with exact sums, for as long an imaginary time as the paper's.

    Result: the `parameters`, exact `eigenvalues` and relative `energy_error`, a row for each seed.

    Args:
        sites: The number of spins N.
        field: The transverse field h.
        seeds: Each decides an initial state.
        optimizer: The update rule.
        steps: The length of each run.
    """

    sites: int
    field: float
    seeds: tuple[int, ...] = SEEDS
    optimizer: Any = nq.SR(0.02, paper.SHIFT)
    steps: int = 1000

    def starts(self) -> list[nq.RBM]:
        return [nq.RBM.random(self.sites, paper.ALPHA, seed=seed) for seed in self.seeds]

    def measured(self, results: Results) -> list[tuple[nq.RBM, np.ndarray]]:
        """The trained state of each seed, with its spectrum.

        Args:
            results: Where they are read from, such as a `Store`.
        """
        result = results[self]
        states = map(nq.RBM.with_parameters, self.starts(), result["parameters"], strict=True)
        return [*zip(states, result["eigenvalues"])]

    def compute(self) -> dict[str, Any]:
        hamiltonian = nq.transverse_ising(nq.chain(self.sites), self.field)
        runs = [
            unsupervised(hamiltonian, psi, nq.FullSum(), self.optimizer, self.steps)
            for psi in self.starts()
        ]
        return {
            "parameters": [run.state.parameters for run in runs],
            "eigenvalues": [nq.fisher_spectrum(run.state) for run in runs],
            "energy_error": [1 - run.energy[-1] / nq.ground_energy(hamiltonian) for run in runs],
        }


def powers(results: Results) -> np.ndarray:
    """The power of h that fits each of the `heights`, with a row for each size and seed.

    Args:
        results: Where the small rings are read from, such as a `Store`.
    """
    rows = []
    for sites in SIZES:
        spectra = [results[SmallRings(sites, field)]["eigenvalues"] for field in FIELDS]
        for of_one_seed in zip(*spectra):
            logs = np.log([heights(values, sites) for values in of_one_seed])
            rows.append(np.polyfit(np.log(FIELDS), logs, 1)[0])
    return np.array(rows)


TARGETS = {"staircase": [SmallRings(sites, field) for sites in SIZES for field in FIELDS]}

"""Classical RBMs fitted to the handwritten digits that come with scikit-learn.

The images are the test set of E. Alpaydin and C. Kaynak's "Optical Recognition of Handwritten
Digits" (UCI Machine Learning Repository).
"""

from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

import nqsbook as nq
from nqsbook import classical
from nqsbook.runs import first_order, paper
from nqsbook.runs.engine.experiment import Experiment, Result

METHODS = ("natural gradient", *first_order.ORDINARY)
ADAPTIVE = METHODS[2:]
RATES = first_order.RATES[2:]
# The data's half of the force is not in the span of the model's samples. That part of it is
# multiplied by 1/shift, so the shift must be far larger than SR's.
SHIFT = 0.1
HELD_OUT = 297
MATCHING = 37  # Hidden units that give D = 2469, next to the ring's 2464.


@cache
def digits() -> tuple[np.ndarray, np.ndarray]:
    """Training and held-out images, 8×8 and flattened. A pixel at least half inked is +1."""
    try:
        from sklearn.datasets import load_digits
    except ImportError as error:
        raise RuntimeError("The digits come with scikit-learn: pip install scikit-learn") from error
    images = np.where(load_digits().data >= 8, 1, -1).astype(np.int8)
    images = np.random.default_rng(0).permutation(images)
    images.flags.writeable = False
    return images[HELD_OUT:], images[:HELD_OUT]


def optimizer(method: str, rate: float) -> Any:
    """One of METHODS."""
    return nq.SR(rate, SHIFT) if method == METHODS[0] else first_order.METHODS[method](rate)


def scores(model: nq.RBM) -> list[float]:
    """The exact mean log-likelihood of the training and of the held-out images."""
    logs = classical.log_likelihood(np.concatenate(digits()), model)
    return [float(logs[:-HELD_OUT].mean()), float(logs[-HELD_OUT:].mean())]


def _models(
    rule: Any, hidden: int, samples: int, steps: int, every: int, seed: int
) -> list[nq.RBM]:
    start = classical.independent(digits()[0], hidden, seed=seed)
    models = classical.fit(digits()[0], start, nq.Metropolis(samples, power=1), rule, seed)
    return list(islice(models, 0, steps + 1, every))


@dataclass(frozen=True)
class DigitRace(Experiment):
    """Try each of RATES on one seed, then train from new seeds at the one that fitted best.

    Result: the training likelihood at each rate (`search`), the best `rate`, the `epochs`
    at which `training` and `held_out` likelihoods (seeds, epochs) were taken, and the held-out
    likelihood of independent pixels (`baseline`).
    """

    method: str
    hidden: int = 16
    samples: int = 256
    steps: int = 500
    seeds: int = 5
    seed: int = 0  # The first of them.

    def _scores(self, rate: float, every: int, seed: int) -> list[list[float]]:
        rule = optimizer(self.method, rate)
        return [*map(scores, _models(rule, self.hidden, self.samples, self.steps, every, seed))]

    def compute(self) -> dict[str, Any]:
        search = [self._scores(rate, self.steps, seed=self.seed + 100)[-1][0] for rate in RATES]
        rate, every = RATES[np.argmax(search)], max(1, self.steps // 10)
        curves = np.array([self._scores(rate, every, self.seed + k) for k in range(self.seeds)])
        return {
            "search": search,
            "rate": rate,
            "epochs": np.arange(0, self.steps + 1, every),
            "training": curves[..., 0],
            "held_out": curves[..., 1],
            "baseline": scores(classical.independent(digits()[0], 1, scale=0))[1],
        }


@dataclass(frozen=True)
class DigitSpectrum(Experiment):
    """Train a machine of the ring's size at the rate of `race`, and measure F with 2D samples.

    Result: `eigenvalues`, the number of `distinct` samples and of pixels that are `constant`
    in them, and the last `images` of the chains.
    """

    race: DigitRace
    seed: int = 0
    hidden: int = MATCHING
    steps: int = 1000

    def needs(self) -> tuple[DigitRace]:
        return (self.race,)

    def compute(self, race: Result) -> dict[str, Any]:
        rule = optimizer(self.race.method, float(race["rate"]))
        model = _models(rule, self.hidden, self.race.samples, self.steps, self.steps, self.seed)[-1]
        # One chain hardly moves from digit to digit, so many short ones stand in for mixing.
        samples = nq.sample(model, nq.Metropolis(2 * model.size, chains=256, power=1), self.seed)
        assert samples.chains is not None
        return {
            "eigenvalues": nq.FisherOperator(model, samples).spectrum(),
            "distinct": len(samples.spins),
            "constant": int((samples.spins == samples.spins[0]).all(axis=0).sum()),
            "images": samples.spins[samples.chains[:16, -1]],
        }


RACES = {method: DigitRace(method) for method in METHODS}
# For the ledger: the search and the race again, from more and other seeds.
COUNTED = {
    m: DigitRace(m, seeds=60 if m in ADAPTIVE else 15, seed=32_000) for m in (METHODS[0], *ADAPTIVE)
}
SPECTRA = {
    method: [DigitSpectrum(RACES[method], seed) for seed in paper.SEEDS]
    for method in ("Adam", "natural gradient")
}
# For the ledger: ten other seeds for each method.
COUNTED_SPECTRA = [DigitSpectrum(RACES[m], seed) for m in SPECTRA for seed in range(35_000, 35_010)]
RINGS = {field: paper.ring(field).spectrum() for field in (0.6, 1.0, 2.0)}

TARGETS: dict[str, list[Experiment]] = {
    "digits": [*RACES.values()],
    "digits-counted": [*COUNTED.values()],
    "digit-spectra-counted": [*COUNTED_SPECTRA],
    "digit-spectra": [*(run for runs in SPECTRA.values() for run in runs), *RINGS.values()],
}

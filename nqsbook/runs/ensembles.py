"""The paper's runs again from new seeds, on which the ledger's intervals rest.

Member k of an ensemble repeats some of the book's experiments with seeds that no other run uses,
one for training and another for measuring.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

from nqsbook.runs import flat_minima, gibbs, paper, ring, small, steps, xxz
from nqsbook.runs.engine.experiment import Experiment, Result, Results
from nqsbook.runs.engine.schedule import with_needs
from nqsbook.runs.engine.seeds import moved
from nqsbook.runs.engine.store import MissingResultError
from nqsbook.runs.training import RandomState, Repetition, Spectrum, Training
from nqsbook.runs.true_spectra import TrueSpectrum

SEEDS, FIG2_SEEDS, MOST_SEEDS = 5, 10, 60
FIRST_SEED, SPACING = 10_000, 1000


@cache
def member(run: Any, k: int) -> Any:
    """The experiment that stands for one of the book's in member k of an ensemble."""
    offset = FIRST_SEED + SPACING * k
    if isinstance(run, Training):
        settings = run.model, run.optimizer, run.sampler, run.steps, run.seed + offset, run.alpha
        return Repetition(*settings, measured=run.keep if _is_drawn(run) else ())
    if _is_on_the_way(run):
        return member(run.source, k)
    measuring = 0 if isinstance(run, RandomState) else Repetition.measuring_seed
    return moved(run, offset + measuring, lambda part: member(part, k))


def _is_drawn(run: Training) -> bool:
    """Whether the paper shows the run's spectra on the way."""
    return (
        len(run.model.shape) == 2 or run.model.kind == "xxz" or run.model.coupling in paper.FIELDS
    )


def _is_on_the_way(run: Any) -> bool:
    return isinstance(run, Spectrum) and run.epoch in getattr(run.source, "keep", ())


@dataclass(frozen=True)
class Member:
    """Member k of every ensemble, read by the names of the book's own experiments."""

    results: Results
    k: int

    def __getitem__(self, run: Any) -> Result:
        try:
            result = self.results[member(run, self.k)]
        except MissingResultError:
            if not isinstance(run, Spectrum) or run.vectors:
                raise
            return self[replace(run, vectors=True)]  # The same samples give the same eigenvalues.
        if not _is_on_the_way(run):
            return result
        values = 10 ** (result[f"millidecades_{run.epoch}"] / 1000)
        return Result({"eigenvalues": values}, result.about)


def _with_vectors(runs: Sequence[Training]) -> list[Experiment]:
    return [runs[0].spectrum(0), *(run.spectrum(vectors=True) for run in runs)]


def _spectra(runs: Sequence[Training]) -> list[Experiment]:
    return [run.spectrum(epoch) for run in runs for epoch in (0, run.steps)]


_RINGS = [*map(paper.ring, paper.FIELDS)]
_PARAMAGNET = paper.ring(steps.PARAMAGNET).spectrum()
_XXZ = [*map(paper.xxz, paper.DELTAS)]

# By target: the book's experiments that each member repeats.
ENSEMBLES: dict[str, list[Experiment]] = {
    "fig2-seeds": [
        *_with_vectors(_RINGS),
        ring.NearlyAligned(_RINGS[0]),
        *map(ring.SpinCorrelations, _RINGS),
    ],
    "fig2-details-seeds": [
        TrueSpectrum(paper.ring(0.6)),
        steps.PairContent(_PARAMAGNET),
        steps.WeightBlock(_PARAMAGNET),
    ],
    "small-seeds": [
        *(small.SUMMED, small.SAMPLED, small.SIGNED, small.SYMMETRIC, small.BROKEN),
        *(run.spectrum() for run in small.NEAR_CRITICAL),
        *gibbs.COLD_RANKS,
    ],
    "fields-seeds": [paper.ring(h).spectrum() for h in paper.ALL_FIELDS if h not in paper.FIELDS],
    "fig3-seeds": [
        *_with_vectors([*map(paper.square, paper.SQUARE_FIELDS)]),
        TrueSpectrum(paper.square(1.5)),
    ],
    "fig4-seeds": [gibbs.SampledGibbs(gibbs.SIDE, beta) for beta in gibbs.PAPER_BETAS],
    "fig5-seeds": [
        *_spectra(_XXZ),
        *map(xxz.FirstForce, _XXZ),
        xxz.Polarisation(_XXZ[0]),
        TrueSpectrum(_XXZ[0]),
    ],
    "fig8-seeds": [
        paper.ring(h, sites=n).spectrum() for n in paper.SIZES[1:] for h in paper.FIELDS
    ],
    "fig9-seeds": [
        *_spectra([*map(xxz.exact, xxz.EXACT_DELTAS)]),
        xxz.Polarisation(xxz.exact(-1.0)),
    ],
    "alphas-seeds": _spectra([steps.with_alpha(a) for a in steps.ALPHAS if a != paper.ALPHA]),
    "sr-rates-seeds": [paper.ring_sr(h, r) for h in paper.SR_RATE_FIELDS for r in paper.SR_RATES],
    "flat-minima-seeds": [*flat_minima.SAMPLED.values()],
}

# These have as many members as Fig. 2. With five, the last two left claims undecided.
DOUBLED = "fig2-seeds", "fig5-seeds", "alphas-seeds"

TARGETS = {
    name: [member(run, k) for k in range(FIG2_SEEDS if name in DOUBLED else SEEDS) for run in runs]
    for name, runs in ENSEMBLES.items()
}

# In two claims a single run still straddled the criterion, so it has these further members.
# Those from 20 to 24 would share their seeds with the first-order trials.
FURTHER = {
    paper.ring(1.4).spectrum(): range(10, 20),
    **dict.fromkeys(_spectra([steps.with_alpha(1)]), range(30, MOST_SEEDS)),
}
TARGETS["further-seeds"] = [member(run, k) for run, members in FURTHER.items() for k in members]


def originals() -> dict[str, list[Experiment]]:
    """By the name of each member, the book's runs whose work it repeats."""
    found: dict[str, list[Experiment]] = {}
    for run in with_needs(run for runs in ENSEMBLES.values() for run in runs).values():
        epochs = getattr(member(run, 0), "measured", ())
        parts = [run, *(cast(Training, run).spectrum(epoch) for epoch in epochs)]
        found |= {member(run, k).name: parts for k in range(MOST_SEEDS)}
    return found

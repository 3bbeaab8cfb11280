"""Results that should change the verdict of each claim about the SR runs."""

from dataclasses import replace

import numpy as np

from nqsbook.runs import paper, small, xxz
from nqsbook.runs.training import Spectrum, Training


def with_values(**changes):
    """Replace named arrays, each by a function of itself and the experiment."""

    def wrong(results, run):
        result = results[run]
        return {k: changes[k](v, run) if k in changes else v for k, v in result.items()}

    return wrong


def spectra(change):
    return with_values(eigenvalues=change)


def at_field(choose):
    """Show the ring at the field `choose(h)` in place of that at h."""

    def moved(run):
        if isinstance(run, Training):
            return paper.ring(choose(run.model.coupling))
        if hasattr(run, "run"):
            return replace(run, run=moved(run.run))
        return (
            replace(run, source=moved(run.source))
            if isinstance(run, Spectrum) and run.epoch
            else run
        )

    return lambda results, run: results[moved(run)]


def at_epoch(epoch, instead):
    return lambda results, run: results[run.source.spectrum(instead) if run.epoch == epoch else run]


def smooth(values, run):
    return np.geomspace(10, 1e-7, len(values))


def stepped(values, run):
    return np.where(np.arange(len(values)) < 100, values, values / 100)


def kink_of_the_symmetric(values, run):
    return smooth(values, run) if run == small.BROKEN else values


def instead(shown):
    return lambda results, run: results[shown.get(run, run)]


def at_next_delta(results, run):
    """The spectra of Fig. 5, each from the run at another Δ."""
    if not run.epoch:
        return results[run]
    return results[paper.xxz((run.source.model.coupling + 2) % 3 - 1).spectrum(run.epoch)]


def next_exact_delta(results, run):
    """Each run of Fig. 9 in place of the one before it."""
    model = getattr(run.source, "model", None)
    if not model:
        return results[run]
    return results[xxz.exact((model.coupling + 2) % 4 - 1).spectrum(run.epoch)]


TOO_HIGH = with_values(energy=lambda energy, run: 0.99 * energy)
SMOOTH, TENFOLD = spectra(smooth), spectra(lambda values, run: 10 * values)
ENTANGLED = with_values(entanglement=lambda entropy, run: np.full_like(entropy, 3.0))
NEAR_CRITICAL = [run.spectrum() for run in small.NEAR_CRITICAL]

WRONG = {
    "ring-energy": TOO_HIGH,
    "ring-speed": at_field(lambda h: round(2 - h, 1)),
    "ring-spectra": at_field(lambda h: 2.0 if h <= 1 else 0.6),
    "ring-pushed-up": at_epoch(25, instead=0),
    "ring-universal-start": at_epoch(25, instead=2000),
    "ring-rank-one": with_values(stray=lambda stray, run: 0.01),
    "ring-singular": at_field(lambda h: 1.0),
    "ring-smooth": at_field(lambda h: 2.0),
    "ring-step": at_field(lambda h: 1.0),
    "ring-settles": at_epoch(25, instead=0),
    "ring-exponential": spectra(lambda values, run: np.arange(1.0, len(values) + 1) ** -2),
    "ring-ranks": at_field(lambda h: 1.0),
    "random-steps": TENFOLD,
    "steps-any-alpha": SMOOTH,
    "steps-symmetric-subspace": with_values(share=lambda share, run: share[::-1]),
    "steps-weight-block": lambda results, run: results[run.spectrum],
    "ring-entanglement": at_field(lambda h: 2.0),
    "weights-say-little": at_field(lambda h: 1.0),
    "ring-diagonal": with_values(diagonal=lambda diagonal, run: diagonal + 1e-3),
    "learned-ghz": with_values(stray=lambda stray, run: 0.01),
    "ring-sizes": spectra(lambda values, run: values * 10.0**run.source.model.sites),
    "square-energy": TOO_HIGH,
    "square-spectra": TENFOLD,
    "square-phases": SMOOTH,
    "xxz-energy": TOO_HIGH,
    "xxz-slow-start": with_values(norm=lambda norm, run: 1.0),
    "xxz-spectra": at_next_delta,
    "xxz-ferromagnet": SMOOTH,
    "xxz-small-step": SMOOTH,
    "exact-spectra": next_exact_delta,
    "exact-gapped-smooth": spectra(stepped),
    "exact-ferromagnet": with_values(mean=lambda mean, run: np.ones_like(mean)),
    "prediction-universal": at_field(lambda h: 1.0),
    "prediction-product": ENTANGLED,
    "prediction-rank": SMOOTH,
    "prediction-kinks": at_field(lambda h: 1.0),
    "ring-diagonal-large": with_values(diagonal=lambda diagonal, run: diagonal / 100),
    "ring-correlations": at_field(lambda h: 2.0),
    "prediction-smooth": spectra(smooth),
    "kinks-from-flip": spectra(kink_of_the_symmetric),
    "rank-needs-size": instead(dict(zip(NEAR_CRITICAL, NEAR_CRITICAL[::-1]))),
    "xxz-chains-fail": instead({small.SAMPLED: small.SIGNED}),
    "xxz-chains-cured": instead({small.SIGNED: small.SAMPLED}),
}

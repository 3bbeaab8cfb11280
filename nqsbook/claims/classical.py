"""What the paper and the slides say about classical machine learning."""

import numpy as np

from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import each_seed, median
from nqsbook.runs import Results
from nqsbook.runs.classical import ADAPTIVE, COUNTED, COUNTED_SPECTRA, RACES, RINGS


def _upper_half(spectrum: np.ndarray) -> np.ndarray:
    """log10 of the 1232 largest eigenvalues. Further down, the sample count sets them."""
    return np.log10(np.maximum(spectrum[:1232], 1e-12))


def steepest_fall(spectrum: np.ndarray) -> float:
    """The most decades that the upper half loses between an index k ≥ 10 and 1.1 k."""
    logs = _upper_half(spectrum)
    k = np.arange(10, len(logs) * 10 // 11 + 1)
    return float((logs[k - 1] - logs[k * 11 // 10 - 1]).max())


def shape_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The median distance in log10 between two upper halves, after the best overall scaling."""
    difference = _upper_half(first) - _upper_half(second)
    return float(np.median(abs(difference - np.median(difference))))


def _digit_spectra(results: Results) -> list[np.ndarray]:
    return [results[run]["eigenvalues"] for run in COUNTED_SPECTRA]


@claim(
    id="classical-smooth",
    source="slides",
    statement="In classical machine learning the Fisher spectrum is usually smooth.",
    published="A closing remark, with no data.",
    criterion="In the median of 20 RBMs fitted to digits, the top 1232 eigenvalues never fall by a "
    "decade between an index k ≥ 10 and 1.1 k, as the ring's do at h = 2.",
    kind="interpretation",
    evidence="classical#The spectrum",
)
def classical_smooth(results: Results) -> Finding:
    falls = median([*map(steepest_fall, _digit_spectra(results))])
    step = steepest_fall(results[RINGS[2.0]]["eigenvalues"])
    return Finding(
        "For 20 RBMs fitted to digits, the steepest fall in the upper half of the spectrum, from "
        f"an index k to 1.1 k, is {falls:.2f} decades, against {step:.2f} for the ring at h = 2.",
        (falls < 1) & (step >= 1),
    )


@claim(
    id="critical-like-classical",
    source="slides",
    statement="The spectrum at h = 1 resembles that of a classical model which has learned images.",
    published="By comparison with the literature (also Section II). No classical model is shown.",
    criterion="Up to a factor, the top 1232 eigenvalues of 20 RBMs fitted to digits are within "
    "0.3 decades of those at h = 1, and nearer to them than to those at h = 0.6 or 2. Qualified if "
    "they are only nearer.",
    kind="interpretation",
    evidence="classical#The spectrum",
)
def critical_like_classical(results: Results) -> Finding:
    def measure(seed: Results) -> np.ndarray:
        rings = [seed[run]["eigenvalues"] for run in RINGS.values()]
        return np.array([[shape_distance(each, ring) for ring in rings] for each in digits])

    digits = _digit_spectra(results)
    apart = np.median(each_seed(results, measure), axis=0)
    ordered, critical, disordered = median(apart)
    nearer = median(apart[:, 1] - apart[:, ::2].min(axis=1)) < 0
    return Finding(
        f"After the best overall scaling, the spectra of 20 RBMs fitted to digits lie "
        f"{critical:.2f} decades from the ring's at h = 1, {ordered:.2f} from that at h = 0.6 and "
        f"{disordered:.2f} from that at h = 2.",
        nearer & (critical < 0.3),
        nearer,
        "Both are smooth, but the shapes differ, and the paramagnet's is about as near.",
    )


def gains(results: Results, method: str, races: dict = RACES) -> np.ndarray:
    """Each seed's last held-out log-likelihood above that of independent pixels."""
    race = results[races[method]]
    return race["held_out"][:, -1] - race["baseline"]


@claim(
    id="first-order-works-classically",
    source="slides",
    statement="In classical machine learning RMSProp, AdaGrad and Adam work very well.",
    published="A closing remark, with no data.",
    criterion="On the digits, in 500 steps at a searched rate, each method gains at least 90% of "
    "the held-out log-likelihood that natural gradient gains over independent pixels. Qualified if "
    "each gains half.",
    kind="interpretation",
    evidence="classical#First-order methods against the natural gradient",
)
def first_order_works_classically(results: Results) -> Finding:
    natural = np.median(gains(results, "natural gradient", COUNTED))
    shares = median(np.transpose([gains(results, name, COUNTED) / natural for name in ADAPTIVE]))
    return Finding(
        f"On held-out digits, natural gradient gains {natural:.1f} nats of log-likelihood an image "
        f"over independent pixels. AdaGrad, RMSProp and Adam reach {shares:.0%} of that.",
        (shares >= 0.9) & (natural > 0),
        (shares >= 0.5) & (natural > 0),
        "They all learn, but not all come within a tenth of the natural gradient.",
    )

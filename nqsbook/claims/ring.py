"""What the paper and the slides say about learning the Ising ring."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nqsbook.claims import common
from nqsbook.claims.common import KINK, SMOOTH, TOP, WINDOW, listed
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import Interval, typical, typical_of_each
from nqsbook.geometry.measures import rank
from nqsbook.runs import Results, measures
from nqsbook.runs.measures import drop, eigenvalues, gap, largest_drop, spread
from nqsbook.runs.paper import ALL_FIELDS, FIELDS, SITES, ring
from nqsbook.runs.ring import NearlyAligned, SpinCorrelations, exact_correlations
from nqsbook.runs.true_spectra import true_eigenvalues

STEP, SIZE = measures.second_step(SITES), ring(0.0).size
RINGS, GHZ = [*map(ring, FIELDS)], NearlyAligned(ring(0.0))
PUBLISHED_RANKS = (78, 242, 726, 1698, 2464)
PAPER, START = "ising-ring#The paper's ring", "ising-ring#The start is universal"
SHAPES = "ising-ring#Three phases, three shapes"

ring_claim = partial(claim, ensembles="fig2-seeds")


def of_spectra(
    results: Results, fields: Sequence[float], measure: Callable[[np.ndarray], Any]
) -> Interval:
    """A measure of the ring's last sampled spectrum at each field, over the seeds."""
    return typical_of_each(results, lambda seed, h: measure(eigenvalues(seed, ring(h))), fields)


def stray_weight(seed: Results) -> float:
    """The weight off the two aligned configurations at h = 0.

    It is summed up to two walls. Every wall costs 2, so the energy of the last steps bounds it too.
    """
    bound = measures.energy_error(seed, GHZ.run) * SITES / 4
    return max(float(seed[GHZ]["stray"]), bound)


def movement(results: Results, top: int | None) -> Interval:
    """The larger distance between the spectra of epochs 25 and 2000, at h = 1.4 and 2."""
    return typical(
        results,
        lambda seed: max(
            gap(eigenvalues(seed, r, 25), eigenvalues(seed, r), top) for r in RINGS[3:]
        ),
    )


@ring_claim(
    id="ring-energy",
    source="Fig. 2a",
    statement="SR finds the ground state of the Ising ring at every field.",
    published="The rescaled energy falls to 0 at h = 0, 0.6, 1, 1.4 and 2.",
    criterion=common.ENERGY_CRITERION,
    evidence=PAPER,
)
def ring_energy(results: Results) -> Finding:
    return common.energies_found(results, RINGS)


@ring_claim(
    id="ring-speed",
    source="Fig. 2a",
    statement="The energy falls faster in a stronger field.",
    published="It halves in 28, 19, 11, 7 and 5 steps at h = 0, 0.6, 1, 1.4 and 2.",
    criterion="The time to halve falls with h, and is within a factor of 1.2 of the published one "
    "at every h. Qualified if it only falls.",
    evidence=PAPER,
)
def ring_speed(results: Results) -> Finding:
    def times(seed: Results) -> list[float]:
        return [measures.half_time(run.rescaled_energy(seed)) for run in RINGS]

    ours, falls = typical(results, times), typical(results, lambda s: np.diff(times(s)).max()) < 0
    theirs = [measures.half_times(results, "fig2", run)[1] for run in RINGS]
    measured = f"At h = {listed(FIELDS)} the rescaled energy halves in {ours:.1f} steps."
    return Finding(measured, falls & ours.near(theirs, 1.2), falls)


@ring_claim(
    id="ring-spectra",
    source="Fig. 2b",
    statement="Training the Ising ring gives the published spectra.",
    published="Spectra at five epochs for each of five fields.",
    criterion=f"Among the top {TOP} eigenvalues. {common.SPECTRA_CRITERION}",
    evidence=PAPER,
)
def ring_spectra(results: Results) -> Finding:
    return common.spectra_match(results, "fig2", RINGS)


@ring_claim(
    id="ring-pushed-up",
    source="Fig. 2b, slides",
    statement="The first steps push the eigenvalues up.",
    published="The second plateau rises by about three decades in 25 steps.",
    criterion="At all five fields, the median of the eigenvalues from N+1 to N(N+1)/2 grows at "
    "least 100-fold by epoch 25.",
    evidence=START,
)
def ring_pushed_up(results: Results) -> Finding:
    def least_growth(seed: Results) -> float:
        plateaus = [
            [np.median(eigenvalues(seed, r, e)[SITES:STEP]) for e in (0, 25)] for r in RINGS
        ]
        return min(after / before for before, after in plateaus)

    growth = typical(results, least_growth)
    return Finding(
        f"From epoch 0 to 25 the second plateau (the median of eigenvalues {SITES + 1} to {STEP}) "
        f"grows {growth:.0f}-fold, at the field where it grows least.",
        growth >= 100,
    )


@ring_claim(
    id="ring-universal-start",
    source="Fig. 2b, slides",
    statement="The first 25 steps or so are the same for every field.",
    published="Similar spectra at epoch 25, and different ones at convergence.",
    criterion="At epoch 25 the whole spectra of any two fields are within 0.3 decades. Qualified "
    f"if the top {TOP} eigenvalues are. Either way, those must differ by more at epoch 2000.",
    kind="interpretation",
    evidence=START,
)
def ring_universal_start(results: Results) -> Finding:
    def spreads(seed: Results) -> list[float]:
        early = [eigenvalues(seed, run, 25) for run in RINGS]
        return [spread(early, None), spread(early), spread(eigenvalues(seed, r) for r in RINGS[1:])]

    whole, top, late = typical(results, spreads)
    return Finding(
        f"At epoch 25 two fields differ by up to {top:.2f} decades in the top {TOP} eigenvalues, "
        f"and {whole:.2f} in the whole spectrum. At epoch 2000 the top {TOP} differ by up to "
        f"{late:.2f}, leaving out h = 0.",
        (whole <= 0.3) & (late > 0.3),
        (top <= 0.3) & (late > 0.3),
        "The small eigenvalues already depend on the field at epoch 25.",
    )


@ring_claim(
    id="ring-rank-one",
    source="Fig. 2b, Eq. 22",
    statement="At h = 0 the ground state's S has rank 1, and training approaches it.",
    published="Rank 1, derived for the two aligned configurations.",
    criterion="Under 0.001 of the weight is off the two aligned configurations, and λ₂/λ₁ is under "
    "0.001 for S summed over the configurations with up to two domain walls.",
    kind="theorem",
    evidence="ising-ring#Exercise 2",
)
def ring_rank_one(results: Results) -> Finding:
    stray = typical(results, stray_weight)
    second = typical(results, lambda seed: 1 / drop(seed[GHZ]["eigenvalues"], 1))
    return Finding(
        f"The trained state has {stray:.1e} of its weight off the two aligned configurations, and "
        f"λ₂/λ₁ is {second:.1e}.",
        (stray < 1e-3) & (second < 1e-3),
    )


@claim(
    id="ring-singular",
    source="Fig. 2b, slides",
    statement="In the ferromagnet the converged S is singular, because |ψ|² is peaked.",
    published="Rank 726 of 2464 at h = 0.6.",
    criterion="At h = 0.6 the true S has a rank below D/2. So has that from 2 × D samples, whose "
    "rank is above 0.99 D at h = 1, 1.4 and 2. Qualified if only the sampled S is singular.",
    kind="interpretation",
    evidence="true-spectra#The paper's states, measured again",
    ensembles="fig2-seeds fig2-details-seeds",
)
def ring_singular(results: Results) -> Finding:
    ranks = of_spectra(results, FIELDS[1:], rank)
    distinct = typical(results, lambda seed: measures.distinct(seed, ring(0.6)))
    true = typical(results, lambda seed: rank(true_eigenvalues(seed, ring(0.6))))
    sampled = (ranks[0] < SIZE / 2) & (ranks[1:] > 0.99 * SIZE)
    return Finding(
        f"At h = 0.6 the true S has rank {true:.0f} of {SIZE}. The sampled one has rank "
        f"{ranks[0]:.0f}, from {distinct:.0f} distinct samples. At h = 1, 1.4 and 2 the sampled "
        f"ranks are {ranks[1:]:.0f}.",
        sampled & (true < SIZE / 2),
        sampled,
        "Only the sample is singular: its rank counts the distinct configurations drawn.",
    )


@ring_claim(
    id="ring-smooth",
    source="Fig. 2c, slides",
    statement="At the critical point the converged spectrum is smooth.",
    published="No drop at h = 1.",
    criterion=f"No eigenvalue from index N to N(N+1) is {SMOOTH} times the next.",
    evidence=SHAPES,
)
def ring_smooth(results: Results) -> Finding:
    (ratio,) = of_spectra(results, [1.0], lambda values: largest_drop(values, SITES)[1])
    return Finding(f"At h = 1 the largest drop {WINDOW} is {ratio:.2f}-fold.", ratio < SMOOTH)


@ring_claim(
    id="ring-step",
    source="Fig. 2c, slides",
    statement="In the paramagnet the drop at N(N+1)/2 survives training, and that at N does not.",
    published="At h = 2, eigenvalue 406 is 4.08e-2 and the next 1.38e-3: a ratio of 30.",
    criterion="At h = 1.4 and 2, the largest drop from index N to N(N+1) is after index 406 and at "
    f"least {KINK:g}-fold, and that after index N is below {SMOOTH}. Qualified if so at h = 2.",
    evidence=SHAPES,
)
def ring_step(results: Results) -> Finding:
    found = of_spectra(results, (1.4, 2.0), lambda v: (*largest_drop(v, SITES), drop(v, SITES)))
    weak, strong = (k.near(STEP) & (ratio >= KINK) & (first < SMOOTH) for k, ratio, first in found)
    return Finding(
        f"At h = 1.4 and 2 the largest drops are {found[:, 1]:.1f}-fold, after indices "
        f"{found[:, 0]:.0f}. Those after index N are {found[:, 2]:.2f}-fold.",
        weak & strong,
        strong,
    )


@ring_claim(
    id="ring-settles",
    source="Fig. 2b",
    statement="In the paramagnet the eigenvalues almost do not change after the first stage.",
    published="Stated in words, for h > 1.",
    criterion="At h = 1.4 and 2, the whole spectra of epochs 25 and 2000 are within 0.3 decades. "
    f"Qualified if the top {TOP} eigenvalues are.",
    kind="interpretation",
    evidence=PAPER,
)
def ring_settles(results: Results) -> Finding:
    whole, top = movement(results, None), movement(results, TOP)
    return Finding(
        f"From epoch 25 to 2000, at h = 1.4 and 2, the top {TOP} eigenvalues move by up to "
        f"{top:.2f} decades, and the whole spectrum by {whole:.2f}.",
        whole <= 0.3,
        top <= 0.3,
        "The small eigenvalues go on moving after epoch 25.",
    )


def _fits(values: np.ndarray) -> tuple[float, float]:
    """R² of an exponential for the last three quarters, and its lead over that of a power law."""
    index = np.arange(len(values[values > measures.FLOOR])) + 1
    index = index[len(index) // 4 :]
    line, power = (
        np.corrcoef(x, np.log(values[index - 1]))[0, 1] ** 2 for x in (index, np.log(index))
    )
    return line, line - power


@ring_claim(
    id="ring-exponential",
    source="Fig. 2b",
    statement="The converged eigenvalues decay exponentially.",
    published="Stated in words. On the published curves the fits explain 94% to 99%.",
    criterion="At each h > 0, over the last three quarters of the eigenvalues above 1e-8, an "
    "exponential explains 90% of the variance of log λ, and a power law at most 2% more. Qualified "
    "if only the first holds.",
    kind="interpretation",
    evidence=PAPER,
)
def ring_exponential(results: Results) -> Finding:
    found = of_spectra(results, FIELDS[1:], _fits)
    line, lead = found[:, 0], found[:, 1]
    return Finding(
        f"At h = {listed(FIELDS[1:])} an exponential explains {line:.0%} of the variance. Its lead "
        f"over a power law is {lead:.1%}.",
        (line >= 0.9) & (lead >= -0.02),
        line >= 0.9,
        "An exponential does not fit the tail at every field, or a power law fits it better.",
    )


@claim(
    id="ring-ranks",
    source="Section IV",
    statement="The rank of the converged, sampled S grows with the field through the ferromagnet.",
    published=f"Ranks of {listed(PUBLISHED_RANKS)} at h = 0.2, 0.4, … 1.",
    criterion="With 2 × D samples the rank rises from each h to the next, and is within a "
    "factor of 1.5 of each published one. Qualified if it only rises.",
    evidence="physics-or-sampling#The rank counts samples",
    ensembles="fig2-seeds fields-seeds",
)
def ring_ranks(results: Results) -> Finding:
    def ranks(seed: Results) -> list[int]:
        return [rank(eigenvalues(seed, ring(h))) for h in ALL_FIELDS if 0 < h <= 1]

    found, rises = typical(results, ranks), typical(results, lambda s: np.diff(ranks(s)).min()) > 0
    measured = f"At h = 0.2, 0.4, … 1 the sampled ranks are {found:.0f}."
    return Finding(measured, rises & found.near(PUBLISHED_RANKS, 1.5), rises)


@ring_claim(
    id="ring-correlations",
    source="main text",
    statement="The learned states have the spin correlations of the ground state.",
    published="Reported as a check.",
    criterion="At all five fields and every distance, ⟨Z_i Z_j⟩ is within 0.02 of the exact value. "
    "Qualified if within 0.05.",
    evidence="ising-ring#Ten new seeds",
)
def ring_correlations(results: Results) -> Finding:
    def errors(seed: Results) -> list[float]:
        exact = (exact_correlations(SITES, field) for field in FIELDS)
        return [abs(seed[SpinCorrelations(r)]["zz"] - zz).max() for r, zz in zip(RINGS, exact)]

    error = typical(results, errors)
    measured = f"At h = {listed(FIELDS)} the largest error of ⟨Z_i Z_j⟩ is {error:.3f}."
    return Finding(measured, error <= 0.02, error <= 0.05)

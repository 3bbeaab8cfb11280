"""What the paper and the slides say about the drops, the eigenvectors and the weights."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nqsbook.claims.common import KINK, TOP, WINDOW, listed
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import Interval, each_seed, median, typical, typical_of_each
from nqsbook.claims.ring import GHZ, RINGS, SIZE, STEP, ring_claim, stray_weight
from nqsbook.runs import Results, measures, steps
from nqsbook.runs.measures import couplings, drop, eigenvalues, gap, largest_drop, overlap
from nqsbook.runs.paper import FIELDS, SITES, SIZES, ring
from nqsbook.runs.training import Training

PARAMAGNET = ring(steps.PARAMAGNET)

detail_claim = partial(claim, ensembles="fig2-details-seeds")


def margin(
    results: Results, runs: Sequence[Training], read: Callable[[Results, Training], np.ndarray]
) -> Interval:
    """Whether a reading tells some runs apart: it does if this is above 1.

    Each run is compared with the runs of the seed before. The margin is the Euclidean distance
    to the nearest other run over that to the same one, for the run where that is least.
    """
    readings = np.array(each_seed(results, lambda s: [read(s, run).ravel() for run in runs]))
    apart = np.linalg.norm(readings[:, :, None] - np.roll(readings, 1, axis=0)[:, None], axis=-1)
    same = np.diagonal(apart, axis1=1, axis2=2).clip(1e-12)
    other = np.where(np.eye(len(runs)), np.inf, apart).min(axis=2)
    return median((other / same).min(axis=1))


def top_logs(seed: Results, run: Training) -> np.ndarray:
    """log10 of the leading eigenvalues, with the foot of the published plots as their floor."""
    return np.log10(eigenvalues(seed, run)[:TOP].clip(measures.FLOOR))


@ring_claim(
    id="random-steps",
    source="Appendix C",
    statement="A small random RBM has N eigenvalues near 1 and N(N−1)/2 of order σ².",
    published="Sharp drops after indices 28 and 406, derived by perturbation theory.",
    criterion="The sampled spectrum drops at least 100-fold after both indices, and up to the "
    "second it is within 0.1 decades of perturbation theory.",
    kind="theorem",
    evidence="steps#The untrained RBM",
)
def random_steps(results: Results) -> Finding:
    def measure(seed: Results) -> tuple[float, float]:
        values, start = eigenvalues(seed, PARAMAGNET, 0), PARAMAGNET.start
        theory = steps.perturbative_spectrum(start.unpack(seed[start], 0))
        return min(drop(values, SITES), drop(values, STEP)), gap(values, theory, STEP)

    least, away = typical(results, measure)
    return Finding(
        f"The smaller of the drops after indices {SITES} and {STEP} is {least:.0f}-fold. The top "
        f"{STEP} eigenvalues lie {away:.3f} decades from perturbation theory.",
        (least >= 100) & (away <= 0.1),
    )


@claim(
    id="steps-any-alpha",
    source="Section II A",
    statement="The drops at N and N(N+1)/2 do not depend on the number of hidden units.",
    published="Stated without a figure.",
    criterion="For α = 1, 2, 3 and 4, the untrained spectrum drops at least 10-fold after both "
    "indices, and at h = 2 the trained one has its largest drop from N to N(N+1) after index "
    f"406, of at least {KINK:g}. Qualified if this holds for α ≥ 2.",
    kind="interpretation",
    evidence="steps#Hidden units do not move the drop",
    ensembles="fig2-seeds alphas-seeds",
)
def steps_any_alpha(results: Results) -> Finding:
    def measure(seed: Results, run: Training) -> tuple[float, ...]:
        first = min(drop(eigenvalues(seed, run, 0), k) for k in (SITES, STEP))
        return first, *largest_drop(eigenvalues(seed, run), SITES)

    found = typical_of_each(results, measure, map(steps.with_alpha, steps.ALPHAS))
    every, wide = (
        (part[:, 0] >= 10) & part[:, 1].near(STEP) & (part[:, 2] >= KINK)
        for part in (found, found[1:])
    )
    return Finding(
        f"For α = {listed(steps.ALPHAS)}, the smaller of the two untrained drops is "
        f"{found[:, 0]:.0f}-fold. After training at h = 2, the largest drop {WINDOW} is "
        f"{found[:, 2]:.1f}-fold, after index {found[:, 1]:.0f}.",
        every,
        wide,
        "With α = 1 the trained drop is weak or out of place.",
    )


@detail_claim(
    id="steps-symmetric-subspace",
    source="Section II A, slides",
    statement="The drop at N(N+1)/2 results from a symmetry of the parametrisation.",
    published="S has no support on the antisymmetric subspace.",
    criterion="At h = 2, the symmetric functions x_i and x_i x_k = x_k x_i explain on average at "
    "least 90% of each of the first N(N+1)/2 modes of S, and at most 20% of as many after them.",
    kind="interpretation",
    evidence="steps#The symmetric subspace",
)
def steps_symmetric_subspace(results: Results) -> Finding:
    run = steps.PairContent(PARAMAGNET.spectrum())
    above, below = typical(results, lambda seed: seed[run]["share"].reshape(2, -1).mean(axis=1))
    measured = (
        f"At h = 2, single spins and their symmetric products explain on average {above:.1%} of "
        f"the variance of the first {STEP} modes of S, and {below:.1%} of that of the next {STEP}."
    )
    return Finding(measured, (above >= 0.9) & (below <= 0.2))


@detail_claim(
    id="steps-weight-block",
    source="Appendix D",
    statement="At h = 2 the weight block of S alone has a drop at N(N−1)/2.",
    published="A drop after index 378, for N = 28.",
    criterion=f"Its largest drop from index N to N(N+1) is after index 378, and at least {KINK:g}.",
    evidence="steps#Exercise 2",
)
def steps_weight_block(results: Results) -> Finding:
    run = steps.WeightBlock(PARAMAGNET.spectrum())
    index, ratio = typical(results, lambda seed: largest_drop(seed[run]["eigenvalues"], SITES))
    measured = (
        f"Without the rows and columns of the biases, the largest drop {WINDOW} is "
        f"{ratio:.1f}-fold, after index {index:.0f}."
    )
    return Finding(measured, index.near(STEP - SITES) & (ratio >= KINK))


@ring_claim(
    id="ring-entanglement",
    source="Fig. 2d",
    statement="The first N eigenvectors are far less entangled than the bulk for h ≤ 1, and less "
    "markedly so for h > 1.",
    published="Medians of 0.69, 0.61, 1.56, 1.50 nats at h = 0.6, 1, 1.4, 2; the bulk has 2.4.",
    criterion="Their median is under half that of the next ones, up to N(N+1)/2, at h = 0.6 and "
    "1. At h = 1.4 and 2 it is over half, but still below the bulk's.",
    evidence="steps#The eigenvectors",
)
def ring_entanglement(results: Results) -> Finding:
    def measure(seed: Results) -> list[np.ndarray]:
        first, bulk = np.transpose([measures.leading_entanglement(seed, run) for run in RINGS[1:]])
        return [first, first / bulk]

    first, ratio = typical(results, measure)
    return Finding(
        f"At h = {listed(FIELDS[1:])} the first N eigenvectors have a median entanglement of "
        f"{first:.2f} nats. That is {ratio:.2f} times the bulk's.",
        (ratio[:2] < 0.5) & ratio[2:].between(0.5, 1),
    )


@ring_claim(
    id="weights-say-little",
    source="Fig. 7",
    statement="The converged weights reveal little about the state, whereas S reveals much.",
    published="Weights that are not sensibly different at h = 0.6, 1 and 1.4.",
    criterion="A reading reveals the field if each of those three states is nearest to the state "
    "of the same field from another seed, so that the margin is above 1. The spectrum does, and "
    "neither the weights W nor the couplings W Wᵀ do. Qualified if the couplings do too.",
    kind="interpretation",
    evidence="steps#Reading the weights properly",
)
def weights_say_little(results: Results) -> Finding:
    runs = RINGS[1:4]
    spectrum = margin(results, runs, top_logs)
    raw = margin(results, runs, lambda seed, run: run.state(seed).weights)
    read = margin(results, runs, lambda seed, run: couplings(run.state(seed).weights))
    return Finding(
        f"The nearest state of another field is {spectrum:.1f} times as far as that of the same "
        f"field by the spectrum, {raw:.2f} times by W, and {read:.2f} times by W Wᵀ.",
        (spectrum > 1) & (raw <= 1) & (read <= 1),
        (spectrum > 1) & (raw <= 1),
        "The weights do reveal the field, once they are read as couplings.",
    )


def _diagonal(seed: Results, run: Training) -> np.ndarray:
    return seed[run.spectrum(vectors=True) if run.model.coupling else GHZ]["diagonal"]


@ring_claim(
    id="ring-diagonal",
    source="Fig. 7",
    statement="At h = 0 only the biases have a diagonal entry of S above 1e-4; otherwise all do.",
    published="112 such entries at h = 0, and all 2464 at other fields.",
    criterion="The count is 112 at h = 0, with S summed over the configurations with up to two "
    "domain walls, and 2464 at h = 0.6, 1, 1.4 and 2. Qualified if within a factor of 1.1.",
    evidence="steps#The weights and $S$",
)
def ring_diagonal(results: Results) -> Finding:
    counts = typical(results, lambda seed: [(_diagonal(seed, r) > 1e-4).sum() for r in RINGS])
    theirs = [112, *[SIZE] * 4]
    measured = f"At h = {listed(FIELDS)}, S has {counts:.0f} diagonal entries above 1e-4."
    return Finding(measured, counts.near(theirs), counts.near(theirs, 1.1))


@ring_claim(
    id="ring-diagonal-large",
    source="Fig. 7",
    statement="From the critical field up, the diagonal entries of S are above 1e-2.",
    published="Stated in words, for h ≥ 1.",
    criterion="At h = 1, 1.4 and 2, all 2464 are. Qualified if 90% are.",
    evidence="steps#The weights and $S$",
)
def ring_diagonal_large(results: Results) -> Finding:
    counts = typical(results, lambda seed: [(_diagonal(seed, r) > 1e-2).sum() for r in RINGS[2:]])
    measured = f"At h = {listed(FIELDS[2:])}, {counts:.0f} of the {SIZE} entries are above 1e-2."
    return Finding(measured, counts >= SIZE, counts >= 0.9 * SIZE)


@ring_claim(
    id="learned-ghz",
    source="Appendix D",
    statement="At h = 0 SR learns the GHZ state, with weights that are neither real nor imaginary.",
    published="Consistently a ≈ 0 and b ≈ 0, with fully complex weights.",
    criterion="Under 0.001 of the weight is off the two aligned configurations, their amplitudes "
    "have a fidelity of 0.99 with GHZ, and the real and the imaginary weights each hold at least "
    "1% of |W|². Qualified if all but the fidelity holds.",
    evidence="steps#One state, three sets of weights",
)
def learned_ghz(results: Results) -> Finding:
    def measure(seed: Results) -> tuple[float, float, float]:
        psi, aligned = GHZ.run.state(seed), np.outer([1, -1], np.ones(SITES)).astype(np.int8)
        imaginary = (psi.weights.imag**2).sum() / (abs(psi.weights) ** 2).sum()
        return stray_weight(seed), overlap(psi.amplitudes(aligned), np.ones(2)) ** 2, imaginary

    stray, fidelity, imaginary = typical(results, measure)
    ordered = (stray < 1e-3) & imaginary.between(0.01, 0.99)
    return Finding(
        f"The weight off the two aligned configurations is {stray:.1e}. On those two, the fidelity "
        f"with GHZ is {fidelity:.3f}. The imaginary parts hold {imaginary:.0%} of |W|².",
        ordered & (fidelity >= 0.99),
        ordered,
    )


@claim(
    id="ring-sizes",
    source="Fig. 8",
    statement="The converged spectrum, as λ/N, hardly depends on N.",
    published="Spectra for N = 28, 32, 36 and 40 at five fields.",
    criterion="At equal fractions of N(N+1)/2, up to that index, each larger ring is within 0.3 "
    "decades of N = 28 at the four fields h > 0. At h = 0 only λ₁ belongs to the state, and it "
    "must be as near. Qualified if this holds for h ≥ 1.",
    evidence="steps#Larger rings",
    ensembles="fig2-seeds fig8-seeds",
)
def ring_sizes(results: Results) -> Finding:
    def apart(seed: Results, field: float, sites: int) -> float:
        runs = ring(field), ring(field, sites=sites)
        if field:
            return measures.size_gap(seed, *runs)
        small, large = (eigenvalues(seed, run)[0] / run.model.sites for run in runs)
        return abs(np.log10(large / small))

    gaps = typical(results, lambda s: [max(apart(s, h, n) for n in SIZES[1:]) for h in FIELDS])
    return Finding(
        f"At h = {listed(FIELDS)} the larger rings' spectra lie up to {gaps:.2f} decades from that "
        f"of N = {SIZES[0]}.",
        gaps <= 0.3,
        gaps[2:] <= 0.3,
    )

"""The four predictions of the paper's Section II C."""

from functools import partial
from itertools import product

from nqsbook.claims.common import KINK, SMOOTH, listed
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import Interval, typical, typical_of_each
from nqsbook.claims.ring import RINGS, SHAPES, SIZE, STEP, of_spectra
from nqsbook.geometry.measures import rank
from nqsbook.runs import Results, measures
from nqsbook.runs.measures import drop, eigenvalues, gap, largest_drop, spread
from nqsbook.runs.paper import ALL_FIELDS, SITES, ring, square, xxz
from nqsbook.runs.ring import SpinCorrelations
from nqsbook.runs.training import Training
from nqsbook.runs.true_spectra import true_eigenvalues

# The fields of each phase that are at least 0.4 from the transition, without the classical h = 0.
ORDERED = [ring(h) for h in ALL_FIELDS if 0 < h < 0.7]
DISORDERED = [ring(h) for h in ALL_FIELDS if h > 1.3]

prediction = partial(claim, kind="interpretation")


@prediction(
    id="prediction-universal",
    source="Prediction 1",
    statement="The spectral profile is universal within a phase, so it indicates transitions.",
    published="Away from transition points. Fig. 8 covers the dependence on size.",
    criterion="Among h = 0.2 to 0.6 and h = 1.4 to 2, any two spectra of one phase are closer in "
    "the top 500 than any two of different phases. Qualified if each phase only keeps its kind: a "
    "sampled rank below D/2 in the first, the largest drop at 406 in the second.",
    evidence="true-spectra#What tells the phases apart",
    ensembles="fig2-seeds fields-seeds",
)
def prediction_universal(results: Results) -> Finding:
    def measure(seed: Results) -> list[float]:
        phases = [[eigenvalues(seed, run) for run in runs] for runs in (ORDERED, DISORDERED)]
        within, across = max(map(spread, phases)), min(gap(a, b) for a, b in product(*phases))
        kinked = sum(largest_drop(values, SITES)[0] == STEP for values in phases[1])
        return [within, across, within - across, max(map(rank, phases[0])), kinked]

    within, across, excess, ranks, kinked = typical(results, measure)
    return Finding(
        f"Two spectra differ by up to {within:.2f} decades within a phase, and by at least "
        f"{across:.2f} between the phases. The ferromagnet's sampled ranks are up to {ranks:.0f} "
        f"of {SIZE}, and {kinked:.0f} of the {len(DISORDERED)} paramagnets drop most at {STEP}.",
        excess < 0,
        (ranks < SIZE / 2) & (kinked >= len(DISORDERED)),
        "Each phase keeps its kind of spectrum, but the heights vary more within one than across.",
    )


@prediction(
    id="prediction-product",
    source="Prediction 2",
    statement="The first N eigenvectors are close to product states.",
    published="The conclusion calls this universal.",
    criterion="Their median entanglement is below 1 nat, of the ln N ≥ 3.2 possible, at every "
    "h > 0 of Figs. 2 and 3. Qualified if it is up to the critical field.",
    evidence="steps#The eigenvectors",
    ensembles="fig2-seeds fig3-seeds",
)
def prediction_product(results: Results) -> Finding:
    def first(runs: list[Training]) -> Interval:
        return typical(results, lambda s: [measures.leading_entanglement(s, r)[0] for r in runs])

    rings, squares = first(RINGS[1:]), first([*map(square, (1.5, 3.0, 4.5, 6.0))])
    return Finding(
        f"Their median entanglement is {rings:.2f} nats on the ring at h = 0.6, 1, 1.4 and 2, and "
        f"{squares:.2f} on the 5×5 lattice at h = 1.5, 3, 4.5 and 6.",
        (rings < 1) & (squares < 1),
        (rings[:2] < 1) & (squares[:2] < 1),
        "It does not hold in the paramagnet.",
    )


@prediction(
    id="prediction-rank",
    source="Prediction 3",
    statement="A rank-deficient S signals a phase connected to a product state of the basis.",
    published="Ferromagnets are rank deficient; critical phases are smooth and extended.",
    criterion="Among the sampled runs of Figs. 2, 3 and 5 with quantum fluctuations, the sampled "
    "rank is below D/2 in the ferromagnets only, and there the rank of the true S is too. "
    "Qualified if only the first holds.",
    evidence="true-spectra#The paper's states, measured again",
    ensembles="fig2-seeds fig2-details-seeds fig3-seeds fig5-seeds",
)
def prediction_rank(results: Results) -> Finding:
    ordered = [ring(0.6), square(1.5), xxz(-1.0)]
    others = [*RINGS[2:], *map(square, (3.0, 4.5, 6.0)), xxz(0.0), xxz(1.0)]
    sampled = typical_of_each(results, lambda s, r: rank(eigenvalues(s, r)) / r.size, ordered)
    true = typical_of_each(results, lambda s, r: rank(true_eigenvalues(s, r)) / r.size, ordered)
    rest = typical(results, lambda s: min(rank(eigenvalues(s, r)) / r.size for r in others))
    separated = (sampled < 0.5) & (rest > 0.5)
    return Finding(
        f"The ferromagnets (ring, 5×5 lattice, XXZ) have sampled ranks of {sampled:.0%} of D, and "
        f"true ones of {true:.0%}. In the {len(others)} other runs the sampled rank is at least "
        f"{rest:.0%}.",
        separated & (true < 0.5),
        separated,
        "Only the sample is rank deficient.",
    )


@prediction(
    id="prediction-smooth",
    source="Prediction 3",
    statement="A smooth spectrum implies a correlated state.",
    published="The critical ring is the example.",
    criterion=f"Among the rings at h = 0.6, 1, 1.4 and 2, some spectrum has no drop of {SMOOTH} "
    "from index N to N(N+1), and each such state has ⟨Z_i Z_j⟩ above 0.1 half way round the ring.",
    evidence="ising-ring#Ten new seeds",
    ensembles="fig2-seeds",
)
def prediction_smooth(results: Results) -> Finding:
    def measure(seed: Results) -> list[float]:
        far = {run: seed[SpinCorrelations(run)]["zz"][-1] for run in RINGS[1:]}
        smooth = [far[r] for r in far if largest_drop(eigenvalues(seed, r), SITES)[1] < SMOOTH]
        return [len(smooth), min(smooth, default=0), max(far[run] for run in RINGS[3:])]

    count, least, paramagnet = typical(results, measure)
    return Finding(
        f"{count:.0f} of the four spectra are smooth, with ⟨Z_i Z_j⟩ of at least {least:.2f} half "
        f"way round. In the paramagnets it is at most {paramagnet:.3f}. No other model is tested.",
        least > 0.1,
    )


@prediction(
    id="prediction-kinks",
    source="Prediction 4",
    statement="Kinks in the spectrum reveal symmetries, here the symmetric subspace.",
    published="In the Ising ring the kink at N(N+1)/2 persists everywhere but at h = 1.",
    criterion=f"The drop after index 406 is at least {KINK:g}-fold at h = 0.6, 1.4 and 2, and "
    f"below {SMOOTH} at h = 1. Qualified if all that holds but for h = 0.6.",
    evidence=SHAPES,
    ensembles="fig2-seeds",
)
def prediction_kinks(results: Results) -> Finding:
    fields = 0.6, 1.0, 1.4, 2.0
    drops = of_spectra(results, fields, lambda values: drop(values, STEP))
    paramagnet = (drops[1] < SMOOTH) & (drops[2:] >= KINK)
    return Finding(
        f"At h = {listed(fields)} the drop after index {STEP} is {drops:.2f}-fold.",
        paramagnet & (drops[0] >= KINK),
        paramagnet,
        "The ferromagnet has no drop there. Its own drop is after index N + 1.",
    )

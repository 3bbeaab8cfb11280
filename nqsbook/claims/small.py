"""Remarks that the paper makes without a figure, tested on small rings."""

from nqsbook.claims.common import KINK, listed
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import typical
from nqsbook.geometry.measures import rank
from nqsbook.runs import Results, small
from nqsbook.runs.measures import drop, eigenvalues, largest_drop, second_step

SIZE = f"At N = {small.SITES} and {small.STEPS} steps, not the paper's 28 and 2000."
STEP = second_step(small.SITES)
FAILED = 1e-2  # A relative error of the energy.


@claim(
    id="kinks-from-flip",
    source="Section II A",
    statement="The drop at N(N+1)/2 comes from the symmetry under flipping all spins.",
    published="Suggested, together with the RBM's two layers.",
    criterion=f"{SIZE} At h = 2 the largest drop is after N(N+1)/2, and a longitudinal field of "
    f"0.2 brings it under {KINK:g}-fold. Qualified if the field only halves it.",
    kind="interpretation",
    evidence="steps#Nor do the symmetries of the Hamiltonian",
    ensembles="small-seeds",
)
def kinks_from_flip(results: Results) -> Finding:
    def measure(seed: Results) -> list[float]:
        clean, broken = (seed[run]["eigenvalues"] for run in (small.SYMMETRIC, small.BROKEN))
        heights = [drop(clean, STEP), drop(broken, STEP)]
        places = [largest_drop(values, small.SITES)[0] for values in (clean, broken)]
        return [*places, *heights, heights[0] / heights[1]]

    place, moved, clean, broken, factor = typical(results, measure)
    return Finding(
        f"At N = {small.SITES} the drop after index {STEP} is {clean:.0f}-fold with the symmetry, "
        f"and {broken:.0f}-fold without. The largest drop is after index {place:.0f} with it, "
        f"and {moved:.0f} without.",
        place.near(STEP) & (broken < KINK),
        place.near(STEP) & (factor >= 2),
        "The symmetry heightens the drop, but does not set its place.",
    )


@claim(
    id="rank-needs-size",
    source="main text",
    statement="Near h = 1 the rank deficiency appears only at large N.",
    published="Stated in words.",
    criterion=f"At h = 0.9, on rings of only 12 and 20 spins after {small.STEPS} steps. The rank "
    "from 2 × D samples is above 0.95 D on the first, and a smaller share of D on the second. "
    "Qualified if only the share falls.",
    kind="interpretation",
    evidence="claims#Small experiments",
    ensembles="small-seeds",
)
def rank_needs_size(results: Results) -> Finding:
    def measure(seed: Results) -> list[float]:
        short, long = (rank(eigenvalues(seed, run)) / run.size for run in small.NEAR_CRITICAL)
        return [short, long, long - short]

    short, long, change = typical(results, measure)
    sizes = listed(run.model.sites for run in small.NEAR_CRITICAL)
    return Finding(
        f"At h = 0.9 and N = {sizes}, the sampled rank is {short:.0%} and {long:.0%} of D.",
        (short > 0.95) & (change < 0),
        change < 0,
        "The smaller ring's sample is the more deficient. Large rings are not tested.",
    )


@claim(
    id="xxz-chains-fail",
    source="main text",
    statement="At Δ = 2 training with Markov chains fails, where exact sums succeed.",
    published="The reason for the exact sums of Fig. 9.",
    criterion=f"{SIZE} The relative error of the last energy is above {FAILED} with parallel "
    "tempering, and below it with exact sums.",
    evidence="claims#Small experiments",
    ensembles="small-seeds",
)
def xxz_chains_fail(results: Results) -> Finding:
    runs = small.SAMPLED, small.SUMMED
    sampled, summed = typical(results, lambda seed: [seed[run]["energy_error"] for run in runs])
    return Finding(
        f"At N = {small.SITES} the relative error of the energy is {sampled:.1e} with tempering, "
        f"and {summed:.1e} with exact sums.",
        (sampled > FAILED) & (summed < FAILED),
        reason="On this small ring the chains do no worse than the sums. N = 28 is not tested.",
    )


@claim(
    id="xxz-chains-cured",
    source="Footnote 38",
    statement="With the signs rotated away, Markov chains find the ground state at Δ = 2.",
    published="Stated in words.",
    criterion=f"{SIZE} From a start with Marshall's signs, parallel tempering ends at a relative "
    f"error of the energy below {FAILED}.",
    evidence="claims#Small experiments",
    ensembles="small-seeds",
)
def xxz_chains_cured(results: Results) -> Finding:
    error = typical(results, lambda seed: seed[small.SIGNED]["energy_error"])
    measured = f"At N = {small.SITES} the relative error of the energy is {error:.1e}."
    return Finding(measured, error < FAILED)

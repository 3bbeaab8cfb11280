"""What the paper says about the Ising model on a 5×5 lattice."""

from functools import partial

from nqsbook.claims import common
from nqsbook.claims.common import KINK, SMOOTH, WINDOW
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import typical
from nqsbook.geometry.measures import rank
from nqsbook.runs import Results
from nqsbook.runs.measures import eigenvalues, largest_drop, second_step
from nqsbook.runs.paper import SQUARE_FIELDS, square

RUNS = [square(field) for field in SQUARE_FIELDS]
SITES, SIZE = RUNS[0].model.sites, RUNS[0].size

square_claim = partial(claim, ensembles="fig3-seeds")


@square_claim(
    id="square-energy",
    source="Fig. 3a",
    statement="SR finds the ground state of the 5×5 Ising model at every field.",
    published="The rescaled energy falls to 0 at h = 0, 1.5, 3, 4.5 and 6.",
    criterion=common.ENERGY_CRITERION,
    evidence="two-dimensions#The paper's lattice",
)
def square_energy(results: Results) -> Finding:
    return common.energies_found(results, RUNS)


@square_claim(
    id="square-spectra",
    source="Fig. 3b",
    statement="Training the 5×5 model gives the published spectra.",
    published="Spectra at five epochs for each of five fields.",
    criterion=common.SPECTRA_CRITERION,
    evidence="two-dimensions#The paper's lattice",
)
def square_spectra(results: Results) -> Finding:
    return common.spectra_match(results, "fig3", RUNS)


@square_claim(
    id="square-phases",
    source="Fig. 3c",
    statement="The three kinds of converged spectrum recur in two dimensions.",
    published="Rank deficient at h = 0 and 1.5, smooth at h = 3, a kink after index 325 at "
    "h = 4.5 and 6.",
    criterion="With 2 × D samples the rank is below D/2 at h = 0 and 1.5. From index N to N(N+1), "
    f"no drop reaches {SMOOTH} at h = 3, and at h = 4.5 and 6 the largest is after index 325 and "
    f"at least {KINK:g}. Qualified if two of the three phases are so.",
    evidence="two-dimensions#The same three shapes",
)
def square_phases(results: Results) -> Finding:
    ranks = typical(results, lambda seed: [rank(eigenvalues(seed, run)) for run in RUNS[:2]])
    found = typical(results, lambda s: [largest_drop(eigenvalues(s, r), SITES) for r in RUNS[2:]])
    places, drops = found[:, 0], found[:, 1]
    ordered, smooth = ranks < SIZE / 2, drops[0] < SMOOTH
    kinked = places[1:].near(second_step(SITES)) & (drops[1:] >= KINK)
    return Finding(
        f"At h = 0 and 1.5 the sampled ranks are {ranks:.0f} out of {SIZE}. At h = 3, 4.5 and 6 "
        f"the largest drop {WINDOW} is {drops:.1f}-fold, after index {places:.0f}.",
        ordered & smooth & kinked,
        ordered & (smooth | kinked) | smooth & kinked,
        f"Not every phase has its shape: smooth, at h = 3, would need every drop below {SMOOTH}.",
    )

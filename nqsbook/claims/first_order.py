"""What the paper and the slides say about first-order methods."""

from collections.abc import Iterable
from functools import reduce
from operator import and_

import numpy as np

from nqsbook.claims.common import TOP, listed
from nqsbook.claims.framework import Finding, claim
from nqsbook.claims.intervals import Interval, Truth, median, share, typical
from nqsbook.claims.ring import movement
from nqsbook.runs import Results, paper
from nqsbook.runs.engine.experiment import Experiment
from nqsbook.runs.first_order import (
    CHANCE,
    FIELDS,
    ORDERED,
    ORDINARY,
    PARAMAGNETIC_FIELDS,
    RERACED,
    RESCUES,
    SMALL_FIELDS,
    STALLING,
    STICKING,
    STUCK,
    SUCCESS,
    final,
    intervention,
    race,
    rmsprop_runs,
)
from nqsbook.runs.small import DIAGONAL
from nqsbook.runs.training import Training


def _curves(results: Results, fields: Iterable[float]) -> np.ndarray:
    """Rescaled energies of the paper's RMSProp, shape (fields, rates, epochs)."""
    return np.array([[run.rescaled_energy(results) for run in rmsprop_runs(h)] for h in fields])


def _end(results: Results, run: Training) -> float:
    return float(final(run.rescaled_energy(results)))


def _finals(results: Results, runs: Iterable[Experiment]) -> np.ndarray:
    """Final rescaled energies, shape (runs, seeds)."""
    return np.array([results[run]["final"] for run in runs])


def _arm(results: Results, arm: str) -> np.ndarray:
    return _finals(results, (intervention(method, arm) for method in STALLING)).ravel()


def _failed(results: Results, field: float, methods: Iterable[str]) -> np.ndarray:
    return _finals(results, (race(field, name) for name in methods)).ravel() >= SUCCESS


def _failure_rate(results: Results, field: float, method: str) -> Interval:
    """From the larger set of seeds, where there is one."""
    run = RERACED[method] if field == ORDERED and method in RERACED else race(field, method)
    return share(results[run]["final"] >= SUCCESS)


@claim(
    id="rmsprop-sticks",
    source="Fig. 6",
    statement="At small h the paper's RMSProp easily gets stuck, and SR does not.",
    published="13 of the 15 runs at h = 0, 0.2 and 0.4 end at a rescaled energy of 0.14 or more.",
    criterion="At least half of those runs end above 0.05, and SR ends below 0.001 at h = 0 and "
    "0.6. Qualified if SR does and a tenth are stuck.",
    evidence="first-order#The paper's runs",
    ensembles="fig2-seeds",
)
def rmsprop_sticks(results: Results) -> Finding:
    drawn = final(_curves(results, SMALL_FIELDS)).ravel()
    stuck = share(np.vstack([drawn, _finals(results, STICKING).T]).ravel() > STUCK)
    sr = typical(results, lambda seed: max(_end(seed, paper.ring(h)) for h in (0.0, 0.6)))
    return Finding(
        f"{stuck:.0%} of the {stuck.seeds} RMSProp runs end above a rescaled energy of {STUCK}. "
        f"At h = 0 and 0.6, SR ends at {sr:.1g} or lower.",
        (sr < 1e-3) & (stuck >= 0.5),
        (sr < 1e-3) & (stuck >= 0.1),
    )


@claim(
    id="rmsprop-recovers",
    source="Fig. 6",
    statement="At h = 0.6 and 0.8 the paper's RMSProp converges better, for most rates.",
    published="All 10 runs end below a rescaled energy of 0.022.",
    criterion="Most of the runs at the two fields, one for each of five rates, end below 0.05.",
    evidence="first-order#The paper's runs",
)
def rmsprop_recovers(results: Results) -> Finding:
    free = share(final(_curves(results, (0.6, 0.8))).ravel() < STUCK)
    measured = f"{free:.0%} of the {free.seeds} runs end below a rescaled energy of {STUCK}."
    return Finding(measured, free > 0.5)


@claim(
    id="rmsprop-critical",
    source="Fig. 6",
    statement="At h = 1 the paper's RMSProp is insensitive to the rate and no longer gets stuck.",
    published="The five runs end at rescaled energies between 0.008 and 0.054.",
    criterion="The five runs end below 0.1, under the lowest plateau of the ordered phase, at "
    "0.14.",
    evidence="first-order#The paper's runs",
)
def rmsprop_critical(results: Results) -> Finding:
    ends = median(final(_curves(results, [1.0]))[0])
    measured = f"Over the five rates, the runs end at a rescaled energy of {ends:.3f}."
    return Finding(measured, ends < 0.1)


@claim(
    id="rmsprop-chance",
    source="Section IV",
    statement="At small h, whatever the rate, some runs of the paper's RMSProp converge and "
    "others get stuck.",
    published="Seen in repeated runs at h = 0, 0.2 and 0.4. No counts are given.",
    criterion="At h = 0.2 and each of the rates 0.0014, 0.0018 and 0.0022, over 1% of the seeds "
    "end below 0.02 and over 1% above 0.05. Qualified if that holds only with the rates pooled.",
    evidence="first-order#The paper's runs",
)
def rmsprop_chance(results: Results) -> Finding:
    ends = _finals(results, CHANCE).T
    converged, stuck = share(ends < SUCCESS), share(ends > STUCK)
    pooled = (share(ends.ravel() < SUCCESS) > 0.01) & (share(ends.ravel() > STUCK) > 0.01)
    return Finding(
        f"At h = {ORDERED} and the rates {listed(run.optimizer.rate for run in CHANCE)}, "
        f"{converged:.0%} of {len(ends)} seeds converge, and {stuck:.0%} are stuck. These runs "
        f"have {CHANCE[0].steps} steps of {CHANCE[0].samples} samples, not the paper's 2000 steps.",
        (converged > 0.01) & (stuck > 0.01),
        pooled,
    )


@claim(
    id="rmsprop-local-minima",
    source="Section IV",
    statement="The plateaus of the first-order runs are local minima.",
    published="Inferred from the learning curves.",
    criterion="At h = 0.2, at least three quarters of the stuck runs of the paper's RMSProp and "
    "Adam are still above 0.05 after 300 further steps of SR. Qualified if a quarter are.",
    kind="interpretation",
    evidence="first-order#Is a singular matrix the reason?",
)
def rmsprop_local_minima(results: Results) -> Finding:
    stuck, after = (_finals(results, RESCUES[arm]).ravel() > STUCK for arm in ("plain", "SR after"))
    if not stuck.any():
        return Finding("No run is stuck.", False)
    still = share(after[stuck])
    return Finding(
        f"{still:.0%} of {still.seeds} stuck runs of the paper's RMSProp and Adam at h = {ORDERED} "
        f"are still above a rescaled energy of {STUCK} after 300 further steps of SR.",
        still >= 0.75,
        still >= 0.25,
        "SR frees some of the stuck runs, so not every plateau is a minimum.",
    )


@claim(
    id="sr-any-rate",
    source="Section IV",
    statement="SR reaches the ground state whatever the learning rate.",
    published="For the rates η = 0.005, 0.01 and 0.02.",
    criterion="At h = 0, 0.4 and 1, all nine runs end below a rescaled energy of 0.001. "
    "Qualified if all end below 0.02.",
    evidence="first-order#The paper's runs",
    ensembles="sr-rates-seeds",
)
def sr_any_rate(results: Results) -> Finding:
    runs = [paper.ring_sr(h, rate) for h in paper.SR_RATE_FIELDS for rate in paper.SR_RATES]
    worst = typical(results, lambda seed: max(_end(seed, run) for run in runs))
    return Finding(
        f"Of {len(runs)} runs, at these three rates and h = {listed(paper.SR_RATE_FIELDS)}, the "
        f"worst ends at a rescaled energy of {worst:.1g}.",
        worst < 1e-3,
        worst < SUCCESS,
    )


@claim(
    id="rmsprop-spike",
    source="Fig. 10, Appendix G",
    statement="For h > 1 the energy under the paper's RMSProp first spikes, the more so the "
    "larger h is.",
    published="The highest rescaled energy is about 1.3 at h = 1.2 and above 3 at h = 2.",
    criterion="From h = 1.2 to 2, most runs rise above 1.1 in their first 200 steps, and the peak "
    "grows with h. Qualified if they only rise.",
    evidence="first-order#The paper's runs",
)
def rmsprop_spike(results: Results) -> Finding:
    peaks = _curves(results, PARAMAGNETIC_FIELDS)[..., :200].max(axis=-1).T
    slopes = np.polyfit(PARAMAGNETIC_FIELDS, np.log(peaks.T), 1)[0]
    spiking, growth = share(peaks.ravel() > 1.1), median(slopes)
    return Finding(
        f"{spiking:.0%} of the {spiking.seeds} runs rise above a rescaled energy of 1.1. Over the "
        f"five rates, the logarithm of the peak grows with h at a slope of {growth:.2f}.",
        (spiking > 0.5) & (growth > 0),
        spiking > 0.5,
    )


@claim(
    id="rmsprop-erratic",
    source="Fig. 10, Appendix G",
    statement="For h > 1, S does not explain how the paper's RMSProp fares: the spectrum hardly "
    "changes, but the learning curves differ.",
    published="9 of the 25 runs end above a rescaled energy of 0.1, and the others below 0.004.",
    criterion="Over a tenth of the 25 runs end above 0.05, and over a tenth below 0.02, although "
    "the top 500 eigenvalues of S move by at most 0.3 decades from epoch 25 to 2000 of SR.",
    kind="interpretation",
    evidence="first-order#Pinned spins",
    ensembles="fig2-seeds",
)
def rmsprop_erratic(results: Results) -> Finding:
    ends = final(_curves(results, PARAMAGNETIC_FIELDS)).ravel()
    stuck, converged, moved = share(ends > STUCK), share(ends < SUCCESS), movement(results, TOP)
    return Finding(
        f"Of {len(ends)} runs at h > 1, {stuck:.0%} are stuck and {converged:.0%} converge. Along "
        f"SR's way at h = 1.4 and 2, the top {TOP} eigenvalues move by {moved:.2f} decades from "
        "epoch 25 on.",
        (stuck > 0.1) & (converged > 0.1) & (moved <= 0.3),
    )


@claim(
    id="rmsprop-as-low",
    source="Fig. 10, Appendix G",
    statement="For h > 1 the paper's RMSProp can end as low as SR.",
    published="At each h the best run ends within 0.002 of SR in rescaled energy.",
    criterion="Over a fifth of the runs from h = 1.2 to 2, which is one at each field, end below a "
    "rescaled energy of 0.002. Qualified if over 1% do.",
    evidence="first-order#The paper's runs",
)
def rmsprop_as_low(results: Results) -> Finding:
    low = share(final(_curves(results, PARAMAGNETIC_FIELDS)).ravel() < 2e-3)
    measured = f"{low:.0%} of the {low.seeds} runs end below a rescaled energy of 0.002."
    return Finding(measured, low > 0.2, low > 0.01)


@claim(
    id="first-order-fails",
    source="slides",
    statement="In variational Monte Carlo, first-order methods often fail.",
    published="A closing remark, with no data.",
    criterion="At N = 28 with searched rates, there is a field among 0.2, 1 and 2 "
    "where SGD, AdaGrad, RMSProp and Adam each fail (end above 0.02) in at least a quarter of "
    "their runs, and SR mostly succeeds. Qualified if that holds for their runs pooled.",
    kind="interpretation",
    evidence="first-order#A fair race",
)
def first_order_fails(results: Results) -> Finding:
    each, pooled, texts = Truth.of(False), Truth.of(False), []
    for field in FIELDS:
        sr, *rates = (_failure_rate(results, field, name) for name in ("SR", *ORDINARY))
        each |= reduce(and_, (rate >= 0.25 for rate in rates), sr < 0.5)
        pooled |= (share(_failed(results, field, ORDINARY)) >= 0.25) & (sr < 0.5)
        texts.append(f"{listed(rates, '.0%')} at h = {field:g}, against {sr:.0%} for SR")
    measured = f"SGD, AdaGrad, RMSProp and Adam fail in {'; '.join(texts)}."
    return Finding(measured, each, pooled, "They often fail together, but not each of them does.")


@claim(
    id="singular-is-the-reason",
    source="slides",
    statement="The singularity of S can be a reason why first-order methods fail.",
    published="Suggested by the low ranks at small h (also Section IV). Not tested.",
    criterion="At h = 0.2, two controls keep S singular but remove domain walls: a tilted start "
    "and all-to-all couplings. The paper's RMSProp and Adam fail in a quarter of their plain "
    "runs, and at least half as often in one control. Qualified if there is only an association: "
    "the four ordinary methods fail more often at h = 0.2 than at h = 2.",
    kind="interpretation",
    evidence="first-order#Is a singular matrix the reason?",
)
def singular_is_the_reason(results: Results) -> Finding:
    plain, tilted, complete = (
        share(_arm(results, arm) >= SUCCESS) for arm in ("plain", "tilted start", "all-to-all")
    )
    ordered, disordered = (share(_failed(results, h, ORDINARY)) for h in (ORDERED, FIELDS[-1]))
    return Finding(
        f"At h = 0.2 the paper's RMSProp and Adam fail in {plain:.0%} of {plain.seeds} runs. In "
        f"the controls they fail in {tilted:.0%} (tilted start) and {complete:.0%} (all-to-all). "
        f"SGD, AdaGrad, RMSProp and Adam fail in {ordered:.0%} at h = 0.2, and {disordered:.0%} at "
        "h = 2.",
        (plain >= 0.25) & ((tilted >= plain.centre / 2) | (complete >= plain.centre / 2)),
        ordered > disordered.high,
        "The failures go with domain walls. Without them they are rare, though S is as peaked.",
    )


@claim(
    id="diagonal-sr-fails",
    source="main text",
    statement="No diagonal approximation of S works in general.",
    published="Concluded from RMSProp. SR with the diagonal of S is not shown.",
    criterion="At N = 12, with 8 seeds and 300 steps of 256 samples, there is a field among 0.2 "
    "and 1 where SR mostly succeeds (ends below 0.02), and SR with only the diagonal of S mostly "
    "fails at each of the rates 0.003, 0.01 and 0.03. A run with a weight above 100 has failed. So "
    "small a test cannot refute the claim, so a miss is undecided.",
    kind="interpretation",
    evidence="claims#Small experiments",
)
def diagonal_sr_fails(results: Results) -> Finding:
    somewhere, texts = Truth.of(False), []
    for field, runs in DIAGONAL.items():
        shares = share(_finals(results, runs).T >= SUCCESS)
        sr, failed = shares[0], shares[1:]
        somewhere |= (failed > 0.5) & (sr < 0.5)
        texts.append(f"{failed:.0%} at h = {field:g}, against {sr:.0%} for SR")
    measured = f"At N = 12 and the three rates, diagonal SR fails in {'; '.join(texts)}."
    doubt = "That it works on a small ring does not show that it works in general."
    open_question = Truth(False, False, True)
    return Finding(measured, somewhere | open_question, leans=somewhere.likely, doubt=doubt)

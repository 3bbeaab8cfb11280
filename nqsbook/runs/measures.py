"""Single numbers that describe a training run or a spectrum, for claims and chapters alike."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from nqsbook._support.storage import Arrays
from nqsbook.runs.engine.experiment import Results
from nqsbook.runs.points import distance, published
from nqsbook.runs.training import MODELS, Training

FLOOR = 1e-8  # The foot of the published plots.
ROUNDING = 1e-13


def eigenvalues(results: Results, run: Training, epoch: int | None = None) -> np.ndarray:
    """The spectrum of a run at a kept epoch, by default the last."""
    return results[run.spectrum(epoch)]["eigenvalues"]


def distinct(results: Results, run: Training) -> int:
    """The number of distinct samples behind the last spectrum of a run."""
    return int(results[run.spectrum()]["distinct"])


def second_step(sites: int) -> int:
    """N(N+1)/2."""
    return sites * (sites + 1) // 2


def energy_error(results: Results, run: Training) -> float:
    """The relative error of the energy, averaged over the last 100 steps."""
    return float(abs(results[run]["energy"][-100:].mean() / results[run]["exact"] - 1))


def half_time(rescaled: np.ndarray, epochs: np.ndarray | None = None) -> float:
    """The epoch at which a rescaled energy first falls to ½."""
    epochs = np.arange(len(rescaled)) if epochs is None else epochs
    return float(np.interp(-0.5, -np.minimum.accumulate(rescaled), epochs))


def drop(values: np.ndarray, index: int) -> float:
    """λ_index / λ_(index+1), counting from 1. It is 1 where both are rounding error."""
    return float(max(values[index - 1], ROUNDING) / max(values[index], ROUNDING))


def largest_drop(values: np.ndarray, sites: int) -> tuple[int, float]:
    """Where between N and N(N+1) neighbouring eigenvalues differ most, and by what factor."""
    index = max(range(sites, 2 * second_step(sites)), key=lambda k: drop(values, k))
    return index, drop(values, index)


def gap(first: np.ndarray, second: np.ndarray, top: int | None = 500) -> float:
    """Median |Δ log10 λ| of two spectra over the `top` indices where either is above 1e-8."""
    pair = np.maximum([first[:top], second[:top]], FLOOR)
    return float(np.median(abs(np.log10(pair[0] / pair[1]))[pair.max(axis=0) > FLOOR]))


def spread(spectra: Iterable[np.ndarray], top: int | None = 500) -> float:
    """The largest `gap` between any two spectra."""
    return max(gap(first, second, top) for first, second in combinations(spectra, 2))


def size_gap(results: Results, small: Training, large: Training, power: float = 1) -> float:
    """The `gap` in λ/N^`power` between two sizes, at equal fractions of N(N+1)/2 and up to it."""
    n, m = small.model.sites, large.model.sites
    matching = np.arange(second_step(n)) * second_step(m) // second_step(n)
    ours = eigenvalues(results, small)[: second_step(n)]
    return gap(ours / n**power, eigenvalues(results, large)[matching] / m**power, None)


def leading_entanglement(results: Results, run: Training) -> tuple[float, float]:
    """The median entanglement of the first N eigenvectors, and of the rest up to N(N+1)/2.

    Eigenvectors of zero eigenvalue are arbitrary and left out. If none is left, NaN.
    """
    result, n = results[run.spectrum(vectors=True)], run.model.sites
    entropy = result["entanglement"][result["eigenvalues"] > FLOOR]
    rest = entropy[n : second_step(n)]
    return float(np.median(entropy[:n])), float(np.median(rest)) if len(rest) else np.nan


def published_for(table: str, run: Training, **where: float) -> Arrays:
    """The points of a published table at the field or the Δ of `run`."""
    return published(table, **{MODELS[run.model.kind].parameter: run.model.coupling}, **where)


def distances(
    results: Results, figure: str, run: Training, top: int | None = 500
) -> dict[int, float]:
    """For each kept epoch, the `distance` to panel (b) of a published figure such as "fig2"."""
    table = f"{figure}b_spectra"
    shown = published_for(table, run)["epoch"]
    return {
        epoch: distance(
            eigenvalues(results, run, epoch), published_for(table, run, epoch=epoch), top
        )
        for epoch in run.epochs
        if epoch in shown
    }


def half_times(results: Results, figure: str, run: Training) -> tuple[float, float]:
    """Our `half_time`, and that of the curve in panel (a) of a published figure."""
    points = published_for(f"{figure}a_energy", run)
    theirs = half_time(points["rescaled_energy"], points["epoch"])
    return half_time(run.rescaled_energy(results)), theirs


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of the angle between two arrays, taken as vectors, without its phase."""
    return float(abs(np.vdot(first, second)) / np.linalg.norm(first) / np.linalg.norm(second))


def couplings(weights: np.ndarray) -> np.ndarray:
    """J = W Wᵀ off the diagonal: to lowest order, log ψ = Σ_(i<k) J_ik x_i x_k + const."""
    product = weights @ weights.T
    return product - np.diag(product.diagonal())


def distance_table(
    results: Results, figure: str, runs: Sequence[Training]
) -> tuple[list[str], list[list[str]]]:
    """The `distances` of some runs as a header and rows of text: runs down, epochs across."""
    found = {run.model.coupling: distances(results, figure, run) for run in runs}
    epochs = sorted(set().union(*found.values()))
    header = [runs[0].model.symbol, *(f"epoch {e}" for e in epochs)]

    def text(decades: float) -> str:
        # Past its rank a spectrum is rounding error, five decades below any published point.
        return f"{decades:.3f}" if decades < 5 else "ours ends sooner"

    return header, [
        [f"{coupling:g}", *(text(row[e]) if e in row else "not run" for e in epochs)]
        for coupling, row in found.items()
    ]

"""Figures of coherent Gibbs states, and of what a finite sample does to a spectrum."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nqsbook.figures import style
from nqsbook.figures.spectra import plot_spectra
from nqsbook.geometry.measures import effective_dimension, rank
from nqsbook.gibbs import CRITICAL_BETA
from nqsbook.runs import Results, paper, published
from nqsbook.runs.gibbs import (
    BETAS,
    GROWING_SAMPLE,
    PAPER_BETAS,
    PAPER_COUNTS,
    RING_SAMPLES,
    SAMPLES,
    SIDE,
    SIDES,
    ExactGibbs,
    GibbsRanks,
    GibbsTraces,
    SampledGibbs,
    dimensions,
    ranks,
    steepest_fall,
)

LIMITS = (1e-9, 3e3)


def _spectrum_axes(ax: Axes, side: int) -> None:
    full = ExactGibbs(side, 0).full_rank
    style.spectrum_axes(ax, size=round(1.14 * full), limits=LIMITS)
    style.mark(ax, full, "N(N+1)/2")


def _plot(ax: Axes, results: Results, run: ExactGibbs | SampledGibbs, **line: object) -> None:
    """Draw a stored spectrum, with its fall to zero."""
    style.plot_spectrum(ax, np.append(results[run]["eigenvalues"], 0), **line)


def _beta_axes(ax: Axes, ylabel: str, title: str) -> None:
    ax.set(xlabel="β", ylabel=ylabel, xlim=(0.05, 1.05))
    style.mark(ax, CRITICAL_BETA, "βc")
    style.title(ax, title)


def _key(ax: Axes, label: str, **line: object) -> None:
    """Explain a kind of line in the legend."""
    ax.plot([], [], color=style.BLACK, label=label, **line)  # type: ignore[arg-type]


def gibbs_spectra(
    results: Results, side: int = SIDE, betas: Sequence[float] = PAPER_BETAS, samples: int = SAMPLES
) -> Figure:
    """Fig. 4(a): exact spectra beside sampled ones and, at the paper's size, the published.

    Args:
        results: Where the results are read from, such as a `Store`.
        side: The side L of the open L × L lattice.
        betas: The inverse temperatures, one for each curve.
        samples: The number of Wolff samples.

    Returns:
        A matplotlib figure.
    """
    titles = ["exact", f"{samples:,} samples", "published"][: 3 if side == SIDE else 2]
    figure, axes = style.panels(1, len(titles), height=3.6, sharey=True)
    for ax, letter, title in zip(axes, "abc", titles):
        _spectrum_axes(ax, side)
        style.title(ax, f"({letter}) {title}")
        ax.label_outer()
    for beta, colour in zip(betas, style.shades(len(betas))):
        name = f"β = {beta:g}"
        _plot(axes[0], results, ExactGibbs(side, beta), color=colour, label=name)
        _plot(axes[1], results, SampledGibbs(side, beta, samples), color=colour, gid=name)
        if side == SIDE and beta in PAPER_BETAS:
            points = published("fig4a_spectra", beta=beta)
            values = np.maximum(points["eigenvalue"], 1e-30)
            axes[2].plot(points["index"], values, color=colour, gid=name)
    style.legend(axes[0], below=True, columnspacing=1)
    return figure


def update_spectra(results: Results) -> Figure:
    """The published spectra against Wolff's update and the one that requeues sites.

    Args:
        results: Where the results are read from, such as a `Store`.

    Returns:
        A matplotlib figure.
    """
    figure, axes = style.panels(3, 2, height=7, sharex=True, sharey=True)
    for ax, beta in zip(axes, PAPER_BETAS):
        style.spectrum_axes(ax, size=8000, limits=LIMITS, log_index=True)
        _plot(ax, results, SampledGibbs(SIDE, beta), color=style.BLUE, label="Wolff, 20,000")
        for count, dashes in zip(PAPER_COUNTS, style.DASHES):
            run = SampledGibbs(SIDE, beta, count, faulty=True)
            _plot(ax, results, run, color=style.RED, ls=dashes, label=f"requeuing, {count:,}")
        points = published("fig4a_spectra", beta=beta)
        style.overlay_published(ax, points["index"], points["eigenvalue"], gid="published")
        style.title(ax, f"β = {beta}")
        ax.label_outer()
    style.legend(axes[0], published=True, below=True)
    return figure


def rank_and_trace(results: Results, faulty: bool = False) -> Figure:
    """Fig. 4(b, c): exact, published, and sampled by Wolff's or the `faulty` update.

    Args:
        results: Where the results are read from, such as a `Store`.
        faulty: Show the update that requeues sites in place of Wolff's.

    Returns:
        A matplotlib figure.
    """
    figure, (left, right) = style.panels(1, 2, height=3.9)
    style.log_scale(left)
    _beta_axes(left, "rank", "(a) rank of S")
    _beta_axes(right, "Tr S / N", "(b) trace of S")
    sampled = {"marker": "x", "ms": 4, "mew": 0.9}
    for side, colour in zip(SIDES, style.COLOURS):
        name, scan, traces = f"L = {side}", ranks(side, faulty), GibbsTraces(side)
        exact = [rank(results[ExactGibbs(side, beta)]["eigenvalues"]) for beta in BETAS]
        left.plot(BETAS, exact, color=colour, label=name)
        right.plot(traces.betas, results[traces]["exact"], color=colour, gid=name)
        line = {"color": colour, "gid": f"{name} sampled", "lw": 0.8, **sampled}
        left.plot(scan.betas, scan.curve(results), ls="--", **line)
        right.plot(traces.betas, results[traces]["faulty" if faulty else "wolff"], ls="", **line)
        for ax, table in (left, "fig4b_rank"), (right, "fig4c_trace"):
            _, betas, values = published(table, L=side).values()
            style.overlay_published(ax, betas, values, color=colour, gid=f"{name} published")
    left.set_ylim(50, 2e4)
    _key(left, "exact")
    _key(left, "requeuing update" if faulty else "Wolff", ls="", **sampled)
    style.legend(left, published=True, below=True, ncols=4)
    return figure


def rank_against_samples(results: Results, scan: GibbsRanks = GROWING_SAMPLE) -> Figure:
    """The sampled rank of Gibbs states, below the number of distinct samples that bounds it.

    Args:
        results: Where the results are read from, such as a `Store`.
        scan: The temperatures and numbers of samples.

    Returns:
        A matplotlib figure.
    """
    figure, ax = style.panels()
    style.log_scale(ax, "xy")
    result = results[scan]
    for row, (beta, colour) in enumerate(zip(scan.betas, style.COLOURS)):
        name = f"β = {beta}"
        ax.plot(scan.counts, result["rank"][row], "s-", ms=4, color=colour, label=name)
        ax.plot(scan.counts, result["distinct"][row], ":", color=colour, gid=f"{name} distinct")
    ax.axhline(scan.full_rank, color=style.BLACK, ls="--", lw=1, label="exact rank")
    _key(ax, "distinct samples", ls=":")
    ax.set(xlabel="samples", ylabel="rank", ylim=(None, 3 * scan.full_rank))
    style.legend(ax, below=True)
    return figure


def growing_sample(
    spectra: Mapping[int, np.ndarray],
    sites: int,
    shift: float = 1e-3,
    true: np.ndarray | None = None,
) -> Figure:
    """Spectra of one state by the number of samples, with their rank and effective dimension.

    Args:
        spectra: Spectra, by the number of samples behind each.
        sites: The number of spins N.
        shift: The ε of the effective dimension.
        true: The true spectrum, to draw beside the sampled ones.

    Returns:
        A matplotlib figure.
    """
    figure, (left, right) = style.panels(1, 2, height=3.6)
    size = max(map(len, spectra.values()))
    style.spectrum_axes(left, sites, size=size, log_index=True, limits=(1e-10, 1e4))
    plot_spectra(left, {f"{n:,} samples": np.append(values, 0) for n, values in spectra.items()})
    if true is not None:
        style.plot_spectrum(left, true, color=style.BLACK, ls=":", label="true")
        for level, colour in zip((rank(true), effective_dimension(true, shift)), style.COLOURS):
            right.axhline(level, color=colour, ls=":", lw=1)
    left.axhline(shift, color=style.GREY, ls="--", lw=1)
    style.title(left, "(a) spectra, by number of samples")
    style.legend(left, below=True)
    dimensions = [effective_dimension(values, shift) for values in spectra.values()]
    right.plot(list(spectra), list(map(rank, spectra.values())), "s-", label="rank")
    right.plot(list(spectra), dimensions, "^--", label=f"effective dimension, ε = {shift:g}")
    style.log_scale(right, "xy")
    right.set(xlabel="samples", ylabel="directions", xlim=(min(spectra) / 2, max(spectra) * 2))
    right.set_ylim(top=4 * size, bottom=min(dimensions) / 3)
    style.title(right, "(b) two ways to count")
    style.legend(right, loc="upper left")
    return figure


def dimension_figure(results: Results, shifts: Sequence[float] = (1e-3, 1.0)) -> Figure:
    """The effective dimension against β at the last shift, and where it falls fastest at each.

    Args:
        results: Where the results are read from, such as a `Store`.
        shifts: Up to three values of ε.

    Returns:
        A matplotlib figure.
    """
    figure, (left, right) = style.panels(1, 2, height=3.7)
    shift = shifts[-1]
    _beta_axes(left, "share of N(N+1)/2", f"(a) effective dimension, ε = {shift:g}")
    for side, colour in zip(SIDES, style.COLOURS):
        share = dimensions(results, side, shift) / ExactGibbs(side, 0).full_rank
        left.plot(BETAS, share, color=colour, label=f"L = {side}")
    runs = [SampledGibbs(SIDE, beta) for beta in BETAS]
    shares = [effective_dimension(results[r]["eigenvalues"], shift) / r.full_rank for r in runs]
    left.plot(BETAS, shares, "x", ms=4, color=style.BLACK, label=f"L = {SIDE}, sampled")
    style.legend(left, below=True)

    inverse = 1 / np.array(SIDES)
    for shift, marker in zip(shifts, "^sD"):
        betas = [steepest_fall(BETAS, dimensions(results, side, shift)) for side in SIDES]
        ends = np.array([0, inverse.max()])
        right.plot(inverse, betas, marker, ms=5, color=style.BLACK, label=f"ε = {shift:g}")
        fit = np.polyval(np.polyfit(inverse, betas, 1), ends)
        right.plot(ends, fit, color=style.GREY, lw=1, gid=f"ε = {shift:g} fit")
    right.axhline(CRITICAL_BETA, color=style.GREY, ls=":", lw=1, label="βc")
    right.set(xlabel="1 / L", ylabel="β", xlim=(0, 0.18))
    style.title(right, "(b) its steepest fall")
    style.legend(right, loc="upper left")
    return figure


def beta_explorer(
    results: Results,
    beta: float,
    samples: int = SAMPLES,
    side: int = SIDE,
    traces: GibbsTraces | None = None,
) -> Figure:
    """The `beta_frame` of stored results.

    Args:
        results: Where the results are read from, such as a `Store`.
        beta: The inverse temperature β.
        samples: The number of Wolff samples.
        side: The side L of the open L × L lattice.
        traces: The scan of the trace. By default the stored one for this side.

    Returns:
        A matplotlib figure.
    """
    exact, sampled = results[ExactGibbs(side, beta)], results[SampledGibbs(side, beta, samples)]
    traces = traces or GibbsTraces(side)
    spectra, curve = (exact["eigenvalues"], sampled["eigenvalues"]), results[traces]["exact"]
    return beta_frame(beta, *spectra, samples, sampled["typical"], (traces.betas, curve))


def beta_frame(
    beta: float,
    exact: np.ndarray,
    sampled: np.ndarray,
    samples: int,
    typical: np.ndarray,
    traces: tuple[Sequence[float], ArrayLike],
) -> Figure:
    """The spectrum at one temperature, exact and sampled, a configuration, and Tr S / N.

    Args:
        beta: The inverse temperature β.
        exact: The exact eigenvalues.
        sampled: The eigenvalues from samples.
        samples: How many samples those were.
        typical: An L × L array of ±1.
        traces: Values of β, and Tr S / N at each.

    Returns:
        A matplotlib figure.
    """
    figure, axes = style.panels(2, 2, height=4.2, width_ratios=(2, 1))
    whole_column = axes[0].get_gridspec()[:, 0]
    axes[2].remove()
    spectrum, spins, curve = axes[[0, 1, 3]]
    spectrum.set_subplotspec(whole_column)

    _spectrum_axes(spectrum, len(typical))
    named = {"exact": exact, f"{samples:,} samples": sampled}
    curves = {f"{name}: rank {rank(each)}": np.append(each, 0) for name, each in named.items()}
    plot_spectra(spectrum, curves, style.COLOURS, style.DASHES)
    phase = "ferromagnet" if beta > CRITICAL_BETA else "paramagnet"
    phase = "critical" if abs(beta - CRITICAL_BETA) < 0.005 else phase
    style.title(spectrum, f"β = {beta:g}: {phase}")
    style.legend(spectrum, loc="upper left", bbox_to_anchor=(0.12, 1.02))

    spins.imshow(typical, cmap="cividis", vmin=-1, vmax=1)
    spins.set_axis_off()
    style.title(spins, "typical spins")

    curve.plot(*traces, color=style.GREY)
    curve.plot(beta, exact.sum() / typical.size, "o", color=style.BLUE)
    _beta_axes(curve, "Tr S / N", "")
    curve.set_ylim(0, 1.1 * np.asarray(traces[1]).max())
    return figure


DRAWINGS = {
    "fig4": gibbs_spectra,
    "fig4bc": rank_and_trace,
    "gibbs-update": lambda store: {
        "gibbs-update-spectra": update_spectra(store),
        "gibbs-update-rank-trace": rank_and_trace(store, faulty=True),
    },
    "gibbs-samples": lambda store: {
        "gibbs-samples-rank": rank_against_samples(store),
        "gibbs-samples-dimension": dimension_figure(store),
    },
    "ring-samples": lambda store: growing_sample(
        {count: store[run]["eigenvalues"] for count, run in RING_SAMPLES.items()}, paper.SITES
    ),
}

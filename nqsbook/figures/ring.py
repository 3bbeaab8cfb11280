"""The Ising ring's seeds and explorers: over the stored runs, and training as you watch."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from matplotlib.figure import Figure

import nqsbook as nq
from nqsbook.figures import style
from nqsbook.figures.training import LIMITS
from nqsbook.runs import Results, paper, published
from nqsbook.runs.ensembles import FIG2_SEEDS, Member
from nqsbook.runs.measures import eigenvalues

FRAMES = (0, 5, 25, 100, 300)  # The epochs at which a live run of 300 steps is drawn.
QUICK_SUM = 14  # With more spins, the true spectrum would keep a slider waiting.


def phase(field: float) -> str:
    """The phase of the infinite ring.

    Args:
        field: The transverse field h.

    Returns:
        "ferromagnet", "critical point" or "paramagnet".
    """
    return "critical point" if field == 1 else "ferromagnet" if field < 1 else "paramagnet"


def seed_spread(results: Results, top: int = 500) -> Figure:
    """The last spectrum of each new seed and of the paper, over the median of the seeds.

    Args:
        results: Where the results are read from, such as a `Store`.
        top: How many eigenvalues to draw.

    Returns:
        A matplotlib figure.
    """
    figure, axes = style.panels(2, 2, sharex=True, sharey=True)
    for ax, field in zip(axes, paper.FIELDS[1:]):
        run, colour = paper.ring(field), style.field_colour(field)
        seeds = np.array([eigenvalues(Member(results, k), run)[:top] for k in range(FIG2_SEEDS)])
        middle, points = np.median(seeds, axis=0), published("fig2c_converged", field=field)
        ax.plot(np.arange(top) + 1, (seeds / middle).T, color=colour, lw=0.6, alpha=0.6)
        index, values = (points[name][points["index"] <= top] for name in ("index", "eigenvalue"))
        style.overlay_published(ax, index, values / middle[index - 1], color=style.BLACK)
        ax.set(xlabel="index k", ylabel="λ / median of our seeds", ylim=(0.5, 1.5))
        ax.label_outer()
        style.title(ax, f"h = {field:g}")
    return figure


def snapshot(
    field: float,
    sites: int,
    epoch: int,
    rescaled: np.ndarray,
    spectra: tuple[np.ndarray, np.ndarray],
    extent: tuple[int, int],
    true: np.ndarray | None = None,
) -> Figure:
    """The energy curve with one epoch marked, beside the sampled spectrum there.

    Args:
        field: The transverse field h.
        sites: The number of spins N.
        epoch: The epoch to draw.
        rescaled: The rescaled energy at each epoch so far.
        spectra: The sampled spectra at the start and at `epoch`.
        extent: How far the axes reach: a number of steps and a number of eigenvalues.
        true: The true spectrum at `epoch`, to draw beside the sampled one.

    Returns:
        A matplotlib figure.
    """
    figure, (curve, spectrum) = style.panels(1, 2, height=3.3, width_ratios=(2, 3))
    # Fixed margins keep the frames still, and fitting them would add half to the time to draw.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.085, right=0.98, bottom=0.145, top=0.92, wspace=0.29)
    style.log_scale(curve, "x")
    curve.set(xlabel="epoch + 1", ylabel="rescaled energy")
    curve.set(xlim=(0.8, 1.3 * extent[0]), ylim=(-0.05, 1.08))
    colour = style.field_colour(field)
    curve.plot(np.arange(len(rescaled)) + 1, rescaled, color=colour, lw=1.2)
    curve.plot(epoch + 1, rescaled[min(epoch, len(rescaled) - 1)], "o", color=style.BLACK)
    style.spectrum_axes(spectrum, sites, size=extent[1], limits=LIMITS, log_index=True)
    style.plot_spectrum(spectrum, spectra[0], color=style.GREY, ls="--", lw=1, label="untrained")
    style.plot_spectrum(spectrum, spectra[1], color=colour, label=f"epoch {epoch}")
    if true is not None:
        style.plot_spectrum(spectrum, true, color=style.BLACK, ls=":", lw=1.2, label="true S")
    style.legend(spectrum, loc="upper right")
    style.title(curve, f"h = {field:g}: {phase(field)}")
    style.title(spectrum, f"sampled rank {nq.rank(spectra[1])} of {len(spectra[1])}")
    return figure


def stored_snapshot(results: Results, field: float, epoch: int) -> Figure:
    """A `snapshot` of the paper-size run at one field.

    Args:
        results: Where the results are read from, such as a `Store`.
        field: The transverse field h.
        epoch: The epoch to draw.

    Returns:
        A matplotlib figure.
    """
    run = paper.ring(field)
    spectra = eigenvalues(results, run, 0), eigenvalues(results, run, epoch)
    rescaled = run.rescaled_energy(results)
    return snapshot(field, run.model.sites, epoch, rescaled, spectra, (run.steps, run.size))


def watch_training(
    field: float,
    sites: int,
    alpha: float,
    seed: int = 0,
    *,
    samples: int | None = None,
    steps: int = FRAMES[-1],
    rate: float = 0.02,
) -> Iterator[Figure | str]:
    """Train a ring with plain SR, for `explore`.

    Args:
        field: The transverse field h.
        sites: The number of spins N.
        alpha: Hidden units for each spin.
        seed: Fixes the initial state and the samples.
        samples: For each step; a spectrum takes twice as many. By default one for each parameter,
            and at least 256.
        steps: How many steps to take.
        rate: The learning rate η.

    Yields:
        A line of progress at each step, and a `snapshot` now and then. Up to 14 spins, the last one
        adds the true spectrum.
    """
    yield "starting"
    hamiltonian = nq.transverse_ising(nq.chain(sites), field)
    psi, ground = nq.RBM.random(sites, alpha, seed=seed), nq.ground_energy(hamiltonian)
    sampler = nq.Metropolis(samples or max(psi.size, 256))
    frames = {steps * frame // FRAMES[-1] for frame in FRAMES}
    energies = [nq.expect(hamiltonian, psi, sampler, seed).mean]
    spectra = []
    epochs = nq.train(hamiltonian, psi, sampler, nq.SR(rate, paper.SHIFT), seed)
    for epoch in islice(epochs, steps + 1):
        yield f"step {epoch.number} of {steps}"
        if epoch.energy and epoch.number > 1:  # a step measures the epoch before it
            energies.append(epoch.energy.mean)
        if epoch.number in frames:
            drawn = nq.sample(epoch.state, nq.Metropolis(2 * sampler.samples), seed)
            spectra.append(nq.FisherOperator(epoch.state, drawn).spectrum())
            rescaled = (np.array(energies) - ground) / (energies[0] - ground)
            extent = steps, max(2000, psi.size)
            shown = field, sites, epoch.number, rescaled, (spectra[0], spectra[-1]), extent
            yield snapshot(*shown)
    if sites <= QUICK_SUM:
        yield "measuring the true spectrum"
        yield snapshot(*shown, true=nq.fisher_spectrum(epoch.state, nq.FullSum()))


DRAWINGS = {"fig2-seeds": seed_spread}

"""The Ising ring's explorers: one over the stored runs, and one that trains as you watch."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from matplotlib.figure import Figure

import nqsbook as nq
from nqsbook.figures import style
from nqsbook.figures.training import LIMITS
from nqsbook.runs import Results, paper
from nqsbook.runs.measures import eigenvalues

FRAMES = (0, 5, 25, 100, 300)  # The epochs at which a live run is drawn.


def phase(field: float) -> str:
    """The phase of the infinite ring."""
    return "critical point" if field == 1 else "ferromagnet" if field < 1 else "paramagnet"


def snapshot(
    field: float,
    sites: int,
    epoch: int,
    rescaled: np.ndarray,
    spectra: tuple[np.ndarray, np.ndarray],
    extent: tuple[int, int],
) -> Figure:
    """The energy curve with `epoch` marked, and the `spectra` at the start and at that epoch.

    The axes reach to `extent`: a number of epochs and a number of eigenvalues.
    """
    figure, (curve, spectrum) = style.panels(1, 2, height=3.3, width_ratios=(2, 3))
    # Fixed margins keep the frames still, and fitting them would add half to the time to draw.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.085, right=0.98, bottom=0.145, top=0.92, wspace=0.29)
    style.log_scale(curve, "x")
    curve.set(xlabel="epoch + 1", ylabel="rescaled energy")
    curve.set(xlim=(0.8, 1.3 * extent[0]), ylim=(-0.05, 1.08))
    curve.plot(np.arange(len(rescaled)) + 1, rescaled, color=style.BLUE, lw=1.2)
    curve.plot(epoch + 1, rescaled[min(epoch, len(rescaled) - 1)], "o", color=style.RED)
    style.spectrum_axes(spectrum, sites, size=extent[1], limits=LIMITS, log_index=True)
    style.plot_spectrum(spectrum, spectra[0], color=style.GREY, ls="--", lw=1, label="untrained")
    style.plot_spectrum(spectrum, spectra[1], color=style.RED)
    style.legend(spectrum, loc="upper right")
    style.title(curve, f"h = {field:g}: {phase(field)}")
    style.title(spectrum, f"epoch {epoch}: rank {nq.rank(spectra[1])} of {len(spectra[1])}")
    return figure


def stored_snapshot(results: Results, field: float, epoch: int) -> Figure:
    """A `snapshot` of the paper-size run at one field."""
    run = paper.ring(field)
    spectra = eigenvalues(results, run, 0), eigenvalues(results, run, epoch)
    rescaled = run.rescaled_energy(results)
    return snapshot(field, run.model.sites, epoch, rescaled, spectra, (run.steps, run.size))


def watch_training(field: float, sites: int, alpha: float, seed: int = 0) -> Iterator[Figure]:
    """Train a ring with SR at a rate of 0.02, and yield a `snapshot` now and then."""
    hamiltonian = nq.transverse_ising(nq.chain(sites), field)
    psi, ground = nq.RBM.random(sites, alpha, seed=seed), nq.ground_energy(hamiltonian)
    count = max(psi.size, 256)
    sampler = nq.Metropolis(count)
    energies = [nq.expect(hamiltonian, psi, sampler, seed).mean]
    spectra = []
    epochs = nq.train(hamiltonian, psi, sampler, nq.SR(0.02, paper.SHIFT), seed)
    for epoch in islice(epochs, FRAMES[-1] + 1):
        if epoch.energy and epoch.number > 1:  # a step measures the epoch before it
            energies.append(epoch.energy.mean)
        if epoch.number in FRAMES:
            samples = nq.sample(epoch.state, nq.Metropolis(2 * count), seed)
            spectra.append(nq.FisherOperator(epoch.state, samples).spectrum())
            rescaled = (np.array(energies) - ground) / (energies[0] - ground)
            extent = FRAMES[-1], max(2000, psi.size)
            yield snapshot(field, sites, epoch.number, rescaled, (spectra[0], spectra[-1]), extent)

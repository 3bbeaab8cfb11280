"""The picture on the front page: the two figures of the slides, side by side."""

from matplotlib.figure import Figure

from nqsbook.figures import style
from nqsbook.runs import Results, paper, published
from nqsbook.runs.gibbs import SIDE, ExactGibbs

FIELDS = (0.6, 1.0, 2.0)
BETAS = (0.9, 0.5, 0.1)
COLOURS = (style.BLUE, style.RED, style.GREEN)  # ordered, near the transition, disordered


def headline(results: Results) -> Figure:
    """Learned spectra of the Ising ring and exact ones of Gibbs states, with published points."""
    figure, (ring, gibbs) = style.panels(1, 2, height=3.9, sharey=True)
    style.spectrum_axes(ring, paper.SITES, size=1000, limits=(1e-9, 1e4))
    style.spectrum_axes(gibbs, SIDE**2, size=5400, limits=(1e-9, 1e4))
    for field, beta, colour, dashes in zip(FIELDS, BETAS, COLOURS, style.DASHES):
        learned = results[paper.ring(field).spectrum()]["eigenvalues"]
        style.plot_spectrum(ring, learned, color=colour, ls=dashes, label=f"h = {field:g}")
        points = published("fig2b_spectra", field=field, epoch=paper.STEPS)
        shown = points["index"] <= 1000
        style.overlay_published(
            ring, points["index"][shown], points["eigenvalue"][shown], color=colour
        )
        exact = [*results[ExactGibbs(SIDE, beta)]["eigenvalues"], 0]
        style.plot_spectrum(gibbs, exact, color=colour, ls=dashes, label=f"β = {beta:g}")
        points = published("fig4a_spectra", beta=beta)
        style.overlay_published(gibbs, points["index"], points["eigenvalue"], color=colour)
    style.title(ring, f"(a) learned: Ising ring, N = {paper.SITES}")
    style.title(gibbs, f"(b) exact: Gibbs state, {SIDE}×{SIDE}")
    gibbs.label_outer()
    for ax in ring, gibbs:
        style.legend(ax, published=True, loc="upper right", ncols=2, columnspacing=1, framealpha=1)
    return figure

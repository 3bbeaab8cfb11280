"""The J1–J2 ring against its closed form, its stored runs, and figures of a user's results."""

from dataclasses import replace

import numpy as np
import pytest
import reference

import nqsbook as nq
from nqsbook.figures import own_model
from nqsbook.runs import Store
from nqsbook.runs.own_model import COUPLINGS, SMALLER, FrustratedRing, j1_j2


def test_the_majumdar_ghosh_point_is_a_product_of_singlets():
    assert nq.ground_energy(j1_j2(8, 0.5)) == pytest.approx(-3 * 8 / 2)


@pytest.mark.parametrize("j2", [COUPLINGS[0], COUPLINGS[-1]])
def test_shipped_weights_have_the_stored_energy_and_spectrum(j2):
    run = FrustratedRing(SMALLER, j2)
    stored = Store.shipped()[run]
    measured = run.measure(run.start().with_parameters(stored["parameters"]))
    for name in "energy", "dimer", "eigenvalues":
        assert np.allclose(measured[name], stored[name], rtol=1e-8, atol=1e-10)


def test_figures_show_the_numbers_and_the_flag_of_a_run():
    operator = nq.transverse_ising(nq.chain(4))
    run = nq.optimize(operator, nq.RBM.random(4), nq.FullSum(), steps=5, spectra=5, progress=False)
    figure = own_model.training(run, exact=-6)
    energy, spectrum = (ax.lines[0].get_ydata() for ax in figure.axes)
    assert np.allclose(energy, run.energy + 6) and np.allclose(spectrum, run.spectra[5])
    assert not figure.get_suptitle()
    flagged = replace(run, spectra={}, r_hat=run.r_hat + 1)
    assert "UNRELIABLE" in own_model.training(flagged).get_suptitle()


def test_labels_stay_text_and_any_spectrum_can_be_drawn(tmp_path):
    figure = own_model.spectra({r"$\nosuch$": [1, 0.1, 0], 0.5: np.zeros(4)}, marks={"N": 2})
    figure.savefig(tmp_path / "spectra.png")
    assert [text.get_text() for text in figure.legends[0].texts] == [r"\$\nosuch\$", "0.5"]
    assert own_model.spectra([2, 1, 0.5], top=2).axes[0].lines[0].get_ydata().tolist() == [2, 1]


def test_correlations_are_drawn_without_the_site_itself():
    found = nq.correlations(reference.biased(4, a=0.3), "ZZ")
    line = own_model.correlations(found, site=1).axes[0].lines[0]
    assert np.allclose(line.get_xydata(), np.c_[[0, 2, 3], found.mean[1, [0, 2, 3]]])

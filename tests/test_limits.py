"""Impossible sizes are refused before any work, and `import nqsbook` stays light."""

import subprocess
import sys

import numpy as np
import pytest

import nqsbook as nq
from nqsbook import limits

FORTY, WIDE = nq.RBM.random(40), nq.RBM.random(16, alpha=400)
ISING = nq.transverse_ising(nq.chain(40))


@pytest.fixture
def no_sampling(monkeypatch):
    for sampler in nq.Metropolis, nq.FullSum:
        monkeypatch.setattr(sampler, "draw", lambda *_: pytest.fail("The work had begun."))


@pytest.mark.parametrize(
    "call, instead",
    [
        (lambda: nq.expect(ISING, FORTY, nq.FullSum()), "Metropolis"),
        (lambda: nq.optimize(ISING, FORTY, nq.FullSum(), progress=False), "Metropolis"),
        (lambda: nq.fisher_spectrum(FORTY, nq.FullSum(magnetization=0)), "Metropolis"),
        (lambda: nq.correlations(FORTY, "XX", nq.FullSum()), "Metropolis"),
        (lambda: nq.expect(ISING, FORTY, nq.Metropolis(10**10)), "fewer samples"),
        (lambda: nq.fidelity(FORTY, FORTY), "log_amplitude"),
        (lambda: nq.fisher_matrix(WIDE), "FisherOperator"),
        (lambda: nq.fisher_eigenpairs(WIDE, count=1), "FisherOperator"),
        (lambda: nq.fisher_spectrum(WIDE, nq.Metropolis(50_000)), "fewer samples"),
        (lambda: nq.fisher_spectrum(WIDE, nq.FullSum()), "fewer samples"),
        (lambda: nq.optimize(nq.xxz(nq.chain(16)), WIDE, nq.FullSum(), spectra=0), "fewer"),
        (lambda: nq.optimize(nq.xxz(nq.chain(16)), WIDE, steps=9999, keep=range(9999)), "fewer"),
        (lambda: nq.RBM.random(10**5, alpha=3), "Lower alpha"),
    ],
)
def test_refused_at_once_with_the_memory_and_a_way_out(no_sampling, call, instead):
    with pytest.raises(ValueError, match=rf"would need about [\d,^]+ GB.*{instead}"):
        call()


def test_the_limit_can_be_moved_and_sizes_may_exceed_a_float(monkeypatch):
    with pytest.raises(ValueError, match=r"10\^593 GB"):
        limits.require_memory(2**2000, "This", "")
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 2**40)
    limits.require_memory(2**39, "This", "")


def test_whole_numbers_in_any_type():
    assert [limits.whole(value, "n") for value in (1e4, np.int8(3), 7)] == [10_000, 3, 7]
    for value in 2.5, "3", None, np.nan, -1:
        with pytest.raises(ValueError, match="n must be"):
            limits.whole(value, "n")


def test_import_loads_no_plotting_widgets_or_netket():
    code = "import sys, nqsbook; print({'matplotlib', 'ipywidgets', 'netket'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

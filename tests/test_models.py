"""The named models have the signs and the normalisation that their docstrings give."""

import numpy as np
import pytest
from reference import dense

import nqsbook as nq


def lowest(operator):
    return np.linalg.eigvalsh(dense(operator.sites, operator.terms))[0]


def test_the_ising_ring_written_as_strings_is_the_named_model():
    terms = [term for i in range(4) for term in [(-1, "ZZ", (i, (i + 1) % 4)), (-1, "X", (i,))]]
    written = nq.PauliSum(4, terms)
    assert written == nq.transverse_ising(nq.chain(4), field=1)
    assert lowest(written) == pytest.approx(-5.226252, abs=1e-6)
    assert nq.ground_energy(written) == pytest.approx(-5.226252, abs=1e-6)


def test_xxz():
    assert lowest(nq.xxz(nq.chain(4), delta=1)) == pytest.approx(-8)
    assert [c for c, _, _ in nq.xxz(nq.chain(2), delta=0.3).terms] == [1, 1, 0.3]


def test_bad_arguments():
    with pytest.raises(TypeError, match="Expected a lattice"):
        nq.transverse_ising(10)
    with pytest.raises(ValueError, match="field must be a finite real number"):
        nq.transverse_ising(nq.chain(4), np.inf)

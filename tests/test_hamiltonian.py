"""Pauli sums against dense Kronecker algebra."""

import numpy as np
import pytest
from hypothesis import given
from reference import configurations, dense, quick, random_terms, seeds

import nqsbook as nq


def matrix(operator):
    return dense(operator.sites, operator.terms)


@quick
@given(seeds)
def test_arithmetic_is_that_of_matrices(seed):
    first, second = random_terms(3, seed), random_terms(3, seed + 1)
    a, b, one = dense(3, first), dense(3, second), np.eye(8)
    A, B = nq.PauliSum(3, first), nq.PauliSum(3, second)
    assert np.allclose(matrix(2 * A - B / 4 + 1), 2 * a - b / 4 + one)
    assert np.allclose(matrix(3 - np.float64(0.5) * sum([A, -B])), 3 * one - (a - b) / 2)
    assert np.allclose(matrix((A + B) @ (A + B)), (a + b) @ (a + b))
    assert A + B == B + A and not (A - A).terms


@quick
@given(seeds)
def test_letters_on_one_site_multiply_in_order(seed):
    rng = np.random.default_rng(seed)
    letters, where = "".join(rng.choice(list("IXYZ"), 6)), rng.integers(2, size=6)
    product = dense(2, [(1, letters, where)])
    phase = 1 if np.allclose(product, product.conj().T) else 1j
    assert np.allclose(matrix(nq.PauliSum(2, [(phase, letters, where)])), phase * product)


@pytest.mark.parametrize(
    "term",
    [
        (2, "xz", [0, 2]),
        (2 + 0j, "ZX", np.array([2, 0])),
        (np.float32(2), ["X", "I", "Z"], range(3)),
        (2, "X Y Y Z", (0, 1, 1, 2)),
    ],
)
def test_ordinary_variations_give_the_clean_form(term):
    assert nq.PauliSum(3, [term]).terms == ((2.0, "XZ", (0, 2)),)


@pytest.mark.parametrize(
    "terms",
    [
        [(1, "XX", (0, 1)), (1, "YY", (0, 1))],
        [(1, "XX", (0, 1)), (0.9, "YY", (0, 1))],
        [(1, "XY", (0, 1)), (-1, "YX", (0, 1))],
        [(1, "XY", (0, 1)), (1, "YX", (0, 1))],
        [(1, "XZX", (0, 1, 2)), (1, "YZY", (0, 1, 2)), (3, "Z", 1)],
        [(1e-20, "X", 0), (1, "ZZ", (1, 2))],
    ],
)
def test_conservation_is_the_commutator_with_the_magnetization(terms):
    operator, total = nq.PauliSum(3, terms), np.diag(configurations(3).sum(axis=1))
    commutes = not (matrix(operator) @ total - total @ matrix(operator)).any()
    assert operator.conserves_magnetization() == commutes


@pytest.mark.parametrize(
    "term, cause",
    [
        ((1j, "X", (0,)), r"not Hermitian: the term 'X' on sites \(0,\)"),
        ((1, "XY", (1, 1)), "not Hermitian"),
        ((1, "Z", (4,)), r"Site 4 of term \(1, 'Z', \(4,\)\) is out of range"),
        ((1, "Z", (-1,)), "out of range"),
        ((1, "ZZ", (0,)), "'ZZ'.* 2 letters but 1 sites"),
        ((1, "Q", (0,)), "'Q'.* other than"),
        ((np.nan, "Z", (0,)), "not finite"),
        (("ZZ", (0, 1), 1.0), r"not \(coefficient, letters, sites\)"),
    ],
)
def test_bad_terms_are_refused_by_name(term, cause):
    with pytest.raises(ValueError, match=cause):
        nq.PauliSum(4, [(1, "X", (1,)), term])


def test_operators_that_cannot_be_combined():
    small, large = nq.xxz(nq.chain(4)), nq.xxz(nq.chain(3000))
    with pytest.raises(ValueError, match="4 sites and the other 3000"):
        small + large
    with pytest.raises(TypeError, match="Use @"):
        small * small
    with pytest.raises(ValueError, match="GB"):
        large @ large


def test_repr():
    assert repr(nq.PauliSum(2, [(-1, "ZZ", (0, 1)), (0.5, "Y", 0)])) == (
        "PauliSum(2 sites: +0.5 Y0 -1 Z0 Z1)"
    )

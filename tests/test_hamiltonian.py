"""Pauli sums against dense Kronecker algebra."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from reference import configurations, dense, quick, random_terms, seeds

import nqsbook as nq
from nqsbook.operators import terms as bookkeeping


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
        [(1e-10, "X", 0), (1, "ZZ", (1, 2))],
        [(1e-20, "X", 0), (1e-20, "ZZ", (1, 2)), (1, "", ())],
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
        nq.ground_energy(nq.PauliSum(4, [(1, "X", (1,)), term]))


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
    assert repr(nq.PauliSum(1, [(0.5j, "Y", 0)])) == "PauliSum(1 sites: +(0+0.5j) Y0)"


@pytest.mark.parametrize("unit", [1e-25, 1, 1e10])
def test_rounding_is_judged_beside_the_largest_coefficient(unit):
    parts = [(unit * (2e-6 + 1e-17j), "Z", 0), (unit * 1e-17j, "X", 1), (unit, "ZZ", (0, 1))]
    clean = nq.PauliSum(2, [(unit * 2e-6, "Z", 0), (unit, "ZZ", (0, 1))])
    assert nq.PauliSum(2, parts) == sum(nq.PauliSum(2, [part]) for part in parts) == clean
    with pytest.raises(ValueError, match="not Hermitian"):
        nq.ground_energy(clean + nq.PauliSum(2, [(unit * 1e-9j, "X", 0)]) + 1e15 * unit)


@pytest.mark.parametrize("noise", [(np.sin(np.pi), "X", 0), (2e-16, "YY", (0, 1))])
def test_a_leak_that_is_rounding_stays_in_the_sector(noise):
    clean, psi = nq.xxz(nq.chain(6)), nq.RBM.random(6, scale=0.3).in_sector(0)
    noisy, whole = clean + nq.PauliSum(6, [noise]), nq.FullSum(magnetization=0)
    assert noisy != clean and noisy.conserves_magnetization()
    assert nq.ground_energy(noisy, 0) == pytest.approx(nq.ground_energy(clean, 0))
    assert nq.expect(noisy, psi, whole).mean == pytest.approx(nq.expect(clean, psi, whole).mean)


@quick
@given(seeds)
def test_the_pieces_of_an_operator_need_not_be_hermitian(seed):
    first, second = random_terms(3, seed), random_terms(3, seed + 1)
    a, b, A, B = dense(3, first), dense(3, second), nq.PauliSum(3, first), nq.PauliSum(3, second)
    assert np.allclose(matrix(A @ B + B @ A), a @ b + b @ a)
    assert np.allclose(matrix(1j * (A @ B - B @ A)), 1j * (a @ b - b @ a))
    C, c = A + 0.3j * B + 1j, a + 0.3j * b + 1j * np.eye(8)
    assert np.allclose(matrix(C.adjoint() @ C), c.conj().T @ c)


def test_ladder_operators():
    up, down = (
        [nq.PauliSum(2, [(0.5, "X", i), (y, "Y", i)]) for i in (0, 1)] for y in (0.5j, -0.5j)
    )
    assert up[0] @ down[1] + down[0] @ up[1] == nq.xxz(nq.chain(2), 0) / 2
    assert len({up[0], down[0].adjoint(), down[0]}) == 2


@pytest.mark.parametrize(
    "use",
    [
        nq.ground_energy,
        nq.ground_state,
        nq.sparse_matrix,
        lambda operator: operator.connections,
        lambda operator: operator.sector_leak,
        lambda operator: nq.expect(operator, nq.RBM.random(2)),
        lambda operator: nq.optimize(operator, nq.RBM.random(2), steps=1, progress=False),
    ],
)
def test_every_use_refuses_an_operator_that_is_not_hermitian(use):
    with pytest.raises(ValueError, match=r"not Hermitian: the term 'Y' on sites \(1,\)"):
        use(nq.PauliSum(2, [(1, "X", 1), (1j, "Y", 1)]))


@quick
@given(seeds)
def test_sums_that_share_a_past_do_not_change_each_other(seed):
    rng = np.random.default_rng(seed)
    pool = [
        (nq.PauliSum(3, terms), dense(3, terms))
        for terms in map(random_terms, [3] * 3, range(3), strict=True)
    ]
    for i, j in rng.integers(np.c_[3:23, 3:23]):
        total = pool[i][0]
        total += pool[j][0]
        pool.append((total, pool[i][1] + pool[j][1]))
    for k in rng.permutation(len(pool)):
        assert np.allclose(matrix(pool[k][0]), pool[k][1])


def test_a_long_sum_adds_each_term_once_and_can_be_pickled(monkeypatch):
    terms = [(i + 1.0, "ZZ", (i, i + 1)) for i in range(4000)]
    pieces, whole = [nq.PauliSum(4001, [term]) for term in terms], nq.PauliSum(4001, terms)
    additions, add = [], bookkeeping._total
    monkeypatch.setattr(bookkeeping, "_total", lambda values: additions.append(1) or add(values))
    assert pickle.loads(pickle.dumps(sum(pieces))) == whole
    assert len(additions) <= len(terms) + 1

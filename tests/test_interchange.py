"""Weights to and from real NetKet give the same amplitudes, energy and S."""

import numpy as np
import pytest

import nqsbook as nq

PSI = nq.RBM.random(4, alpha=2, scale=0.3)


def test_the_round_trip_needs_no_netket():
    tree = nq.to_netket(PSI)
    for form in tree, {"params": tree}:
        assert np.array_equal(nq.from_netket(form).parameters, PSI.parameters)
    bare = nq.from_netket({"Dense": {"kernel": PSI.weights}})
    assert not bare.a.any() and not bare.b.any()


@pytest.mark.parametrize(
    "tree", [{"Dense_0": {}, "Dense_1": {}}, {"Dense": {"kernel": np.ones((2, 1, 4))}}, PSI, None]
)
def test_other_models_are_refused(tree):
    with pytest.raises(ValueError, match="nk.models.RBM"):
        nq.from_netket(tree)


@pytest.fixture(scope="module")
def nk():
    return pytest.importorskip("netket")


@pytest.mark.slow
def test_our_weights_in_netket(nk):
    from jax.flatten_util import ravel_pytree

    space, spin = nk.hilbert.Spin(0.5, 4), nk.operator.spin
    state = nk.vqs.FullSumState(space, nk.models.RBM(alpha=2, param_dtype=complex))
    state.parameters = nq.to_netket(PSI)
    assert np.allclose(state.to_array(), PSI.state_vector())

    theirs = nk.operator.Ising(space, nk.graph.Chain(4), h=0.7, J=-1).to_local_operator()
    theirs = theirs + 0.4 * spin.sigmay(space, 0) @ spin.sigmaz(space, 2)
    ours = nq.transverse_ising(nq.chain(4), 0.7) + nq.PauliSum(4, [(0.4, "YZ", (0, 2))])
    assert state.expect(theirs).mean == pytest.approx(nq.expect(ours, PSI, nq.FullSum()).mean)

    positions = nq.to_netket(PSI.with_parameters(np.arange(PSI.size)))
    order = np.asarray(ravel_pytree(positions)[0]).real.astype(int)
    tensor = nk.optimizer.qgt.QGTJacobianDense(state, holomorphic=True, diag_shift=0).to_dense()
    assert np.allclose(tensor, nq.fisher_matrix(PSI, nq.FullSum())[np.ix_(order, order)])


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"param_dtype": complex}, {"use_visible_bias": False}])
def test_netkets_weights_here(nk, options):
    from flax.linen.initializers import normal

    model = nk.models.RBM(alpha=2, kernel_init=normal(0.3), **options)
    state = nk.vqs.FullSumState(nk.hilbert.Spin(0.5, 4), model, seed=0)
    for source in state, state.parameters, state.variables:
        assert np.allclose(nq.from_netket(source).state_vector(), state.to_array())


@pytest.mark.slow
def test_states_that_only_look_like_an_rbm_are_refused(nk):
    for space, model, cause in [
        (nk.hilbert.Qubit(4), nk.models.RBM(), "not ±1"),
        (
            nk.hilbert.Spin(0.5, 4),
            nk.models.RBM(activation=nk.nn.activation.reim_selu),
            "activation",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            nq.from_netket(nk.vqs.FullSumState(space, model, seed=0))

"""States to and from real NetKet give the same amplitudes, energy and metric."""

import cloudpickle
import kinds
import numpy as np
import pytest

import nqsbook as nq

PSI = nq.RBM.random(4, alpha=2, scale=0.3)
H = nq.transverse_ising(nq.chain(4), 0.7) + nq.PauliSum(4, [(0.4, "YZ", (0, 2))])


def test_the_round_trip_needs_no_netket():
    tree = nq.to_netket(PSI)
    for form in tree, {"params": tree}, {"variables": {"params": tree}, "n_samples": 8}:
        assert np.array_equal(nq.from_netket(form).parameters, PSI.parameters)
    bare = nq.from_netket({"Dense": {"kernel": PSI.weights}})
    assert not bare.a.any() and not bare.b.any()
    tied = kinds.KINDS["tied"][0]()
    assert np.allclose(nq.from_netket(nq.to_netket(tied)).state_vector(), tied.state_vector())


@pytest.mark.parametrize(
    "tree", [{"Dense_0": {}, "Dense_1": {}}, {"Dense": {"kernel": np.ones((2, 1, 4))}}, PSI, None]
)
def test_the_parameters_of_other_models_need_the_model(tree):
    with pytest.raises(ValueError, match="nk.models.RBM.*like="):
        nq.from_netket(tree)


@pytest.fixture(scope="module")
def nk():
    return pytest.importorskip("netket")


def shaken(nk, space, model):
    """A state whose parameters are all far from zero."""
    import jax

    state, rng = nk.vqs.FullSumState(space, model, seed=0), np.random.default_rng(0)

    def draw(leaf):
        values = 0.3 * rng.normal(size=(*leaf.shape, 2)) @ [1, 1j]
        return (values if np.iscomplexobj(leaf) else values.real).astype(leaf.dtype)

    state.parameters = jax.tree.map(draw, state.parameters)
    return state


def in_their_order(psi, space):
    bits = np.asarray(space.states_to_local_indices(space.all_states()))
    return psi.state_vector()[bits @ 2 ** np.arange(space.size)[::-1]]


def tensor(nk, state, **options):
    return nk.optimizer.qgt.QGTJacobianDense(state, diag_shift=0, **options).to_dense()


@pytest.mark.slow
def test_our_weights_in_netket(nk):
    from jax.flatten_util import ravel_pytree

    space, spin = nk.hilbert.Spin(0.5, 4), nk.operator.spin
    state = nk.vqs.FullSumState(space, nk.models.RBM(alpha=2, param_dtype=complex))
    state.parameters = nq.to_netket(PSI)
    assert np.allclose(state.to_array(), PSI.state_vector())

    theirs = nk.operator.Ising(space, nk.graph.Chain(4), h=0.7, J=-1).to_local_operator()
    theirs = theirs + 0.4 * spin.sigmay(space, 0) @ spin.sigmaz(space, 2)
    assert state.expect(theirs).mean == pytest.approx(nq.expect(H, PSI, nq.FullSum()).mean)

    positions = nq.to_netket(PSI.with_parameters(np.arange(PSI.size)))
    order = np.asarray(ravel_pytree(positions)[0]).real.astype(int)
    ours = nq.fisher_matrix(PSI, nq.FullSum())[np.ix_(order, order)]
    assert np.allclose(tensor(nk, state, holomorphic=True), ours)


@pytest.mark.slow
def test_a_whole_state_goes_there_and_back_through_a_file(nk, tmp_path):
    from flax.serialization import to_bytes

    psi, path = nq.RBM.random(11, 15 / 11, scale=0.1).in_sector(3), tmp_path / "state.mpack"
    state = nq.to_netket_state(psi)
    assert np.allclose(state.to_array(), in_their_order(psi, state.hilbert))
    path.write_bytes(to_bytes(state))
    with pytest.warns(UserWarning, match="chains have magnetization 3"):
        alone = nq.from_netket(path)
    for back in alone, nq.from_netket(state), nq.from_netket(str(path), like=state):
        assert np.array_equal(back.state_vector(), psi.state_vector())
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        nq.from_netket(path)


@pytest.mark.slow
def test_orderings_and_sectors_travel(nk):
    spin, rbm = nk.hilbert.Spin, nk.models.RBM(use_visible_bias=False)
    down = spin(0.5, 4, total_sz=-1)
    for space, model, magnetization in [
        (spin(0.5, 4, total_sz=1), rbm, 2),
        (down, nk.models.RBM(), -2),
        (nk.hilbert.Qubit(4), nk.models.RBM(), None),
        (down, nk.models.RBM(activation=nk.nn.activation.reim_selu), -2),
    ]:
        state = shaken(nk, space, model)
        psi, amplitudes = nq.from_netket(state), np.asarray(state.to_array())
        assert psi.magnetization == magnetization
        assert isinstance(psi, nq.RBM) == (model.activation is nk.nn.activation.log_cosh)
        assert np.allclose(in_their_order(psi, space), amplitudes)
        theirs = amplitudes @ nk.operator.spin.sigmaz(space, 0).to_dense() @ amplitudes
        z = nq.expect(nq.PauliSum(4, [(1, "Z", [0])]), psi, nq.FullSum(magnetization=magnetization))
        assert z.mean == pytest.approx(theirs)
        if model is rbm:
            with pytest.raises(ValueError, match="shapes"):  # It has no visible biases.
                nq.to_netket(psi, like=state)
        else:
            state.parameters = nq.to_netket(psi, like=state)
            assert np.allclose(state.to_array(), amplitudes)


def model_named(nk, name):
    import flax.linen as nn

    class Mixed(nn.Module):
        @nn.compact
        def __call__(self, x):
            hidden = nn.tanh(nn.Dense(3, param_dtype=np.float32)(x))
            return nn.Dense(1, param_dtype=complex)(hidden)[..., 0]

    ring = nk.graph.Chain(4)
    return {
        "real": lambda: nk.models.MLP(hidden_dims=(3,), param_dtype=np.float32),
        "holomorphic": lambda: nk.models.RBMSymm(ring.translation_group(), param_dtype=complex),
        "non-holomorphic": lambda: nk.models.GCNN(ring, layers=2, features=2, param_dtype=complex),
        "mixed": Mixed,
    }[name]()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["real", "holomorphic", "non-holomorphic", "mixed"])
def test_any_model_has_netkets_amplitudes_and_the_right_metric(nk, name):
    state = shaken(nk, nk.hilbert.Spin(0.5, 4), model_named(nk, name))
    psi = nq.from_netket(state)
    assert np.iscomplexobj(psi.parameters) == (name == "holomorphic") == ("metric S" in repr(psi))
    assert np.allclose(psi.state_vector(), state.to_array(), atol=1e-6)

    def vector(theta):
        return psi.with_parameters(theta).state_vector()

    ours = nq.fisher_matrix(psi, nq.FullSum())
    assert np.allclose(ours, kinds.metric(vector, psi.parameters), atol=1e-8)
    psi = psi.with_parameters(1.1 * psi.parameters)
    state.parameters = nq.to_netket(psi)
    assert np.allclose(psi.state_vector(), state.to_array())
    if name in ("holomorphic", "non-holomorphic"):
        theirs = tensor(nk, state, mode="holomorphic" if name == "holomorphic" else "complex")
        assert np.allclose(nq.fisher_matrix(psi, nq.FullSum()), theirs)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_netket_model_trains_pickles_and_is_saved(nk, tmp_path):
    state = shaken(nk, nk.hilbert.Spin(0.5, 4), nk.models.Jastrow())
    psi, ising = nq.from_netket(state), nq.transverse_ising(nq.chain(4), 2.0)
    options = {"checkpoint": tmp_path / "checkpoint.npz", "progress": False}
    for steps in 30, 80:
        run = nq.optimize(ising, psi, nq.Metropolis(512, 64), nq.SR(0.04), steps, **options)
    assert nq.fidelity(run.state, nq.ground_state(ising)) > 0.998
    assert run.state.model._compiled[0]._cache_size() <= 4
    nq.save(tmp_path / "run.npz", run)
    for back in (
        nq.load(tmp_path / "run.npz", like=state).state,
        cloudpickle.loads(cloudpickle.dumps(run.state)),
        nq.from_netket(nq.to_netket(run.state), like=state),
    ):
        assert np.allclose(back.state_vector(), run.state.state_vector())
    with pytest.raises(ValueError, match="shapes"):
        nq.from_netket(nq.to_netket(PSI), like=state)


@pytest.mark.slow
def test_what_cannot_travel_is_refused(nk):
    import flax.linen as nn

    class Single(nn.Module):
        @nn.compact
        def __call__(self, x):
            return nn.Dense(1, dtype=np.float32)(x)[..., 0].astype(float)

    for space, model, cause in [
        (nk.hilbert.Spin(1, 2), nk.models.RBM(), "spins ½"),
        (nk.hilbert.Spin(0.5, 4), Single(), "double precision"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nq.from_netket(nk.vqs.FullSumState(space, model, seed=0))

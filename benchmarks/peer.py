"""NetKet's side of each row. Every set-up that can win a row is tried, and the fastest counts."""

import time
from functools import partial

import jax
import netket as nk
import numpy as np

import nqsbook as nq

from .cases import SHIFT, TOLERANCE, Case
from .measure import mean_seconds, per_effective_sample, residual

COMPLEX = np.complex128 if jax.config.jax_enable_x64 else np.complex64
CHAINS = (16, 64)
CG = partial(jax.scipy.sparse.linalg.cg, tol=TOLERANCE, maxiter=10_000)
SOLVERS = {
    "QGTOnTheFly, CG": (nk.optimizer.qgt.QGTOnTheFly, CG),
    "QGTJacobianDense, Cholesky": (nk.optimizer.qgt.QGTJacobianDense, nk.optimizer.solver.cholesky),
}

FIRST_RESULT = """
import netket as nk
space, model = nk.hilbert.Spin(0.5, 28), nk.models.RBM(alpha=3, param_dtype=complex)
H = nk.operator.IsingJax(space, nk.graph.Chain(28), h=1.0, J=-1.0)
state = nk.vqs.MCState(nk.sampler.MetropolisLocal(space), model, n_samples=2464)
sr = nk.optimizer.SR(nk.optimizer.qgt.QGTOnTheFly, diag_shift=1e-3, holomorphic=True)
nk.driver.VMC(H, nk.optimizer.Sgd(0.01), variational_state=state, preconditioner=sr).run(
    1, show_progress=False
)
import jax; jax.block_until_ready(state.parameters)
"""


def _space(case: Case):
    graph = nk.graph.Graph(case.lattice.edges.tolist())
    return nk.hilbert.Spin(0.5, graph.n_nodes, total_sz=case.magnetization), graph


def _operator(case: Case):
    space, graph = _space(case)
    if case.model == "ising":
        return nk.operator.IsingJax(space, graph, h=case.coupling, J=-1.0)
    if case.model == "xxz":
        d = case.coupling
        bond = np.array([[d, 0, 0, 0], [0, -d, 2, 0], [0, 2, -d, 0], [0, 0, 0, d]])
        return nk.operator.GraphOperator(space, graph, bond_ops=[bond]).to_jax_operator()
    terms = case.hamiltonian().terms
    strings = [
        "".join(dict(zip(where, letters)).get(i, "I") for i in range(space.size))
        for _, letters, where in terms
    ]
    return nk.operator.PauliStringsJax(space, strings, [c for c, _, _ in terms], dtype=COMPLEX)


def _state(case: Case, psi: nq.RBM, chains: int = 16):
    space, graph = _space(case)
    model = nk.models.RBM(alpha=case.alpha, param_dtype=COMPLEX)
    if not case.samples:
        state = nk.vqs.FullSumState(space, model)
    else:
        rules = nk.sampler.rules
        rule = rules.ExchangeRule(graph=graph) if case.model == "xxz" else rules.LocalRule()
        if case.replicas > 1:
            kind = partial(nk.sampler.ParallelTemperingSampler, n_replicas=case.replicas)
        else:
            kind = nk.sampler.MetropolisSampler
        count = -(-case.samples // chains) * chains
        sampler = kind(space, rule, n_chains=chains)
        state = nk.vqs.MCState(sampler, model, n_samples=count, n_discard_per_chain=0, seed=0)
    state.parameters = jax.tree.map(lambda p: p.astype(COMPLEX), nq.to_netket(psi))
    if case.samples:
        state.sample()
    return state


def _samples(case: Case, psi: nq.RBM, state) -> nq.Samples:
    if not case.samples:
        return nq.sample(psi, case.sampler())
    return nq.Samples.from_chains(np.asarray(state.samples, np.int8))


def _step(case: Case, psi: nq.RBM, chains: int, solver: str) -> dict:
    state, operator = _state(case, psi, chains), _operator(case)
    qgt, solve = SOLVERS[solver]
    last = {}

    def work() -> None:
        state.reset()
        force = state.expect_and_forces(operator)[1]
        last["x"] = qgt(state, diag_shift=SHIFT, holomorphic=True).solve(solve, force)[0]
        moved = jax.tree.map(lambda p, x: p - case.rate * x, state.parameters, last["x"])
        jax.block_until_ready(moved)

    seconds = mean_seconds(work)
    x = nq.from_netket(jax.tree.map(np.asarray, last["x"])).parameters
    return {
        "seconds": seconds,
        "check": f"residual {residual(case, psi, _samples(case, psi, state), x):.1e}",
        "setup": solver + (f", {chains} chains" if case.samples else ""),
    }


def _fastest(results: list[dict]) -> dict:
    return min(results, key=lambda result: result["seconds"])


def _chains(case: Case, psi: nq.RBM) -> tuple[int, float, object]:
    """The number of chains that samples fastest, its time for one draw, and its state."""
    found = []
    for chains in CHAINS:
        state = _state(case, psi, chains)
        seconds = mean_seconds(lambda state=state: state.sample().block_until_ready(), 0.3)
        found.append((chains, seconds, state))
    return min(found, key=lambda entry: entry[1])


def step(case: Case, psi: nq.RBM) -> dict:
    chains = _chains(case, psi)[0] if case.samples else 0
    # A dense solve costs samples × D², and loses past a few hundred parameters.
    solvers = list(SOLVERS)[: 2 if psi.size < 1000 else 1]
    return _fastest([_step(case, psi, chains, solver) for solver in solvers])


def sampling(case: Case, psi: nq.RBM) -> dict:
    chains, seconds, state = _chains(case, psi)
    result = per_effective_sample(case, psi, _samples(case, psi, state), seconds)
    return result | {"setup": f"{chains} chains"}


def _on_our_samples(case: Case, psi: nq.RBM):
    state, samples = _state(case, psi), nq.sample(psi, case.sampler())
    state._samples = jax.numpy.asarray(samples.spins[samples.chains])
    return state


def local_energies(case: Case, psi: nq.RBM) -> dict:
    state, operator = _on_our_samples(case, psi), _operator(case)
    seconds = mean_seconds(lambda: state.expect(operator).mean.block_until_ready())
    return {"seconds": seconds, "check": f"E = {state.expect(operator).mean.real:.4f}"}


def spectrum(case: Case, psi: nq.RBM) -> dict:
    state, found = _on_our_samples(case, psi), []

    def work() -> None:
        matrix = nk.optimizer.qgt.QGTJacobianDense(state, diag_shift=0, holomorphic=True).to_dense()
        found.append(np.linalg.eigvalsh(np.asarray(matrix))[::-1])

    return {"seconds": mean_seconds(work, 0), "check": f"λ₅₀₀ = {found[0][499]:.8f}"}


def gibbs(case: Case, psi: nq.RBM) -> dict:
    """NetKet has no counterpart: the peer is one dense diagonalisation of the same size."""
    size = case.lattice.sites * (case.lattice.sites + 1) // 2
    matrix = np.random.default_rng(0).standard_normal((size, size))
    start = time.perf_counter()
    np.linalg.eigvalsh(matrix)
    return {"seconds": time.perf_counter() - start, "setup": "numpy.linalg.eigvalsh"}

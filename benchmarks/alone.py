"""Measurements with no peer: distance from the machine's peak, growth with size, whole jobs."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import loky
import numba
import numpy as np

import nqsbook as nq
from nqsbook._support.blas import ONE_BLAS_THREAD
from nqsbook.kernels.compiler.threads import THREADS
from nqsbook.kernels.rbm import products
from nqsbook.kernels.rbm.amplitudes import flipped
from nqsbook.kernels.solve import quadratic
from nqsbook.runs import Store

from .cases import CASES
from .measure import mean_seconds
from .ours import gibbs_seconds


def _peak(dtype: type) -> float:
    """GFLOP/s of a large matrix product, the practical peak."""
    matrix = np.ones((2000, 2000), dtype)
    return 2 * 2000**3 / mean_seconds(lambda: matrix @ matrix, 0.5) / 1e9


def _widest_register(function, *arguments) -> str:
    """Compile afresh, since cached kernels keep no assembly, and look at the arithmetic."""
    compiled = numba.njit(function.py_func)
    compiled(*arguments)
    assembly = compiled.inspect_asm(compiled.signatures[0])
    return max(re.findall(r"vfn?m(?:add|sub)\w+p[sd]\s.*%([xyz]mm)", assembly), default="none")


def _single_product(fisher: nq.FisherOperator) -> Callable[[], None]:
    """One product with S in single precision, as the solve makes it."""
    o, values = fisher.jacobian.single, np.empty(len(fisher.samples.weights), complex)
    block = fisher.jacobian.to_block(fisher.psi.parameters, np.float32)

    def product() -> None:
        o.partial[0] = block
        with THREADS:
            products.multiply(o, o.partial[0], values, products.BOTH)

    return product


def kernels() -> dict:
    """Each kernel at the paper's size. Operations are those that the formula needs."""
    case = CASES["step"]
    psi, hamiltonian, sampler = case.state(), case.hamiltonian(), case.sampler()
    rng = np.random.default_rng(0)
    walkers = sampler.start(psi, rng)
    samples = sampler.draw(psi, walkers, rng)[0]
    fisher = nq.FisherOperator(psi, samples, hamiltonian)
    o, values = fisher.jacobian.single, fisher.local_values.copy()
    count, n, units = len(values), psi.sites, psi.hidden + 1
    first_pass = o.keys[0], o.tanh, np.zeros_like(o.tables[0]), values
    walker = np.ones((2, psi.tables.blocks + 1, 16)), samples.spins[0], np.arange(1)
    flip_width = _widest_register(flipped, psi.tables.factors, *walker)
    product_width = _widest_register(products._forward, *first_pass)

    # A flip is a complex sum and a product for each unit. S v is two products and 8 sums.
    rows = {
        "Metropolis sweeps": (lambda: sampler.draw(psi, walkers, rng), 8 * sampler.samples * n),
        "Local energies": (lambda: nq.local_values(hamiltonian, psi, samples), 8 * count * n),
        "One product with S": (_single_product(fisher), 28 * count),
    }
    timed = [(name, mean_seconds(work, 0.5), each * units) for name, (work, each) in rows.items()]
    parts = {
        "sampling": timed[0][1],
        "local energies and force": mean_seconds(
            lambda: nq.FisherOperator(psi, samples, hamiltonian).gradient, 0.5
        ),
        "solve": mean_seconds(lambda: nq.SR().step(fisher, fisher.gradient, {}), 0.5),
    }
    with ONE_BLAS_THREAD:  # as in the solver
        set_up = mean_seconds(lambda: quadratic.quadratic(o, samples.spins, 1e-3), 0.3)
    parts["of which the preconditioner's set-up"] = set_up
    peaks = [_peak(np.float64)] * 2 + [_peak(np.float32)]
    widths = [flip_width, flip_width, product_width]
    return {
        "parts": parts,
        "kernels": [
            {
                "name": name,
                "seconds": t,
                "gflops": flops / t / 1e9,
                "peak": peak,
                "registers": width,
            }
            for (name, t, flops), peak, width in zip(timed, peaks, widths)
        ],
    }


def scaling(sites: int, samples: int) -> dict:
    """A step on a random state, and one product with S, per sample and parameter."""
    psi = nq.RBM.random(sites, 3, scale=0.3 / sites)
    hamiltonian, sampler = nq.transverse_ising(nq.chain(sites)), nq.Metropolis(samples)
    run = nq.train(hamiltonian, psi, sampler, nq.SR(1e-6))
    next(run)
    step = mean_seconds(lambda: next(run), 0.5)
    fisher = nq.FisherOperator(psi, nq.sample(psi, sampler))
    product = mean_seconds(_single_product(fisher), 0.3)
    return {"parameters": psi.size, "samples": samples, "step": step, "product": product}


def threads() -> dict:
    """A step at the paper's size on each of numba's layers, and with more threads than cores."""
    cores, found = loky.cpu_count(), []
    command = [sys.executable, "-c", "from benchmarks.alone import _step_clocks as f; print(*f())"]
    for layer, count in itertools.product(("default", "workqueue"), sorted({1, cores, 4 * cores})):
        settings = {"NUMBA_THREADING_LAYER": layer, "NUMBA_NUM_THREADS": str(count)}
        wall, cpu = map(float, subprocess.check_output(command, env=os.environ | settings).split())
        found.append({"layer": layer, "threads": count, "seconds": wall, "cpu_seconds": cpu})
    return {"steps": found}


def _step_clocks(steps: int = 100) -> np.ndarray:
    case = CASES["step"]
    numba.get_num_threads()  # Start the layer, as a user's own parallel code would.
    epochs = nq.train(case.hamiltonian(), case.state(), case.sampler(), nq.SR(case.rate))
    list(itertools.islice(epochs, 2))
    start = time.perf_counter(), time.process_time()
    list(itertools.islice(epochs, steps))
    return np.subtract((time.perf_counter(), time.process_time()), start) / steps


def gibbs(side: int) -> dict:
    """One exact Gibbs spectrum, at a size where memory is the concern."""
    return {"seconds": gibbs_seconds(side)}


def widget() -> dict:
    """What the live explorer does for a slider move: train N = 12 for 300 steps, and draw."""
    from nqsbook.figures.images import data_url
    from nqsbook.figures.ring import watch_training

    def work() -> None:
        for figure in watch_training(field=1.0, sites=12, alpha=3):
            if not isinstance(figure, str):
                data_url(figure)

    return {"seconds": mean_seconds(work, 0)}


def reproduce(*targets: str) -> dict:
    """`nqsbook reproduce --fresh` by the clock, from an empty kernel cache to the last figure.

    `changed` lists the claims whose verdict on the new results is not that on the shipped ones.
    """
    from nqsbook.claims import ledger  # Late, so that it adds nothing to the other rows' memory.

    with tempfile.TemporaryDirectory() as out:
        folders = {"NUMBA_CACHE_DIR": f"{out}/kernels", "NQSBOOK_STORE": f"{out}/results"}
        command = [sys.executable, "-c", "import nqsbook.cli; exit(nqsbook.cli.main())"]
        command += ["reproduce", *targets, "--fresh", "--out", out]
        start, before = time.perf_counter(), os.times()
        subprocess.run(command, env=os.environ | folders, check=True, stdout=subprocess.DEVNULL)
        seconds, processor = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        verdicts = zip(ledger(Store.shipped()), ledger(Store(folders["NQSBOOK_STORE"])))
        changed = [
            {"id": new.id, "from": old.verdict, "to": new.verdict, "measured": new.measured}
            for old, new in verdicts
            if old.verdict != new.verdict
        ]
    return {"seconds": seconds, "cpu_seconds": processor, "changed": changed}

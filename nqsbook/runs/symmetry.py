"""`learn` with its defaults: on benchmarks with published energies, and on other small models."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import nqsbook as nq
from nqsbook.runs.engine.experiment import Experiment, Result
from nqsbook.runs.hydrogen import hydrogen_chain


def frustrated(lattice: nq.Lattice, j2: float) -> nq.PauliSum:
    """Heisenberg bonds of strength 1 between neighbours, and `j2` between next neighbours."""
    return nq.xxz(lattice) + j2 * nq.xxz(lattice.neighbours(2))


def _field(sites: int, letter: str, strength: Any) -> nq.PauliSum:
    strengths = np.broadcast_to(strength, sites)
    return nq.PauliSum(sites, [(h, letter, i) for i, h in enumerate(strengths)])


def _twisted() -> nq.PauliSum:
    ring = nq.chain(12)
    twist = [(c, pair, edge) for edge in ring.edges for c, pair in ((0.7, "XY"), (-0.7, "YX"))]
    return nq.xxz(ring, 0.5) + nq.PauliSum(12, twist) + _field(12, "Y", 0.6)


def _long_range() -> nq.PauliSum:
    bonds = [((j - i) ** -1.5, "ZZ", (i, j)) for i, j in combinations(range(14), 2)]
    return nq.PauliSum(14, bonds) + _field(14, "X", 0.8)


def _disordered() -> nq.PauliSum:
    rng, edges = np.random.default_rng(0), nq.square(3, 4).edges
    couplings = zip(rng.uniform(0.5, 1.5, len(edges)), edges)
    bonds = [(j, pair, edge) for j, edge in couplings for pair in ("XX", "YY", "ZZ")]
    return nq.PauliSum(12, bonds) + _field(12, "Z", rng.normal(size=12))


class Benchmark(NamedTuple):
    """A periodic model, the relative error that is the `target`, and what VarBench lists for it.

    That is an energy for `reference`, which is exact up to 36 spins and otherwise its best
    network's, and the relative errors of its `plain` RBM and its `best` network.
    """

    title: str
    build: Callable[[], nq.PauliSum]
    target: float
    reference: float
    plain: float
    best: float | None = None
    seeds: int = 3


BENCHMARKS = {
    "j1-j2-4": Benchmark(
        "4×4 J1–J2", lambda: frustrated(nq.square(4), 0.5), 1e-4, -33.83169341, 2.4e-2, 2e-5
    ),
    "triangular-4": Benchmark(
        "4×4 triangular", lambda: nq.xxz(nq.triangular(4)), 2e-4, -34.22205967, 2.0e-2
    ),
    "ising-32": Benchmark(
        "Ising ring of 32",
        lambda: nq.transverse_ising(nq.chain(32)),
        1e-5,
        -40.76003249,
        5.9e-5,
        6e-7,
    ),
    "heisenberg-6": Benchmark(
        "6×6 Heisenberg", lambda: nq.xxz(nq.square(6)), 1e-4, -97.75758960, 1.5e-2
    ),
    "j1-j2-6": Benchmark(
        "6×6 J1–J2", lambda: frustrated(nq.square(6), 0.5), 5e-4, -72.54859016, 3.4e-2, 2e-5
    ),
    "heisenberg-10": Benchmark(
        "10×10 Heisenberg",
        lambda: nq.xxz(nq.square(10)),
        1 - 268.3 / 268.56,
        -268.56,
        1 - 265.77 / 268.56,
        seeds=1,
    ),
}

OTHERS: dict[str, tuple[str, Callable[[], nq.PauliSum]]] = {
    "odd": ("J1–J2 ring of 21", lambda: frustrated(nq.chain(21), 0.35)),
    "field": (
        "J1–J2 ring of 14 in a field",
        lambda: frustrated(nq.chain(14), 0.4) + _field(14, "Z", 2.3),
    ),
    "twisted": ("Ring of 12 with XY − YX and Y", _twisted),
    "long-range": ("Open long-range Ising chain of 14", _long_range),
    "kagome": ("Kagome lattice of 12", lambda: nq.xxz(nq.kagome(2))),
    "disordered": ("3×4 with random bonds and fields", _disordered),
    "hydrogen": ("The molecule H₆", lambda: hydrogen_chain(6, 1.8)),
}


@dataclass(frozen=True)
class Learning(Experiment):
    """`learn` on a model of `BENCHMARKS` or `OTHERS`.

    Result: the history of the `energy` and `variance`; the fresh `mean`, `error` and `v_score`;
    the `warning` and `choices` as text; whether the sums were `exact`; and what `state` needs.
    """

    model: str
    seed: int = 0
    effort: float = 1

    def hamiltonian(self) -> nq.PauliSum:
        return (BENCHMARKS.get(self.model) or OTHERS[self.model])[1]()

    def compute(self) -> dict[str, Any]:
        return self.resume(None)

    def resume(self, checkpoint: Path | None, *needed: Result) -> dict[str, Any]:
        run = nq.learn(
            self.hamiltonian(), self.seed, self.effort, checkpoint=checkpoint, progress=False
        )
        psi, rbm, sector = run.state, run.state.guide, run.state.magnetization
        character = getattr(psi, "character", nq.Character([range(psi.sites)]))
        return {
            "energy": run.energy,
            "variance": run.variance.astype(np.float32),
            "mean": run.estimate.mean,
            "error": run.estimate.error,
            "offset": run.offset,
            "v_score": run.v_score,
            "warning": run.warning,
            "choices": repr(run),
            "exact": not run.error[-1],
            "parameters": psi.parameters,
            "magnetization": np.nan if sector is None else sector,
            "symmetries": len(character.group),
            **{name: getattr(character, name) for name in ("permutations", "eigenvalues", "flips")},
            **({"ties": rbm.symmetry, "phases": rbm.phases} if isinstance(rbm, nq.TiedRBM) else {}),
        }

    def state(self, result: Result) -> nq.Projected:
        """The state that was learned."""
        character = nq.Character(result["permutations"], result["eigenvalues"], result["flips"])
        sector = None if np.isnan(result["magnetization"]) else int(result["magnetization"])
        n, parameters = character.group.sites, result["parameters"]
        psi: nq.State = nq.RBM.random(n, 2)
        if "ties" in result:
            tied = nq.TiedRBM.random(result["ties"], len(parameters) // (n + 1))
            psi = tied.with_phases(result["phases"])
        return nq.Projected(psi.with_parameters(parameters).in_sector(sector), character)


@dataclass(frozen=True)
class Diagonalised(Experiment):
    """The ground `energy` of a model of `OTHERS`, by Lanczos."""

    model: str

    def compute(self) -> dict[str, float]:
        return {"energy": nq.ground_energy(Learning(self.model).hamiltonian())}


def runs_of(model: str) -> list[Learning]:
    """The runs on a benchmark, one for each seed."""
    return [Learning(model, seed) for seed in range(BENCHMARKS[model].seeds)]


LONG = Learning("j1-j2-6", effort=4)
PUBLISHED = 1e-4  # VarBench's error on that model for a projected RBM of the same size.
ISING_V_SCORE = 32 * 2.0e-4 / 40.760008**2  # That of its best network on the Ising ring.

TARGETS: dict[str, list] = {
    "learn-j1-j2-4": runs_of("j1-j2-4"),
    "learn-triangular-4": runs_of("triangular-4"),
    "learn-ising-32": runs_of("ising-32"),
    "learn-heisenberg-6": runs_of("heisenberg-6"),
    "learn-j1-j2-6": runs_of("j1-j2-6"),
    "learn-j1-j2-6-long": [LONG],
    "learn-heisenberg-10": runs_of("heisenberg-10"),
    "learn-others": [kind(model) for model in OTHERS for kind in (Learning, Diagonalised)],
}

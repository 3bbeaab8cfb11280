"""First-order methods against SR on the Ising ring: a search, a race, and why runs stall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import nqsbook as nq
from nqsbook.montecarlo.estimators import average
from nqsbook.runs import paper
from nqsbook.runs.engine.experiment import Experiment, Result
from nqsbook.runs.training import Training, unsupervised

METHODS: dict[str, Any] = {
    "SR": nq.SR,
    "SGD": nq.SGD,
    "AdaGrad": nq.AdaGrad,
    "RMSProp": nq.RMSProp,
    "Adam": nq.Adam,
    "paper's RMSProp": nq.PaperRMSProp,
}
ORDINARY = ("SGD", "AdaGrad", "RMSProp", "Adam")
RATES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1, 3e-1)
FIELDS = (0.2, 1.0, 2.0)
SUCCESS, STUCK = 0.02, 0.05  # A final rescaled energy below the first, or above the second.
BLOCK = 10  # Stored curves are means over this many epochs.
TILT, HANDOVER = 0.1, 100
ARMS = ("plain", "tilted start", "all-to-all", "SR first", "SR after")


def final(rescaled: np.ndarray) -> np.ndarray:
    """The mean over the last twentieth of each curve: 100 of the paper's 2000 epochs."""
    return rescaled[..., -max(1, rescaled.shape[-1] // 20) :].mean(axis=-1)


def all_to_all(sites: int, field: float) -> tuple[nq.PauliSum, float]:
    """H = −2/(N−1) Σ_{i<j} Z_i Z_j − h Σ X_i, and its ground energy from total spin N/2."""
    pairs = nq.Lattice(sites, np.transpose(np.triu_indices(sites, 1)))
    coupling, down = 2 / (sites - 1), np.arange(sites + 1)
    bonds = -coupling * ((sites - 2 * down) ** 2 - sites) / 2
    flips = -field * np.sqrt(down[1:] * (sites - down[:-1]))
    ground = np.linalg.eigvalsh(np.diag(bonds) + np.diag(flips, -1))[0]
    return coupling * nq.transverse_ising(pairs, field / coupling), float(ground)


def pinned_plateau(field: float, sites: int = paper.SITES) -> float:
    """The lowest rescaled energy of the ring when one spin is pinned.

    That spin has ⟨X⟩ = 0, as if its field were off. Free fermions give the energy as minus the
    sum of the singular values of the matrix with the fields on its diagonal and 1 beside it.
    """
    fields = np.r_[0, np.full(sites - 1, field)]
    pinned = -np.linalg.norm(np.diag(fields) + np.roll(np.eye(sites), 1, axis=1), "nuc")
    ground = nq.ground_energy(nq.transverse_ising(nq.chain(sites), field))
    return float((pinned - ground) / (-field * sites - ground))


def is_pinned(psi: nq.RBM) -> bool:
    """Whether a visible bias is so large that its spin never flips."""
    return bool(abs(psi.a.real).max() > 10)


def diagnose(psi: nq.RBM, samples: nq.Samples) -> dict[str, float]:
    """The domain `walls` of the commonest configuration on a ring, the `parity` ⟨∏ X_i⟩, and
    the effective `dimension` of S."""
    commonest = samples.spins[samples.weights.argmax()]
    flip_all = nq.PauliSum(psi.sites, [(1.0, "X" * psi.sites, range(psi.sites))])
    return {
        "walls": int((commonest != np.roll(commonest, 1)).sum()),
        "parity": average(nq.local_values(flip_all, psi, samples), samples).mean,
        "dimension": nq.effective_dimension(nq.FisherOperator(psi, samples).spectrum()),
    }


def _stacked(rows: Sequence[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}


@dataclass(frozen=True)
class Trials(Experiment):
    """One optimiser from several seeds. An `arm` other than "plain" changes one thing:

    "tilted start" adds TILT to every visible bias; "all-to-all" replaces the ring; "SR first"
    gives the first HANDOVER steps to SR; "SR after" appends as many steps again of SR.
    Result, one row a seed: the `curve` and `final` value of the rescaled energy, infinite if
    the run diverged, and the entries of `diagnose`.
    """

    field: float
    optimizer: Any
    arm: str = "plain"
    sites: int = paper.SITES
    samples: int = 512
    steps: int = 300
    seeds: Sequence[int] = range(8)

    def __post_init__(self) -> None:
        if self.arm not in ARMS:
            raise ValueError(f"The arm must be one of {ARMS}, not {self.arm!r}.")

    def _stages(self) -> list[tuple[Any, int]]:
        sr = nq.SR(0.01, paper.SHIFT)
        if self.arm == "SR first":
            return [(sr, HANDOVER), (self.optimizer, self.steps - HANDOVER)]
        if self.arm == "SR after":
            return [(self.optimizer, self.steps), (sr, self.steps)]
        return [(self.optimizer, self.steps)]

    def train(self, seed: int) -> tuple[np.ndarray, nq.RBM | None]:
        """The rescaled energies of one run, and its last state unless it diverged."""
        if self.arm == "all-to-all":
            hamiltonian, ground = all_to_all(self.sites, self.field)
        else:
            hamiltonian = nq.transverse_ising(nq.chain(self.sites), self.field)
            ground = nq.ground_energy(hamiltonian)
        psi = nq.RBM.random(self.sites, paper.ALPHA, seed=seed)
        if self.arm == "tilted start":
            psi = nq.RBM(psi.a + TILT, psi.b, psi.weights)
        sampler, energies = nq.Metropolis(self.samples), []
        try:
            for optimizer, steps in self._stages():
                run = unsupervised(hamiltonian, psi, sampler, optimizer, steps, seed)
                psi = run.state
                energies.append(run.energy)
        except FloatingPointError:
            return np.full(sum(steps for _, steps in self._stages()), np.inf), None
        # The uniform state's energy, −hN, stands for the first one, which few samples blur.
        return (np.concatenate(energies) - ground) / (-self.field * self.sites - ground), psi

    def compute(self) -> dict[str, np.ndarray]:
        rows = []
        for seed in self.seeds:
            rescaled, psi = self.train(seed)
            ending = dict.fromkeys(("walls", "parity", "dimension"), np.nan)
            if psi is not None:
                ending = diagnose(psi, nq.sample(psi, nq.Metropolis(self.samples), seed))
            curve = rescaled[: len(rescaled) // BLOCK * BLOCK].reshape(-1, BLOCK).mean(axis=1)
            rows.append({"curve": curve, "final": final(rescaled), **ending})
        return _stacked(rows)


def best_rate(finals: np.ndarray, rates: Sequence[float] = RATES) -> float:
    """The middle of the rates with most successes, given final energies (rates, seeds).

    The fastest such rate is near instability and may not survive a change of size. If no run
    succeeds, the lowest median decides.
    """
    successes = (finals < SUCCESS).sum(axis=1)
    if not successes.any():
        return rates[int(np.median(finals, axis=1).argmin())]
    tied = np.flatnonzero(successes == successes.max())
    return rates[tied[(len(tied) - 1) // 2]]


@dataclass(frozen=True)
class Search(Experiment):
    """Every rate in RATES on a small ring. Result: `final` (rates, seeds) and the best `rate`."""

    field: float
    method: str
    sites: int = 12
    samples: int = 256
    steps: int = 300
    seeds: Sequence[int] = range(100, 105)  # None of the race's.

    def _trials(self, rate: float) -> Trials:
        optimizer = METHODS[self.method](rate)
        sizes = self.sites, self.samples, self.steps, self.seeds
        return Trials(self.field, optimizer, "plain", *sizes)

    def compute(self) -> dict[str, Any]:
        curves = [[self._trials(rate).train(seed)[0] for seed in self.seeds] for rate in RATES]
        finals = final(np.array(curves))
        return {"final": finals, "rate": best_rate(finals)}


@dataclass(frozen=True)
class Race(Experiment):
    """`Trials` at N = 28 with the rate that `search` chose. Result: theirs, and `rate`."""

    search: Search
    steps: int = 500
    seeds: Sequence[int] = Trials.seeds

    def needs(self) -> tuple[Search]:
        return (self.search,)

    def compute(self, search: Result) -> dict[str, np.ndarray]:
        optimizer = METHODS[self.search.method](float(search["rate"]))
        return {
            **Trials(self.search.field, optimizer, steps=self.steps, seeds=self.seeds).compute(),
            "rate": search["rate"],
        }


def rmsprop_runs(field: float) -> list[Training]:
    """The five runs of one panel of Fig. 6 or 10."""
    return [paper.ring_rmsprop(field, rate) for rate in paper.RMSPROP_RATES]


@dataclass(frozen=True)
class Endings(Experiment):
    """`diagnose` for the last state of each of `rmsprop_runs`, with `seed` added to theirs."""

    field: float
    samples: int = 512
    seed: int = 0

    def needs(self) -> list[Training]:
        return [replace(run, seed=run.seed + self.seed) for run in rmsprop_runs(self.field)]

    def compute(self, *trained: Result) -> dict[str, np.ndarray]:
        states = [run.unpack(result) for run, result in zip(self.needs(), trained)]
        sampler = nq.Metropolis(self.samples)
        return _stacked([diagnose(psi, nq.sample(psi, sampler, self.seed)) for psi in states])


def race(field: float, method: str) -> Race:
    """The stored race of one method in one phase."""
    return Race(Search(field, method))


# The failure to be explained, at the middle of the paper's rates and at Adam's usual one.
STALLING = {"paper's RMSProp": nq.PaperRMSProp(1.8e-3), "Adam": nq.Adam(1e-3)}
ORDERED = FIELDS[0]


def intervention(method: str, arm: str) -> Trials:
    """One arm of the experiment on why first-order methods stall."""
    return Trials(ORDERED, STALLING[method], arm)


CHANCE = [
    Trials(ORDERED, nq.PaperRMSProp(rate), steps=200, seeds=range(30_000, 30_256))
    for rate in paper.RMSPROP_RATES[::2]
]
# For the ledger, which needs more seeds than the figure can show: each plain run, then with SR.
RESCUES = {
    arm: [replace(intervention(m, arm), seeds=range(31_000, 31_048)) for m in STALLING]
    for arm in ("plain", "SR after")
}
# The race in the ordered phase, and the runs of Fig. 6 at small h, again from new seeds.
RERACED = {
    method: replace(race(ORDERED, method), seeds=range(33_000, 33_048))
    for method in ("SR", *ORDINARY)
    if method != "SGD"  # Its weights blow up, which is slow, and eight failures of eight settle it.
}
SMALL_FIELDS = (0.0, 0.2, 0.4)
STICKING = [
    Trials(
        run.model.coupling,
        run.optimizer,
        samples=run.size,
        steps=run.steps,
        seeds=range(34_000 + 4 * run.seed, 34_004 + 4 * run.seed),
    )
    for field in SMALL_FIELDS
    for run in rmsprop_runs(field)
]
ORDERED_FIELDS = tuple(field for field in paper.ALL_FIELDS if field <= 1)
PARAMAGNETIC_FIELDS = tuple(field for field in paper.ALL_FIELDS if field > 1)

TARGETS: dict[str, list[Experiment]] = {
    "fig6": [*map(paper.ring, ORDERED_FIELDS), *map(Endings, ORDERED_FIELDS)],
    "fig10": [*map(paper.ring, PARAMAGNETIC_FIELDS), *map(Endings, PARAMAGNETIC_FIELDS)],
    "optimizers": [race(field, method) for field in FIELDS for method in METHODS],
    "stalls": [intervention(method, arm) for method in STALLING for arm in ARMS],
    "stalls-counted": [*CHANCE, *RESCUES["plain"], *RESCUES["SR after"]],
    "race-counted": [*RERACED.values()],
    "fig6-counted": [*STICKING],
}

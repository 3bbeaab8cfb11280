"""Experiments that train an RBM, and that measure a state which a training run kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import nqsbook as nq
from nqsbook._support.storage import Arrays
from nqsbook.runs.engine.experiment import Experiment, Result, Results


class Kind(NamedTuple):
    """A model's Hamiltonian, and its coupling's name in the published tables and in text."""

    hamiltonian: Callable[[nq.Lattice, float], nq.PauliSum]
    parameter: str
    symbol: str


MODELS = {"ising": Kind(nq.transverse_ising, "field", "h"), "xxz": Kind(nq.xxz, "delta", "Δ")}


# An experiment has a fixed length, and a run that goes wrong is one of its results.
unsupervised = partial(nq.optimize, progress=False, supervise=False)


def parameter_count(sites: int, alpha: float) -> int:
    """D = N + M + NM."""
    hidden = round(alpha * sites)
    return sites + hidden + sites * hidden


@dataclass(frozen=True)
class Model(Experiment):
    """A named model on a periodic chain, shape (N,), or square lattice, shape (rows, columns).

    `coupling` is the field h of "ising" or the Δ of "xxz". Result: the ground `energy`.
    """

    kind: str
    shape: tuple[int, ...]
    coupling: float

    def __post_init__(self) -> None:
        if self.kind not in MODELS:
            raise ValueError(f"The model must be one of {list(MODELS)}, not {self.kind!r}.")
        object.__setattr__(self, "shape", tuple(np.atleast_1d(self.shape).tolist()))
        if len(self.shape) not in (1, 2):
            raise ValueError(f"The shape must be (sites,) or (rows, columns), not {self.shape}.")

    @property
    def sites(self) -> int:
        return math.prod(self.shape)

    @property
    def symbol(self) -> str:
        """The letter for `coupling`."""
        return MODELS[self.kind].symbol

    def hamiltonian(self) -> nq.PauliSum:
        if len(self.shape) == 1:
            lattice = nq.chain(self.sites)
        else:
            lattice = nq.square(self.shape[0], self.shape[1])
        return MODELS[self.kind].hamiltonian(lattice, self.coupling)

    def compute(self) -> dict[str, float]:
        return {"energy": nq.ground_energy(self.hamiltonian())}


@dataclass(frozen=True)
class RandomState(Experiment):
    """The untrained RBM, which runs of one size and seed share. Result: `parameters_0`."""

    sites: int
    alpha: float = 3
    seed: int = 0
    instant = True

    def rbm(self) -> nq.RBM:
        return nq.RBM.random(self.sites, alpha=self.alpha, seed=self.seed)

    def unpack(self, result: Arrays, epoch: int) -> nq.RBM:
        """An RBM of this size with the parameters that `result` holds for `epoch`."""
        return self.rbm().with_parameters(result[f"parameters_{epoch}"])

    def compute(self) -> dict[str, np.ndarray]:
        return {"parameters_0": self.rbm().parameters}


@dataclass(frozen=True)
class Training(Experiment):
    """Optimise a random RBM for the ground state of a model.

    Result: `energy`, `error` and `r_hat`, one entry a step; the `exact` ground energy; and
    `parameters_<epoch>` at the epochs in `keep` and at the last.
    """

    model: Model
    optimizer: Any
    sampler: Any
    steps: int = 2000
    seed: int = 0
    alpha: float = 3
    keep: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        # Epoch 0 is the shared random state, and the last epoch is always kept.
        object.__setattr__(self, "keep", tuple(sorted(set(self.keep) - {0, self.steps})))

    @property
    def start(self) -> RandomState:
        return RandomState(self.model.sites, self.alpha, self.seed)

    @property
    def size(self) -> int:
        """The number of parameters, D."""
        return parameter_count(self.model.sites, self.alpha)

    @property
    def epochs(self) -> tuple[int, ...]:
        """The epochs at which the state is known."""
        return (0, *self.keep, self.steps)

    def state(self, results: Results, epoch: int | None = None) -> nq.RBM:
        """The RBM at one of `epochs`, by default the last, in the sector of the training."""
        return self.unpack(results[self] if self._kept(epoch) else {}, epoch)

    def unpack(self, result: Arrays, epoch: int | None = None) -> nq.RBM:
        """Like `state`, given this run's own `result`. Epoch 0 needs nothing from it."""
        epoch = self._kept(epoch)
        psi = self.start.unpack(result, epoch) if epoch else self.start.rbm()
        return psi.in_sector(self.sampler.magnetization)

    def rescaled_energy(self, results: Results) -> np.ndarray:
        """(E - E_exact) / (E_initial - E_exact) at each epoch."""
        result = results[self]
        excess = result["energy"] - result["exact"]
        return excess / excess[0]

    def spectrum(
        self, epoch: int | None = None, samples: int | None = None, vectors: bool = False
    ) -> Spectrum:
        """The experiment that measures S at a kept epoch, by default the last, with 2D samples.

        It uses the paper's parallel tempering. In the ordered phase plain Metropolis samples are
        correlated over tens of sweeps, which training averages out but a single spectrum cannot.
        """
        epoch, sampler = self._kept(epoch), self.sampler
        if not isinstance(sampler, nq.FullSum):
            count = 2 * self.size if samples is None else samples
            sampler = nq.Tempering(count, magnetization=sampler.magnetization)
        return Spectrum(epoch, self if epoch else self.start, sampler, vectors)

    def _kept(self, epoch: int | None) -> int:
        if epoch is not None and epoch not in self.epochs:
            raise ValueError(f"This run keeps the epochs {self.epochs}, not {epoch}.")
        return self.steps if epoch is None else int(epoch)

    def needs(self) -> tuple[Model]:
        return (self.model,)

    def compute(self, ground: Result) -> dict[str, np.ndarray]:
        return self.resume(None, ground)

    def resume(self, checkpoint: Path | None, *needed: Result) -> dict[str, np.ndarray]:
        run = unsupervised(
            self.model.hamiltonian(),
            self.start.rbm(),
            self.sampler,
            self.optimizer,
            steps=self.steps,
            seed=self.seed,
            keep=self.keep,
            checkpoint=checkpoint,
        )
        states = {**run.states, self.steps: run.state}
        return {
            "energy": run.energy,
            "error": run.error.astype(np.float32),
            "r_hat": run.r_hat.astype(np.float32),
            "exact": needed[0]["energy"],
            **{f"parameters_{epoch}": state.parameters for epoch, state in states.items()},
        }


@dataclass(frozen=True)
class Repetition(Training):
    """A `Training` for an ensemble, whose result is small: it keeps spectra in place of states.

    Result: `energy`, `exact`, the last parameters, and `millidecades_<epoch>` at each epoch in
    `measured`: 1000 log10 λ, from samples that `measuring_seed` above the run's own seed draws.
    """

    measured: tuple[int, ...] = ()
    measuring_seed: int = 500

    def resume(self, checkpoint: Path | None, *needed: Result) -> dict[str, np.ndarray]:
        settings = self.model, self.optimizer, self.sampler, self.steps, self.seed, self.alpha
        whole = Training(*settings, keep=self.measured)
        trained = Result(whole.resume(checkpoint, *needed), {})
        last = f"parameters_{self.steps}"
        result = {"energy": trained["energy"].astype(np.float32), "exact": trained["exact"]}
        result[last] = trained[last].astype(np.complex64)
        for epoch in self.measured:
            spectrum = replace(whole.spectrum(epoch), seed=self.seed + self.measuring_seed)
            logs = np.log10(spectrum.compute(trained)["eigenvalues"].clip(1e-20))
            result[f"millidecades_{epoch}"] = np.round(1000 * logs).astype(np.int16)
        return result


@dataclass(frozen=True)
class Spectrum(Experiment):
    """S of a kept state, from new samples. `Training.spectrum` makes one.

    Result: `eigenvalues` (all D, descending) and the number of `distinct` configurations.
    With `vectors`, also the `entanglement` of each eigenvector and the `diagonal` of S.
    """

    epoch: int
    source: Training | RandomState
    sampler: Any
    vectors: bool = False
    seed: int = 0

    @property
    def _start(self) -> RandomState:
        return self.source.start if isinstance(self.source, Training) else self.source

    def state(self, source: Result) -> nq.RBM:
        """The RBM that is measured, given the result of `source`."""
        return self._start.unpack(source, self.epoch).in_sector(self.sampler.magnetization)

    def fisher(self, source: Result) -> nq.FisherOperator:
        """S on the samples of this measurement, given the result of `source`."""
        psi = self.state(source)
        return nq.FisherOperator(psi, nq.sample(psi, self.sampler, self.seed))

    def needs(self) -> tuple[Experiment]:
        return (self.source,)

    def compute(self, source: Result) -> dict[str, Any]:
        fisher = self.fisher(source)
        distinct = len(fisher.samples.spins)
        if not self.vectors:
            return {"eigenvalues": fisher.spectrum(), "distinct": distinct}
        values, vectors = fisher.eigenpairs()
        return {
            "eigenvalues": values,
            "distinct": distinct,
            "entanglement": nq.entanglement(vectors, fisher.psi),
            "diagonal": fisher.diagonal(),
        }


@dataclass(frozen=True)
class OfSpectrum(Experiment):
    """Base of further measurements on the state of a `Spectrum`."""

    spectrum: Spectrum

    def needs(self) -> tuple[Experiment]:
        return self.spectrum.needs()

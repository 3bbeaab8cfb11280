"""The one training loop: sample, measure the force, let the optimiser move."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from os import PathLike

import numpy as np

from .checkpoint import Checkpoint, Record
from .estimators import average, check_compatible
from .fisher import FisherOperator, require_dense, require_spectrum
from .hamiltonian import PauliSum
from .limits import whole
from .optimizers import SR, Optimizer
from .rbm import RBM
from .run import Epoch, Run
from .sampling import Metropolis, Sampler, sample


def train(
    hamiltonian: PauliSum, start: RBM | Epoch, sampler: Sampler, optimizer: Optimizer, seed: int = 0
) -> Iterator[Epoch]:
    """Yield the starting epoch, then each later one without end. `optimize` wraps this."""
    check_compatible(hamiltonian, start.state if isinstance(start, Epoch) else start, sampler)
    if not isinstance(start, Epoch):
        start = Epoch(0, start, sampler.start(start, np.random.default_rng([seed, 0])))
    epoch = start
    while True:
        yield epoch
        number = epoch.number + 1
        try:
            epoch = _step(hamiltonian, epoch, sampler, optimizer, seed)
        except ArithmeticError as error:
            raise FloatingPointError(f"Training failed at step {number}. {error}") from error


@np.errstate(over="ignore", invalid="ignore")  # What overflows is reported below, by name.
def _step(
    hamiltonian: PauliSum, epoch: Epoch, sampler: Sampler, optimizer: Optimizer, seed: int
) -> Epoch:
    psi, memory = epoch.state, dict(epoch.memory)
    rng = np.random.default_rng([seed, epoch.number + 1])
    samples, walkers = sampler.draw(psi, epoch.walkers, rng)
    fisher = FisherOperator(psi, samples, hamiltonian)
    energy = average(fisher.local_values, samples)
    parameters = psi.parameters + optimizer.step(fisher, fisher.force(fisher.local_values), memory)
    if not np.isfinite(parameters).all():
        index = np.flatnonzero(~np.isfinite(parameters))[0]
        raise FloatingPointError(f"Parameter {index} is no longer finite. Lower the rate.")
    return Epoch(epoch.number + 1, psi.with_parameters(parameters), walkers, memory, energy)


def optimize(
    hamiltonian: PauliSum,
    psi: RBM,
    sampler: Sampler | None = None,
    optimizer: Optimizer | None = None,
    steps: int = 300,
    seed: int = 0,
    *,
    keep: Iterable[int] = (),
    spectra: Iterable[int] = (),
    eigenvectors: int = 0,
    checkpoint: str | PathLike | None = None,
    progress: bool = True,
) -> Run:
    """Lower the energy of `psi` for `steps` steps, by default with `Metropolis()` and `SR()`.

    Epoch k is the state after k steps. The state is kept at the epochs in `keep`. The spectrum
    of S is measured at those in `spectra`, with as many leading `eigenvectors` as asked for;
    measuring does not change the run. With `checkpoint`, the run is saved to that file as it
    goes, and the same call resumes it or extends it to more steps.
    """
    from tqdm.auto import tqdm

    sampler, optimizer = sampler or Metropolis(), optimizer or SR()
    if not hasattr(sampler, "draw") or not hasattr(optimizer, "step"):
        raise TypeError(f"Expected a sampler, then an optimizer, not {sampler!r}, {optimizer!r}.")
    check_compatible(hamiltonian, psi, sampler)
    steps, seed = whole(steps, "steps"), whole(seed, "seed")
    keep, spectra = _epochs(keep, "keep", steps), _epochs(spectra, "spectra", steps)
    if whole(eigenvectors, "eigenvectors") and not spectra:
        raise ValueError("eigenvectors= needs spectra=, the epochs at which to measure them.")
    if spectra:
        require_dense(psi.size) if eigenvectors else require_spectrum(psi, sampler)

    record = Record(psi, keep | spectra)
    if checkpoint is not None:
        settings = {"Hamiltonian": hamiltonian, "sampler": sampler, "optimizer": optimizer}
        record = Checkpoint(psi, record.keep, checkpoint, steps, seed=seed, **settings)
    done = len(record.history)
    epochs = train(hamiltonian, record.epoch or psi, sampler, optimizer, seed)
    with tqdm(total=steps, initial=done, disable=not progress, unit="step") as bar, closing(record):
        for epoch in islice(epochs, steps - done + 1):
            record.add(epoch)
            if (e := epoch.energy) is not None:
                bar.set_postfix_str(f"E = {e.mean:.6f} ± {e.error:.1g}", refresh=False)
                bar.update()
    run = Run(epoch.state, *record.columns())
    run.states.update({number: record.states[number] for number in sorted(record.keep)})
    for number in sorted(spectra):
        fisher = FisherOperator(run.states[number], sample(run.states[number], sampler, seed))
        run.spectra[number] = fisher.spectrum()
        if eigenvectors:
            run.eigenvectors[number] = fisher.eigenpairs(eigenvectors)[1]
    return run


def _epochs(epochs: Iterable[int], name: str, steps: int) -> set[int]:
    chosen = {
        whole(e, f"Each epoch in {name}") for e in (epochs if np.iterable(epochs) else [epochs])
    }
    if chosen and max(chosen) > steps:
        raise ValueError(f"{name} asks for epoch {max(chosen)}, but there are only {steps} steps.")
    return chosen

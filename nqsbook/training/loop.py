"""The one training loop: sample, measure the force, let the optimiser move."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike

import numpy as np

from ..checkpoint import Checkpoint, Record, was_made_with
from ..geometry.fisher import FisherOperator
from ..geometry.spectra import measured_spectrum, require_spectrum
from ..limits import require_memory, whole
from ..montecarlo.estimators import average, check_compatible
from ..montecarlo.samplers import Sampler, as_sampler
from ..montecarlo.statistics import Estimate
from ..operators.pauli import PauliSum
from ..optimizers import SR, AdaptiveSR, Optimizer
from ..run import Epoch, Run
from ..states.jacobian import require_dense
from ..states.rbm import LARGEST
from ..states.state import State
from .averaging import Averaging, lower_state
from .collapse import PATIENCE, has_collapsed
from .start import Start, choose_start, default_sampler
from .units import constant_of, energy_unit, traceless

JUMP = 5
"""After a larger change of a parameter, walkers may sit where ψ vanishes, so they start anew."""


def train(
    hamiltonian: PauliSum,
    start: State | Epoch,
    sampler: Sampler,
    optimizer: Optimizer,
    seed: int = 0,
) -> Iterator[Epoch]:
    """Yield the starting epoch, then each later one without end. `optimize` wraps this.

    It takes the state as it is: it finds neither signs nor a sector, and gives no warning.

    Args:
        hamiltonian: The operator whose mean is lowered.
        start: A state, or an epoch to go on from.
        sampler: What draws each step's configurations.
        optimizer: What turns them into a step.
        seed: With an epoch's number, this decides its random numbers.
    """
    psi = start.state if isinstance(start, Epoch) else start
    check_compatible(hamiltonian, psi, sampler)
    psi.require_suited(hamiltonian)
    if not isinstance(start, Epoch):
        psi = psi.in_sector(sampler.magnetization)
        start = Epoch(0, psi, sampler.start(psi, np.random.default_rng([seed, 0])))
    epoch, offset, hamiltonian = start, constant_of(hamiltonian), traceless(hamiltonian)
    while True:
        yield epoch
        number = epoch.number + 1
        try:
            epoch = _step(hamiltonian, offset, epoch, sampler, optimizer, seed)
        except ArithmeticError as error:
            raise FloatingPointError(f"Training failed at step {number}. {error}") from error


@np.errstate(over="ignore", invalid="ignore")  # What overflows is reported below, by name.
def _step(
    hamiltonian: PauliSum,
    offset: float,
    epoch: Epoch,
    sampler: Sampler,
    optimizer: Optimizer,
    seed: int,
) -> Epoch:
    psi, memory = epoch.state, dict(epoch.memory)
    rng = np.random.default_rng([seed, epoch.number + 1])
    samples, walkers = sampler.draw(psi, epoch.walkers, rng)
    fisher = FisherOperator(psi, samples, hamiltonian)
    energy = average(fisher.local_values, samples)
    if abs(sampler.magnetization or 0) == psi.sites:  # Chains in a sector of one cannot move.
        energy = Estimate(energy.mean, 0.0, 0.0)
    energy = replace(energy, mean=energy.mean + offset)
    parameters = psi.parameters + optimizer.step(fisher, fisher.gradient, memory)
    if not (usable := abs(parameters) <= LARGEST).all():
        index = usable.argmin()
        fault = "has diverged" if np.isfinite(parameters[index]) else "is no longer finite"
        raise FloatingPointError(f"Parameter {index} {fault}. {_advice(optimizer)}.")
    moved = psi.with_parameters(parameters)
    # After a retreat, walkers would stay on the peaks to which the bad steps led them.
    if memory.pop("restart", False) or abs((parameters - psi.parameters).real).max() > JUMP:
        walkers = sampler.start(moved, rng)
    return Epoch(epoch.number + 1, moved, walkers, memory, energy)


def optimize(
    hamiltonian: PauliSum,
    psi: State,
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
    supervise: bool = True,
) -> Run:
    """Lower the energy of a state.

    With the default optimiser, `psi` is first given the single-site signs or phases that suit
    the Hamiltonian, unless its own are as good. With the default sampler too, a Hamiltonian that
    conserves Σ Z is trained in its best sector. Short trial runs settle what is in doubt.

    Args:
        hamiltonian: The operator whose mean is lowered, in any units.
        psi: The state to start from.
        sampler: By default an exact sum up to 13,000 configurations, and `Broadened()` beyond.
            With an optimiser other than `AdaptiveSR`, the default is always `Metropolis()`.
        optimizer: By default `AdaptiveSR()`.
        steps: The number of steps. Epoch k is the state after k of them.
        seed: Decides all random numbers.
        keep: The epochs at which the state is kept.
        spectra: The epochs at which the spectrum of S is measured. That does not change the run.
        eigenvectors: How many leading eigenvectors to keep with each spectrum.
        checkpoint: A file to which the run is saved as it goes. The same call resumes it, or
            extends it to more steps.
        progress: Whether to show a progress bar.
        supervise: Whether to stop a run that has collapsed, and to give the run's `warning` as
            a RuntimeWarning. Turn it off to study a run that is short or bad on purpose.

    Returns:
        The last state and the history of the energy. After sampled steps of `AdaptiveSR`, the
        state has the average parameters of the last steps, if that lowers its energy.

    Raises:
        FloatingPointError: If a step diverges. Its attribute `run` holds the steps before.

    Example:
        >>> import nqsbook as nq
        >>> run = nq.optimize(nq.xxz(nq.chain(4)), nq.RBM.random(4, alpha=2), progress=False)
        >>> print(f"{run.energy[-1]:.4f} at magnetization {run.state.magnetization}")
        -8.0000 at magnetization 0
    """
    from tqdm.auto import tqdm

    check_compatible(hamiltonian, psi, sampler)
    psi.require_suited(hamiltonian)
    if optimizer is None:
        # SR() was once the default, and the call that began such a run must resume it.
        is_old = checkpoint is not None and was_made_with(checkpoint, SR())
        optimizer = SR() if is_old else AdaptiveSR()
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError(f"Expected an optimizer, such as SR(rate=0.01), not {optimizer!r}.")
    is_adaptive = isinstance(optimizer, AdaptiveSR)
    if sampler is not None or not is_adaptive:
        sampler = as_sampler(sampler, psi)
        psi = psi.in_sector(sampler.magnetization)
    steps, seed = whole(steps, "steps"), whole(seed, "seed")
    keep, spectra = _epochs(keep, "keep", steps), _epochs(spectra, "spectra", steps)
    if (eigenvectors := whole(eigenvectors, "eigenvectors")) and not spectra:
        raise ValueError("eigenvectors= needs spectra=, the epochs at which to measure them.")
    if spectra:
        require_dense(psi.size) if eigenvectors else require_spectrum(psi)
    vectors = 6 * len(keep | spectra) + len(spectra) * (1 + min(eigenvectors, psi.size))
    require_memory(16 * psi.size * vectors, "Keeping these epochs", "Keep fewer of them.")

    record = Record(psi, keep | spectra)
    if checkpoint is not None:
        described = sampler or f"the default at magnetization {psi.magnetization}"
        settings = {"Hamiltonian": hamiltonian, "sampler": described, "optimizer": optimizer}
        record = Checkpoint(psi, record.keep, checkpoint, steps, seed=seed, **settings)
    done, varying = len(record.history), traceless(hamiltonian)
    with tqdm(total=steps, initial=done, disable=not progress, unit="step") as bar, closing(record):
        if record.start is None and is_adaptive:
            bar.set_postfix_str("choosing the start")
            trainer = partial(train, varying, optimizer=optimizer, seed=seed)
            record.start = choose_start(varying, psi, sampler, seed, trainer)
        record.start = record.start or Start(psi.magnetization)
        sampler = sampler or default_sampler(psi.sites, record.start.magnetization)
        first = record.epoch or record.start.applied(psi)
        rule = Averaging(optimizer) if is_adaptive else optimizer
        epochs = islice(train(hamiltonian, first, sampler, rule, seed), steps - done + 1)
        collapse = ""
        try:
            for epoch in epochs:
                record.add(epoch)
                if (e := epoch.energy) is not None:
                    bar.set_postfix_str(f"E = {e.mean:.8g} ± {e.error:.1g}", refresh=False)
                    bar.update()
                is_due = epoch.number == steps or (supervise and epoch.number % PATIENCE == 0)
                if is_due and (collapse := _collapse(varying, record, sampler, optimizer, seed)):
                    break
        except FloatingPointError as error:
            error.run = _as_run(record, hamiltonian, failed=True)  # type: ignore[attr-defined]
            error.add_note("The steps before it are in this error's attribute `run`.")
            raise
    run = _as_run(record, hamiltonian, failed=bool(collapse))
    if is_adaptive and not collapse:
        final = lower_state(varying, epoch, sampler, seed)
        run = replace(
            run, state=final, states=run.states | dict.fromkeys({steps} & record.keep, final)
        )
    faults = [_measure(run, k, seed, eigenvectors) for k in sorted(spectra) if k in run.states]
    run = replace(run, spectrum_warning=next(filter(None, faults), ""), collapse_warning=collapse)
    if supervise and run.warning:
        warnings.warn(f"The run is UNRELIABLE: {run.warning}.", RuntimeWarning, stacklevel=2)
    return run


def _as_run(record: Record, hamiltonian: PauliSum, failed: bool) -> Run:
    """The run so far. One that has `failed` also keeps its best state."""
    assert record.epoch is not None
    energy, error, variance, r_hat, iterations = record.columns().copy()
    states = {k: record.states[k] for k in sorted(record.keep) if k <= record.epoch.number}
    states |= record.best if failed else {}
    history = energy, error, variance, r_hat, iterations.astype(int)
    return Run(record.epoch.state, *history, states, offset=constant_of(hamiltonian))


def _collapse(
    hamiltonian: PauliSum, record: Record, sampler: Sampler, optimizer: Optimizer, seed: int
) -> str:
    """Empty, or what to tell of a state that has collapsed."""
    epoch = record.epoch
    if epoch is None or epoch.number < PATIENCE:
        return ""
    # Drawing again costs part of a step, so do it only when the energy or the chains are stuck.
    energy, error = np.array(record.history[-PATIENCE // 2 :]).T[:2]
    if np.isfinite(error).any() and np.ptp(energy) > 1e-6 * energy_unit(hamiltonian):
        return ""
    samples = sampler.draw(epoch.state, epoch.walkers, np.random.default_rng(seed))[0]
    if not has_collapsed(hamiltonian, epoch.state, samples):
        return ""
    best = "".join(f"; the best state before that is run.states[{k}]" for k in record.best)
    return (
        f"by step {epoch.number} the state had collapsed onto a few configurations, where it "
        f"learns nothing{best}. {_advice(optimizer)}"
    )


def _advice(optimizer: Optimizer) -> str:
    if not hasattr(optimizer, "rate"):
        return "Start from smaller weights, or take shorter steps"
    return f"Lower the rate (now {optimizer.rate:g}), or leave out the optimizer"


def _measure(run: Run, number: int, seed: int, eigenvectors: int) -> str:
    """Add the spectrum at epoch `number` to `run`, and return its fault, if it has one."""
    run.spectra[number], vectors, fault = measured_spectrum(run.states[number], seed, eigenvectors)
    if eigenvectors:
        run.eigenvectors[number] = vectors
    return fault and f"for the spectrum at epoch {number}, {fault}"


def _epochs(epochs: Iterable[int], name: str, steps: int) -> set[int]:
    chosen = {
        whole(e, f"Each epoch in {name}") for e in (epochs if np.iterable(epochs) else [epochs])
    }
    if chosen and max(chosen) > steps:
        raise ValueError(f"{name} asks for epoch {max(chosen)}, but there are only {steps} steps.")
    return chosen

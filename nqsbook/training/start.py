"""Where a default run starts: its sampler, its phases and its magnetisation sector.

Rules suggest the candidates. Where they leave a choice, short trial runs decide it.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..montecarlo.estimators import average
from ..montecarlo.samplers import FullSum, Sampler, sample
from ..operators.pauli import PauliSum
from ..run import Epoch
from ..states.state import State
from .broad import Broadened
from .phases import phase_patterns
from .units import energy_unit

Trainer = Callable[[State, Sampler], Iterator[Epoch]]

MOST_SUMMED = 13_000  # Up to here an exact sum costs about as much as sampling.
ROUNDS = 20, 40, 80, 160  # The steps after which trial runs are compared.
DOUBT = 0.1  # Runs in two sectors differ by luck too, so a larger |Σ x| must win clearly.
TIE = 1e-9  # In the unit of `energy_unit`.


class Start(NamedTuple):
    """The sector, and the angles for `with_phases`, that turn a given state into epoch 0."""

    magnetization: int | None
    phases: np.ndarray | None = None

    def applied(self, psi: State) -> State:
        phased = None if self.phases is None else psi.with_phases(self.phases)
        return (phased or psi).in_sector(self.magnetization)


def default_sampler(sites: int, magnetization: int | None, trial: bool = False) -> Sampler:
    """An exact sum where that is cheap, and else chains. A `trial` run gets less of either."""
    count = 2**sites if magnetization is None else math.comb(sites, (sites - magnetization) // 2)
    if sites <= 20 and count <= MOST_SUMMED / (1 + 2 * trial):  # A sum also stores 2^N numbers.
        return FullSum(magnetization=magnetization)
    # The spread of log |ψ| grows as √N, and the hot draws count only while the two kinds overlap.
    hot = round(2 - min(1, 6 / math.sqrt(sites)), 2)
    return Broadened(1024 if trial else 2048, magnetization=magnetization, hot=hot)


def choose_start(
    hamiltonian: PauliSum, psi: State, sampler: Sampler | None, seed: int, train: Trainer
) -> Start:
    """The best start for a traceless `hamiltonian`. A `sampler` or a state's sector is kept."""
    unit = energy_unit(hamiltonian)

    def sampler_in(magnetization: int | None) -> Sampler:
        return sampler or default_sampler(psi.sites, magnetization, trial=True)

    def trial(start: Start) -> _Trial:
        def epochs() -> Iterator[Epoch]:
            yield from train(start.applied(psi), sampler_in(start.magnetization))

        return _Trial(start, psi, epochs())

    patterns = _useful_phases(hamiltonian, psi, sampler_in(psi.magnetization), seed, TIE * unit)
    is_open = sampler is None and psi.magnetization is None and not psi.spans_sectors
    if not is_open or hamiltonian.is_diagonal or not hamiltonian.conserves_magnetization():
        return _race([trial(Start(psi.magnetization, p)) for p in patterns], unit).start

    if is_isotropic(hamiltonian):  # Then every multiplet has a member in the middle sector.
        return _race([trial(Start(psi.sites % 2, p)) for p in patterns], unit).start

    # Training with no sector is imaginary time, which moves the weight towards the best one.
    mirrored = all((len(p) - p.count("X")) % 2 == 0 for _, p, _ in hamiltonian.terms)
    free = trial(Start(None, patterns[0]))
    free.advance(ROUNDS[0])
    samples = sample(free.state, sampler_in(None), seed)
    down = np.bincount((samples.spins < 0).sum(axis=1), samples.weights).round(9).argmax()
    centre = psi.sites - 2 * int(down)
    centre = abs(centre) if mirrored else centre
    best = _race([trial(Start(centre, p)) for p in patterns], unit)

    # The energy need not be convex in the magnetisation: particles pair, and order sets in at once.
    tried, lowest = {centre}, 0 if mirrored else -psi.sites
    always = {-psi.sites, psi.sites, psi.sites % 2 if mirrored else centre}
    while True:
        near = {_sector(best) + step for step in (-4, -2, 2, 4)}
        if not (new := {m for m in near | always if lowest <= m <= psi.sites} - tried):
            return best.start
        rivals = [best, *(trial(Start(m, best.start.phases)) for m in new)]
        rivals.sort(key=lambda rival: (abs(_sector(rival)), -_sector(rival)))
        best, tried = _race(rivals, unit, DOUBT), tried | new


def _sector(trial: _Trial) -> int:
    return trial.start.magnetization or 0


def is_isotropic(hamiltonian: PauliSum) -> bool:
    """Whether H commutes with the total spin. Then every level appears at the least |Σ Z|."""
    cycled = str.maketrans("XYZ", "YZX")
    terms = [(c, letters.translate(cycled), where) for c, letters, where in hamiltonian.terms]
    turned = PauliSum(hamiltonian.sites, terms)
    return hamiltonian.conserves_magnetization() and turned.conserves_magnetization()


def _useful_phases(
    hamiltonian: PauliSum, psi: State, sampler: Sampler, seed: int, tie: float
) -> list[np.ndarray | None]:
    """The phases worth a trial. Unless some lower the energy of `psi`, it is left as it is."""
    if psi.with_phases(np.zeros(psi.sites)) is None:
        return [None]
    patterns = phase_patterns(hamiltonian, np.random.default_rng(seed))
    if not any(angles.any() for angles in patterns):
        return [None]
    samples = sample(psi, sampler, seed)  # Phases leave |ψ|² as it is, so one draw serves all.
    before = psi.local_values(samples.spins, hamiltonian.connections)
    for angles in patterns:
        phased = Start(psi.magnetization, angles).applied(psi)
        after = phased.local_values(samples.spins, hamiltonian.connections)
        change = average(after - before, samples)
        if change.mean + 4 * np.nan_to_num(change.error) < -tie:
            # Among several, the given state may be the best, if only in the long run.
            is_offered = len(patterns) == 1 or not all(angles.any() for angles in patterns)
            return [*patterns] if is_offered else [*patterns, None]
    return [None]


class _Trial:
    """A short run that can be taken further."""

    def __init__(self, start: Start, state: State, epochs: Iterator[Epoch]) -> None:
        self.start, self.state, self.epochs = start, state, epochs
        self.history: list[tuple[float, float, float]] = []

    def advance(self, steps: int) -> bool:
        """Train up to `steps`, and say whether it could. Some states vanish in some sectors."""
        with suppress(ValueError, FloatingPointError):
            while len(self.history) < steps and (epoch := next(self.epochs, None)):
                if (energy := epoch.energy) is not None:
                    self.history.append((energy.mean, np.nan_to_num(energy.error), energy.variance))
                    self.state = epoch.state
        return len(self.history) >= steps

    def standing(self, steps: int, unit: float) -> tuple[float, float, float]:
        """The energy after `steps`, its error, and how much further it might fall."""
        if not self.advance(steps):
            return math.inf, 0, 0
        quarters = np.median(np.reshape(self.history[:steps], (4, -1, 3)), axis=1)
        earlier, (energy, error, variance) = quarters[2, 0], quarters[3]
        hope = 3 * (max(0, earlier - energy) + variance / unit)
        return energy, error / math.sqrt(steps / 4), hope


def _race(trials: list[_Trial], unit: float, doubt: float = 0) -> _Trial:
    """Train until all but one are out of reach of the lowest.

    The earlier one wins a tie. At the end, a share `doubt` of how far it might fall counts as one.
    """
    for steps in ROUNDS:
        if len(trials) == 1:
            break
        energy, error, hope = np.array([trial.standing(steps, unit) for trial in trials]).T
        if np.isinf(energy).all():
            break  # The run itself will meet the fault, and report it.
        behind = energy - energy.min() - 2 * np.hypot(error, error[energy.argmin()]) - TIE * unit
        kept = behind <= hope * (1 if steps < ROUNDS[-1] else doubt)
        trials = [trial for trial, is_kept in zip(trials, kept) if is_kept]
    return trials[0]

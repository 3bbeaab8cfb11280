"""A race between trials: train them all a little, drop the hopeless, and train the rest more."""

import math

import numpy as np

from .sampling import OrbitSampler
from .steps import RACING
from .trials import Trial, Trials
from .work import step_cost

ROUNDS = 24, 48, 96, 192, 384  # The steps after which trials are compared.
FINAL = 5  # A race for one place cannot be mended later, so its last rounds get more work.
SETTLED = 1e-6  # In the unit of energy. Trials with less to gain than this are tied.


def race(book: Trials, trials: list[Trial], places: int, work: float) -> list[Trial]:
    """The trials that end in reach of the lowest, the best first.

    The race ends when they have at most `places` sets of quantum numbers between them, or when two
    of them cannot make another round for `work`. At least a third of those in reach go on.
    """
    for steps in ROUNDS:
        trials = [trial for trial in trials if _reaches(book, trial, steps)]
        if not trials:
            raise FloatingPointError("Every trial diverged. Try another seed, or a lower alpha.")
        costs = [steps * step_cost(book.hamiltonian, t.state, _sampler(t)) for t in trials]
        energy, error, variance, fall = np.array([t.standing(steps // 4) for t in trials]).T
        # A state's error is about its variance over the cost of turning one spin.
        hope, lowest = 2 * (np.maximum(fall, 0) + variance / book.unit), energy.argmin()
        behind = energy - energy[lowest] - 2 * np.hypot(error, error[lowest])
        ranked = np.argsort(energy - 0.5 * hope, kind="stable")
        # Of two sampled trials of one level that are close, the cheaper will get further.
        close = behind <= (error > 0) * hope / 2
        tied = [k for k in ranked if close[k] and trials[k].numbers == trials[lowest].numbers]
        best = min(tied, key=lambda k: (costs[k], energy[k]))
        ranked = np.r_[best, ranked[(ranked != best) & (behind < hope)[ranked]]]
        affordable = int((np.cumsum(np.array(costs)[ranked]) <= work).sum())
        kept = ranked[: max(affordable, 2, math.ceil(len(ranked) / 3))]
        trials = [trials[k] for k in kept]
        decided = len({trial.numbers for trial in trials}) <= places
        if steps > ROUNDS[0] and (decided or hope[kept].max() < SETTLED * book.unit):
            break
        if steps > ROUNDS[1] and sum(costs[k] for k in kept[:2]) > work * FINAL ** (places == 1):
            break
    return trials


def _sampler(trial: Trial) -> OrbitSampler:
    # Tied units all grow together, so a hidden peak would be too high to mend after the race.
    return OrbitSampler(trial.state.magnetization, scouts=trial.state.copies > 1)


def _reaches(book: Trials, trial: Trial, steps: int) -> bool:
    """Train up to `steps`, and say whether that went well."""
    try:
        book.advance(trial, max(0, steps - trial.steps), _sampler(trial), RACING)
    except FloatingPointError:
        return False
    return True

"""Trial runs, the races between them, and the file from which they all resume.

Every decision follows from the trials' histories. So a search resumes by starting again, and
passing over the steps that its file already holds.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._support import storage
from .._support.describe import differences
from ..checkpoint import SAVE_SECONDS, Record, _group, _summary
from ..operators.pauli import PauliSum
from ..optimizers import AdaptiveSR, Optimizer
from ..run import Epoch
from ..states.state import State
from ..symmetry.characters import Character
from ..symmetry.group import Group
from ..training.averaging import Averaging
from ..training.loop import train
from ..training.units import energy_unit
from .sampling import OrbitSampler

AVERAGED = 50  # About how many steps the running average of the parameters spans.


class Standing(NamedTuple):
    """A trial's recent `energy`, `error` and `variance`, and the `fall` just before."""

    energy: float
    error: float
    variance: float
    fall: float


@dataclass(eq=False)
class Trial:
    """A run that can be taken further. After a resume, `record` may be ahead of `steps`."""

    number: int
    signs: np.ndarray
    record: Record
    parent: Trial | None = None
    steps: int = 0

    @property
    def state(self) -> Any:
        """The latest state."""
        return self.record.epoch.state if self.record.epoch else self.record.psi

    @property
    def character(self) -> Character:
        """The character onto which the state is projected."""
        return getattr(self.state, "character", None) or Character(Group.trivial(self.state.sites))

    @property
    def numbers(self) -> tuple:
        """The quantum numbers, as a key."""
        return (
            self.state.magnetization,
            self.character.group.generators.tobytes(),
            self.character.in_words(),
        )

    def history(self) -> np.ndarray:
        """The columns of `HISTORY`, from the first step of its earliest forebear."""
        own = self.record.columns()[:, : self.steps]
        return np.hstack([self.parent.history(), own]) if self.parent else own

    def standing(self, count: int) -> Standing:
        """Medians over the last `count` steps, and the fall from as many before."""
        before, last = np.median(self.history()[:3, -2 * count :].reshape(3, 2, -1), axis=2).T
        error = 1.25 * np.nan_to_num(last[1]) / math.sqrt(count)
        return Standing(last[0], error, last[2], before[0] - last[0])


class Trials:
    """All trials on one Hamiltonian, saved as they go if there is a `path`."""

    def __init__(
        self,
        hamiltonian: PauliSum,
        seed: int,
        path: storage.FilePath | None,
        settings: dict[str, Any],
        report: Callable[[Epoch], None],
    ) -> None:
        self.hamiltonian, self.seed, self.report = hamiltonian, seed, report
        self.unit = energy_unit(hamiltonian)
        self.all: list[Trial] = []
        self.path = None if path is None else Path(path).expanduser()
        self.settings = {name: _summary(value) for name, value in settings.items()}
        self.may_tie = settings["tie"]
        self._arrays: storage.Arrays = {}
        if self.path and self.path.exists():
            header, self._arrays = storage.load(self.path, "search")
            if "tie" not in header["settings"]:  # Such a file has no tied trials.
                self.may_tie = False
                del self.settings["tie"]
            if problems := differences(header["settings"], self.settings):
                raise ValueError(
                    f"The checkpoint {self.path} does not fit this call: {'; '.join(problems)}. "
                    "It was left as it is: repeat its settings, or name another file."
                )
        self.save()

    def rng(self) -> np.random.Generator:
        """Random numbers for the start of the next trial."""
        return np.random.default_rng([self.seed, len(self.all), 1])

    def add(self, psi: State, signs: np.ndarray, parent: Trial | None = None) -> Trial:
        """A new trial that starts from `psi`."""
        trial = Trial(len(self.all), signs, Record(psi, set()), parent)
        if saved := _group(self._arrays, f"{trial.number}/"):
            trial.record.history = list(zip(*saved["history"]))
            state, memory = psi.with_parameters(saved["parameters"]), _group(saved, "memory/")
            trial.record.epoch = Epoch(len(trial.record.history), state, saved["walkers"], memory)
        self.all.append(trial)
        return trial

    def advance(self, trial: Trial, steps: int, sampler: OrbitSampler, rule: Optimizer) -> Trial:
        """Make `steps` more steps, by `rule` if they are sampled."""
        optimizer = Averaging(AdaptiveSR() if sampler.count(trial.state) else rule, AVERAGED)
        record, seed = trial.record, (self.seed << 20) + trial.number
        trial.steps += steps
        if (left := trial.steps - len(record.history)) > 0:
            epochs = train(self.hamiltonian, record.epoch or record.psi, sampler, optimizer, seed)
            for epoch in islice(epochs, 1, left + 1):
                record.add(epoch)
                self.report(epoch)
                if time.monotonic() >= self._due:
                    self.save()
        return trial

    def save(self) -> None:
        """Write the file, if there is one."""
        if self.path:
            for trial in self.all:
                if epoch := trial.record.epoch:
                    arrays = {f"memory/{name}": value for name, value in epoch.memory.items()}
                    arrays |= {"parameters": epoch.state.parameters, "walkers": epoch.walkers}
                    arrays["history"] = trial.record.columns()
                    self._arrays = {
                        name: value
                        for name, value in self._arrays.items()
                        if not name.startswith(f"{trial.number}/")
                    } | {f"{trial.number}/{name}": value for name, value in arrays.items()}
            storage.save(self.path, "search", {"settings": self.settings}, self._arrays, False)
        self._due = time.monotonic() + SAVE_SECONDS

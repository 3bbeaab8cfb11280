"""What training returns: an `Epoch` after each step, and a `Run` at the end."""

from dataclasses import dataclass, field

import numpy as np

from ._support.storage import FilePath, write_csv
from .geometry.solver import Memory
from .montecarlo.statistics import R_HAT_LIMIT, TOO_SHORT, UNMIXED, Estimate
from .states.state import State
from .training.trends import WINDOW, trend_fault

HISTORY = ("energy", "error", "variance", "r_hat", "iterations")


@dataclass(frozen=True, eq=False, repr=False)
class Epoch[Psi: State]:
    """All that the loop needs to go on after `number` steps.

    Attributes:
        number: The steps made. With the seed, it decides the next step's random numbers.
        state: The state after them.
        walkers: Where the sampler's chains stand.
        memory: What the optimiser remembers.
        energy: Measured in the step that led here, so it belongs to the state before `state`.
    """

    number: int
    state: Psi
    walkers: np.ndarray
    memory: Memory = field(default_factory=dict)
    energy: Estimate | None = None

    def __repr__(self) -> str:
        return f"Epoch({self.number}, {self.state!r}, energy {self.energy!r})"


@dataclass(frozen=True, eq=False)
class Run[Psi: State]:
    """The result of training. Read `warning` before trusting it.

    Entry k of each history is measured at epoch k, that is, after k steps.

    Attributes:
        state: The trained state.
        energy: The history of the mean energy.
        error: The history of its standard error.
        variance: The history of the variance of the local energy.
        r_hat: The history of R̂, which is near 1 when the chains agree.
        iterations: The products with S in each step's solve.
        states: The states that were kept, by epoch.
        spectra: The eigenvalues of S, by epoch.
        eigenvectors: The leading eigenvectors of S as columns, by epoch.
        spectrum_warning: Empty, or why a spectrum is not to be trusted.
        collapse_warning: Empty, or that the state has collapsed onto a few configurations.
        offset: The constant term of the Hamiltonian, from which `warning` measures energies.
    """

    state: Psi
    energy: np.ndarray
    error: np.ndarray
    variance: np.ndarray
    r_hat: np.ndarray
    iterations: np.ndarray
    states: dict[int, Psi] = field(default_factory=dict)
    spectra: dict[int, np.ndarray] = field(default_factory=dict)
    eigenvectors: dict[int, np.ndarray] = field(default_factory=dict)
    spectrum_warning: str = ""
    collapse_warning: str = ""
    offset: float = 0.0

    @property
    def warning(self) -> str:
        """Empty, or why the last energies or a spectrum are not to be trusted."""
        if not len(self.energy):
            return self.spectrum_warning
        trend = trend_fault(self.energy, self.error, self.variance, self.offset)
        return self.collapse_warning or trend or self._sampling_fault() or self.spectrum_warning

    def _sampling_fault(self) -> str:
        if np.isnan(self.error[-1]):
            return "the chains or the energy did not move in the last step, so its error is unknown"
        if np.isnan(self.r_hat[-1]):
            return TOO_SHORT
        return UNMIXED if np.median(self.r_hat[-WINDOW:]) > R_HAT_LIMIT else ""

    def arrays(self) -> dict[str, np.ndarray]:
        """The history as named columns, one row a step; ``pandas.DataFrame`` takes it as it is."""
        columns = {name: getattr(self, name).copy() for name in HISTORY}
        return {"epoch": np.arange(len(self.energy)), **columns}

    def to_csv(self, path: FilePath) -> None:
        """Write `arrays` as a table.

        Args:
            path: The file to write.
        """
        write_csv(path, self.arrays())

    def spectra_to_csv(self, path: FilePath) -> None:
        """Write the spectra as a table: the `index` from 1, and a column for each epoch.

        Args:
            path: The file to write.
        """
        if not self.spectra:
            raise ValueError("This run has no spectra. Pass spectra=[epochs] to optimize.")
        columns = {f"epoch_{epoch}": values for epoch, values in self.spectra.items()}
        write_csv(path, {"index": np.arange(1, self.state.size + 1), **columns})

    def __repr__(self) -> str:
        parts = [f"{len(self.energy)} steps of {self.state!r}"]
        if len(self.energy):
            parts.append(f"last energy {self.energy[-1]:.8g} ± {self.error[-1]:.2g}")
        if epochs := list(self.spectra):
            shown = [*epochs[:2], "…", epochs[-1]] if len(epochs) > 6 else epochs
            parts.append(f"spectra at epochs {', '.join(map(str, shown))}")
        return f"Run({', '.join(parts)})" + (f" UNRELIABLE: {self.warning}" if self.warning else "")

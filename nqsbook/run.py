"""What training returns: an `Epoch` after each step, and a `Run` at the end."""

from dataclasses import dataclass, field

import numpy as np

from .rbm import RBM
from .solver import Memory
from .statistics import R_HAT_LIMIT, Estimate


@dataclass(frozen=True, eq=False)
class Epoch:
    """All that the loop needs to go on after `number` steps.

    Random numbers are a function of the seed and `number`. `energy` was measured in the step
    that led here, so it belongs to the state before `state`.
    """

    number: int
    state: RBM
    walkers: np.ndarray
    memory: Memory = field(default_factory=dict)
    energy: Estimate | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """The final `state`, and one entry a step of each history.

    Entry k of `energy`, `error`, `variance` and `r_hat` is measured at epoch k, that is, after
    k steps. `iterations` counts the products with S in each step's solve. `states`, `spectra`
    and `eigenvectors` (as columns) are keyed by epoch.
    """

    state: RBM
    energy: np.ndarray
    error: np.ndarray
    variance: np.ndarray
    r_hat: np.ndarray
    iterations: np.ndarray
    states: dict[int, RBM] = field(default_factory=dict)
    spectra: dict[int, np.ndarray] = field(default_factory=dict)
    eigenvectors: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def warning(self) -> str:
        """Empty, or why the last energies are not to be trusted."""
        if np.isnan(self.error[-1:]).any():
            return "no local move was accepted in the last step, so its error is unknown"
        if len(self.r_hat) and np.median(self.r_hat[-20:]) > R_HAT_LIMIT:
            return "the chains have not mixed in the last steps; draw more samples"
        return ""

    def __repr__(self) -> str:
        parts = [f"{len(self.energy)} steps of {self.state!r}"]
        if len(self.energy):
            parts.append(f"last energy {self.energy[-1]:.6f} ± {self.error[-1]:.2g}")
        if self.spectra:
            parts.append(f"spectra at epochs {list(self.spectra)}")
        return f"Run({', '.join(parts)})" + (f" UNRELIABLE: {self.warning}" if self.warning else "")

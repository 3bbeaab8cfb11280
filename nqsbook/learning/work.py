"""Work, counted from sizes alone so that a seed repeats. A unit is about a second of one core."""

from ..operators.pauli import PauliSum
from ..states.state import State
from ..symmetry.projected import Projected, untied
from .sampling import OrbitSampler

STEPS, SAMPLES = 380, 1024  # What a search may cost in all, as steps with the whole group.
LEAST_WORK, LONG_WORK = 20.0, 500.0
FEWEST_STEPS = 200  # A search that would be long makes fewer steps, down to this many.
FEWEST_DRAWS, MOST_DRAWS = 2**12, 2**17


def whole_work(hamiltonian: PauliSum, hidden: int, symmetries: int, is_sign_free: bool) -> float:
    """The work that an effort of 1 allows: a third as much if there are no signs to learn."""
    step = _cost(hamiltonian, hidden, symmetries, 1, SAMPLES)
    work = max(FEWEST_STEPS * step, min(STEPS * step, LONG_WORK))
    return max(LEAST_WORK, work / 3 if is_sign_free else work)


def step_cost(hamiltonian: PauliSum, psi: State, sampler: OrbitSampler) -> float:
    """The work of one step."""
    return _cost(hamiltonian, *_sizes(psi), sampler.count(psi) or sampler.samples)


def draws_for(hamiltonian: PauliSum, psi: State, work: float) -> int:
    """How many draws to measure the energy on, for about that much work."""
    each = _cost(hamiltonian, *_sizes(psi), SAMPLES) / SAMPLES
    return min(MOST_DRAWS, max(FEWEST_DRAWS, int(work / each)))


def _sizes(psi: State) -> tuple[int, int, int]:
    """The hidden units, the images of a configuration that are computed, and the `copies`."""
    images = int(psi.summed.sum()) if isinstance(psi, Projected) else 1
    return untied(psi.guide).hidden, images, psi.copies


def _cost(hamiltonian: PauliSum, hidden: int, symmetries: int, shared: int, rows: int) -> float:
    n, size = hamiltonian.sites, hamiltonian.sites * hidden / shared
    flips = len(hamiltonian.connections.flip_start) / (1 + hamiltonian.conserves_magnetization())
    images = symmetries * (flips + n) * (0.12 * hidden + 3)
    solve = size * (20 + 0.07 * min(rows, size) if symmetries * shared > 1 else 100)
    tying = 6 * n * hidden * (shared > 1)  # Sweeps, and the sums that tie O.
    return 1e-9 * (2e6 + rows * (images + solve + tying))

"""One call from a Hamiltonian to its ground state."""

import math
import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._support.blas import ONE_BLAS_THREAD
from .._support.storage import FilePath
from ..limits import positive, require_memory, whole
from ..montecarlo.estimators import check_compatible
from ..operators.pauli import PauliSum
from ..run import Epoch
from ..states.rbm import RBM
from ..symmetry.characters import Character, as_character
from ..symmetry.group import LARGEST_GROUP, Group
from ..symmetry.projected import Projected, untied
from ..symmetry.search import WHOLE, symmetries
from ..training.collapse import has_collapsed
from ..training.units import constant_of, traceless
from .polish import Polished, has_hidden_peak, measure, polish
from .result import Learned
from .sampling import OrbitSampler
from .search import Search
from .trials import Trial, Trials
from .work import draws_for

POLISH_SHARE, MEASURE_SHARE = 0.7, 0.06  # Of the whole work. The races take about the rest.
COLLAPSED = "the state has collapsed onto a few configurations; try another seed"
HIDDEN = "ψ has a peak of high energy that the chains do not visit; try another seed"


def learn(
    hamiltonian: PauliSum,
    seed: int = 0,
    effort: float = 1,
    *,
    magnetization: int | None = None,
    symmetry: Group | ArrayLike | None = None,
    character: Character | None = None,
    phases: ArrayLike | None = None,
    alpha: float = 2,
    tie: bool = True,
    checkpoint: FilePath | None = None,
    progress: bool = True,
) -> Learned:
    """Find the ground state of a Hamiltonian, as an RBM projected onto its symmetries.

    Short trial runs choose the sector, the signs and the character, except where a theorem does.
    The winner trains until more steps stop helping or the effort is spent. Work is counted and
    not timed, so the same call gives the same result.

    Args:
        hamiltonian: The operator H, in any units.
        seed: Decides all random numbers.
        effort: The most work to spend, as a multiple of the default for a problem of this size.
            More keeps more trials in each race, and trains the winner for longer.
        magnetization: The sector Σ Z to keep to. By default the best is found.
        symmetry: The `Group` to project onto, or its generators. By default `symmetries(H)`.
            The identity alone, `range(N)`, gives a plain RBM.
        character: Eigenvalues to keep to, such as a `momentum`. The lowest state that has them
            is found. If H conserves Σ Z, a parity implies a magnetization of 0.
        phases: Angles θ, so that every trial starts from the signs exp(i Σ θ_i x_i).
        alpha: Hidden units a site. A tied RBM has four times as many.
        tie: Whether an RBM whose weights the translations tie may enter the races. It does on a
            lattice of over 48 sites whose signs a theorem gives.
        checkpoint: A file to which the search is saved as it goes. The same call resumes it.
        progress: Whether to show a progress bar.

    Returns:
        A `Run` with the energy's `estimate`, the `v_score` and the `choices` that were made.

    Example:
        >>> import nqsbook as nq
        >>> run = nq.learn(nq.xxz(nq.chain(6)), progress=False)
        >>> print(f"{run.estimate.mean:.4f}", run.state.character([1, 2, 3, 4, 5, 0]))
        -11.2111 (-1+0j)
    """
    from tqdm.auto import tqdm

    if not isinstance(hamiltonian, PauliSum):
        raise TypeError(f"Expected a PauliSum, such as nqsbook.xxz(...), not {hamiltonian!r}.")
    n, seed, effort = hamiltonian.sites, whole(seed, "seed"), positive(effort, "effort")
    shape = RBM.random(n, alpha).in_sector(magnetization)
    require_memory(2**17 * shape.size, f"Learning {shape.size:,} parameters", "Lower alpha.")
    check_compatible(hamiltonian, shape, None)
    group, fixed = _symmetry(hamiltonian, symmetry, character)
    Projected(shape, fixed)  # It refuses a parity in a sector that the flip leaves.
    signs = None if phases is None else _angles(phases, n)
    settings = {"Hamiltonian": hamiltonian, "seed": seed, "effort": effort, "alpha": alpha}
    settings |= {"magnetization": magnetization, "phases": signs, "symmetry": group.generators}
    settings |= {"character": (fixed.group.generators, fixed.in_words()), "tie": bool(tie)}
    offset, varying = constant_of(hamiltonian), traceless(hamiltonian)

    with ONE_BLAS_THREAD, tqdm(disable=not progress, unit=" steps", desc="racing") as bar:

        def report(epoch: Epoch) -> None:
            if epoch.energy:
                energy = epoch.energy.mean + offset
                bar.set_postfix_str(f"E = {energy:.8g} ± {epoch.energy.error:.1g}", refresh=False)
            bar.update()

        book = Trials(varying, seed, checkpoint, settings, report)
        try:
            search = Search(book, group, fixed, signs, shape.hidden, effort)
            winner, *rivals = search.run(shape.magnetization)
            bar.set_description_str("training the winner")
            polished = polish(book, winner, POLISH_SHARE * search.work, effort)
        finally:
            book.save()
        bar.set_description_str("measuring")
        psi = getattr(polished.state, "exact", polished.state)
        sampler = OrbitSampler(
            psi.magnetization, draws_for(varying, psi, MEASURE_SHARE * search.work)
        )
        energy, samples = measure(varying, psi, sampler, np.random.default_rng([seed, 0, 2]))
        fault = HIDDEN * has_hidden_peak(book, psi, samples, energy.mean)
        bar.set_description_str("done")

    means, errors, variances, r_hats, iterations = winner.history()
    run = Learned(
        psi if len(winner.character.group) > 1 else psi.guide,
        means + offset,
        errors,
        variances,
        r_hats,
        iterations.astype(int),
        collapse_warning=COLLAPSED * has_collapsed(varying, psi, samples) or fault,
        offset=offset,
        estimate=replace(energy, mean=energy.mean + offset),
        v_score=n * energy.variance / energy.mean**2 if energy.mean else math.nan,
        choices=_choices(search, winner, rivals, polished),
    )
    if run.warning:
        warnings.warn(f"The run is UNRELIABLE: {run.warning}.", RuntimeWarning, stacklevel=2)
    return run


def _symmetry(
    hamiltonian: PauliSum, symmetry: Group | ArrayLike | None, character: Character | None
) -> tuple[Group, Character]:
    """The group to search in, and the character of its subgroup that is fixed."""
    if isinstance(symmetry, Character):
        raise TypeError("symmetry= takes a Group. Pass eigenvalues as character=.")
    fixed = as_character(Group.trivial(hamiltonian.sites) if character is None else character)
    given = symmetries(hamiltonian) if symmetry is None else as_character(symmetry).group
    for group in fixed.group, given:
        group.require_symmetry_of(hamiltonian)
    group, limit = fixed.group, WHOLE * given.sites if symmetry is None else LARGEST_GROUP
    for element in given.generators:
        group = group.joined_within(element, limit) or group
    return group, fixed


def _angles(phases: ArrayLike, sites: int) -> np.ndarray:
    angles = np.asarray(phases)
    if angles.shape != (sites,) or angles.dtype.kind not in "if" or not np.isfinite(angles).all():
        raise ValueError(f"phases must be {sites} real angles, one a site, not {phases!r}.")
    return angles.astype(float)


def _choices(search: Search, winner: Trial, rivals: list[Trial], end: Polished) -> dict[str, str]:
    """What was chosen, each with the argument that overrides it."""
    sector, character = winner.state.magnetization, winner.character
    steps, trials = winner.history().shape[1], len(search.book.all)
    tried = f", the best of {sorted(m or 0 for m in search.sectors)}" * (len(search.sectors) > 1)
    turns = ", ".join(f"{angle / np.pi:.3g}" for angle in winner.signs[:8])
    signs = f"π × [{turns}{', …' * (len(winner.signs) > 8)}]" if winner.signs.any() else "none"
    kept = "all" if sector is None else f"Σ Z = {sector}"
    shared = end.state.copies
    choices = {
        "sector": f"{kept}{tried}; override: magnetization=",
        "signs": f"{signs} at the start; override: phases=",
        "symmetry": f"{len(character.group)} of {len(search.group)} elements; override: symmetry=",
        "character": f"{character.in_words()}; override: character=",
        "network": f"an RBM with {untied(end.state.guide).hidden} hidden units"
        + (f", tied in sets of {shared}; override: tie=," if shared > 1 else "; override:")
        + " alpha=",
        "training": f"{steps} steps, the best of {trials} trials, "
        + (f"on {end.samples} samples" if end.samples else "on exact sums")
        + (", until they stopped helping" if end.converged else ", until the effort was spent")
        + "; override: effort=",
    }
    for rival in rivals:
        if rival.numbers != winner.numbers:
            where = "" if (m := rival.state.magnetization) is None else f"Σ Z = {m}, "
            choices.setdefault("as low", where + rival.character.in_words())
    return choices

"""The choice of sector, signs and character, by races between trial runs."""

from functools import cached_property, partial
from itertools import cycle, islice

import numpy as np

from ..operators.pauli import PauliSum
from ..optimizers import AdaptiveSR
from ..states.rbm import RBM
from ..states.state import State
from ..states.tied import TiedRBM
from ..symmetry.characters import Character, distinct
from ..symmetry.group import Group, spin_flip
from ..symmetry.projected import Projected
from ..training.loop import train
from ..training.phases import phase_patterns
from ..training.start import choose_start, is_isotropic
from .race import race
from .rules import is_sign_free
from .sampling import OrbitSampler, configurations
from .starts import fresh, fresh_tied, projection
from .trials import Trial, Trials
from .work import whole_work

FEW = 2**13  # Configurations up to which O is best stored, as it is for a projected state.
LARGE, FEWEST_TIES = 48, 16  # Tied weights pay past this many sites, given so many translations.
BEAM = 2  # The trials that pass from one race to the next.
ROUND_SHARE = 0.04  # Of the whole work, for one round of a race.


class Search:
    """Plain RBMs race first, then their projections onto each momentum, then onto all the rest.

    Every character that is tried extends `fixed`, within `group`.
    """

    def __init__(
        self,
        book: Trials,
        group: Group,
        fixed: Character,
        signs: np.ndarray | None,
        hidden: int,
        effort: float,
    ) -> None:
        self.book, self.group, self.fixed, self.hidden = book, group, fixed, hidden
        self.hamiltonian: PauliSum = book.hamiltonian
        found = phase_patterns(self.hamiltonian, book.rng()) or [np.zeros(group.sites)]
        self.patterns = found if signs is None else [signs]
        self.known_signs = found[0] if is_sign_free(self.hamiltonian, found[0]) else None
        is_sign_known = self.known_signs is not None
        self.work = effort * whole_work(self.hamiltonian, hidden, len(group), is_sign_known)
        self.sectors: list[int | None] = []

    def run(self, magnetization: int | None) -> list[Trial]:
        """The trials that are still in reach at the end, the best first."""
        hamiltonian, n = self.hamiltonian, self.group.sites
        waiting, is_open = [magnetization], False
        if magnetization is None and hamiltonian.conserves_magnetization():
            if self.fixed.group.flips.any():
                waiting = [None if n % 2 else 0]
            elif is_isotropic(hamiltonian):
                waiting = [n % 2]
            elif not hamiltonian.is_diagonal:
                waiting, is_open = [*self._around(self._rough_sector())], True
        best: list[Trial] = []
        while waiting:  # until the best sector has beaten both its neighbours
            self.sectors += waiting
            starts = [trial for sector in waiting for trial in self._plain(sector)]
            best = self._race(best + self._children(starts, whole=False), BEAM)
            near = self._around(best[0].state.magnetization) if is_open else []
            waiting = [sector for sector in near if sector not in self.sectors]
        return self._race(self._children(_finalists(best), whole=True), 1)

    def _rough_sector(self) -> int:
        seed, n = self.book.seed, self.group.sites
        trainer = partial(train, self.hamiltonian, optimizer=AdaptiveSR(), seed=seed)
        start = choose_start(self.hamiltonian, RBM.random(n, 1, 0.01, seed), None, seed, trainer)
        return start.magnetization or 0

    def _around(self, sector: int) -> list[int]:
        n, mirrored = self.group.sites, self.group.index(spin_flip(self.group.sites)) >= 0
        return [m for m in (sector, sector - 2, sector + 2) if (0 if mirrored else -n) <= m <= n]

    def _race(self, trials: list[Trial], places: int) -> list[Trial]:
        if not trials:
            raise ValueError(f"No state of the sectors {self.sectors} has {self.fixed!r}.")
        return race(self.book, trials, places, ROUND_SHARE * self.work)

    def _plain(self, sector: int | None) -> list[Trial]:
        """The best plain RBMs of a sector, from each pattern of signs."""
        trials, n = [], self.group.sites
        for signs in islice(cycle(self.patterns), max(BEAM, len(self.patterns))):
            psi: State = fresh(signs, self.hidden, self.book.rng()).in_sector(sector)
            if configurations(n, sector) <= FEW:
                psi = Projected(psi, Group.trivial(n))
            trials.append(self.book.add(psi, signs))
        if (tied := self._tied(sector)) is not None:
            trials.append(self.book.add(tied, tied.phases))
        # A plain RBM says little of how its projections will do, so a loser may go on too.
        ahead = self._race(trials, 1)
        return (ahead + [trial for trial in trials if trial not in ahead])[:BEAM]

    def _tied(self, sector: int | None) -> TiedRBM | None:
        """A start with tied weights, where the lattice is large and its momentum is proved.

        A step's samples cannot guide far more parameters than their number. A race still decides,
        as order that breaks the translations suits a sum over them better.
        """
        if not self.book.may_tie or self.known_signs is None or self.group.sites <= LARGE:
            return None
        if len(self.group.translations) < FEWEST_TIES:
            return None
        psi = fresh_tied(self.patterns[0], self.hidden, self.group.translations, self.book.rng())
        psi = psi.in_sector(sector)
        return psi if psi.eigenvalues() is not None and self._as_proved([self.fixed], psi) else None

    def _children(self, parents: list[Trial], whole: bool) -> list[Trial]:
        """Trials for each way to project `parents` further: onto momenta, or the `whole` group."""
        children = []
        for parent in parents:
            psi = parent.state
            for character in self._characters(parent, whole):
                if len(character.group) == len(parent.character.group):
                    children.append(parent)
                    continue
                child = projection(psi.guide, parent.signs, character, self.book.rng())
                if not child.vanishes(self._probes(child)).all():
                    children.append(self.book.add(child, parent.signs, parent))
        return children

    def _characters(self, parent: Trial, whole: bool) -> list[Character]:
        psi = parent.state
        group = within = self._unflipped if psi.magnetization else self.group
        if not whole:
            flip = spin_flip(group.sites)
            within = group.translations.joined([flip] if group.index(flip) >= 0 else [])
        own = parent.character if parent.parent else self.fixed
        characters = own.refinements(within)
        characters = self._as_proved(characters, psi) or characters
        return distinct(characters, group, not self.hamiltonian.connections.coefficients.imag.any())

    def _as_proved(self, characters: list[Character], psi: State) -> list[Character]:
        """Those that the known signs have in the sector of `psi`, and so its ground state."""
        if self.known_signs is None:
            return []
        uniform = RBM(1j * self.known_signs, [0], np.zeros((psi.sites, 1)))
        spins = self._probes(psi)[:64]
        return [c for c in characters if Projected(uniform, c).keeps_all_of(spins)]

    @cached_property
    def _unflipped(self) -> Group:
        return Group(np.asarray(self.group))

    def _probes(self, psi: State) -> np.ndarray:
        return OrbitSampler(psi.magnetization).probes(psi, self.book.rng())


def _finalists(trials: list[Trial]) -> list[Trial]:
    """The best trials, with different quantum numbers as far as there are such."""
    first = {trial.numbers: trial for trial in reversed(trials)}.values()
    return sorted(trials, key=lambda trial: trial not in first)[:BEAM]

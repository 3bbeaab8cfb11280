"""Any state, projected onto a character of a group."""

from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lookup import NO_VECTOR, look_up
from ..kernels.rbm.images import CANCELLED, Images, ImageSums, image_sums, make_images
from ..operators.pauli import Connections, PauliSum
from ..states.jacobian import KEPT, DenseJacobian, Jacobian
from ..states.packing import savable
from ..states.rbm import RBM
from ..states.state import State, as_state
from ..states.tied import TiedRBM
from ..states.walking import local_sum
from .characters import Character, as_character
from .group import Group, as_elements, spin_flip
from .orbits import SharedJacobian, moved, orbits

BLOCK = 2**22  # Entries in the arrays for a batch of images.
NO_TERMS = PauliSum(1).connections


class Sums(NamedTuple):
    """For each configuration: log Ψ, the `share` of weight that survives, a local value and O."""

    logs: np.ndarray
    share: np.ndarray
    values: np.ndarray
    derivatives: np.ndarray


@savable("psi", "character")
class Projected(State):
    """Ψ = Σ_g χ_g* g ψ / |G|: the part of a state ψ that has the eigenvalues χ under a group G.

    It has the parameters of ψ, and costs |G| times as much to evaluate. Markov chains run on ψ,
    and each draw is moved by a random symmetry and reweighted, so any observable may be measured.
    A sign rule goes onto ψ. Training refuses a Hamiltonian that lacks one of the symmetries.

    Args:
        psi: Any state. An RBM, tied or not, is the fastest.
        character: A `Character`, such as a `momentum`. A `Group`, or permutations that generate
            one, stand for the character that is 1 everywhere.

    Example:
        >>> import nqsbook as nq
        >>> Projected(nq.RBM.random(8), nq.momentum(nq.chain(8), 1))
        Projected(8 sites, RBM over 8 symmetries, 80 parameters)
    """

    _precision: type = np.float64

    def __init__(self, psi: State, character: Character | Group | ArrayLike) -> None:
        self.psi, self.character = as_state(psi), as_character(character)
        self.group, self.sites, self.size = self.character.group, psi.sites, psi.size
        if self.group.sites != psi.sites:
            raise ValueError(f"The group has {self.group.sites} sites but ψ has {psi.sites}.")
        self.magnetization, self.spans_sectors = psi.magnetization, psi.spans_sectors
        self.copies = psi.copies
        if (magnetization := psi.magnetization) and self.group.flips.any():
            raise ValueError(
                f"The group flips all spins, so it leaves the sector magnetization={magnetization}."
                " Project onto Group(numpy.asarray(group)), which is the part that flips none."
            )

    @property
    def parameters(self) -> np.ndarray:
        """The parameters of the state that is projected."""
        return self.psi.parameters

    def rebuilt(self, parameters: np.ndarray) -> Self:
        return type(self)(self.psi.with_parameters(parameters), self.character)

    def in_sector(self, magnetization: int | None) -> Self:
        return type(self)(self.psi.in_sector(magnetization), self.character)

    def with_phases(self, angles: np.ndarray) -> Self | None:
        signed = self.psi.with_phases(angles)
        return None if signed is None else type(self)(signed, self.character)

    def require_suited(self, hamiltonian: PauliSum) -> None:
        self.group.require_symmetry_of(hamiltonian)

    def log_psi(self, spins: np.ndarray) -> np.ndarray:
        heads, index, mover = orbits(self.group, spins)
        return self._sums(heads).logs[index] + 1j * np.angle(self.character.values[mover])

    def derivatives(self, spins: np.ndarray) -> np.ndarray:
        heads, index, _ = orbits(self.group, spins)
        return self._sums(heads, derive=True).derivatives[index]

    def vanishes(self, spins: np.ndarray) -> np.ndarray:
        return self._sums(spins).share < 2 * CANCELLED

    @property
    def guide(self) -> State:
        return self.psi

    def from_guide(
        self, spins: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        # The moved draws follow Σ_g |ψ(gx)|², so their weights are at most 1.
        images = moved(self.group, spins, rng.integers(len(self.group), size=len(spins)))
        heads, index, _ = orbits(self.group, spins)
        return images, self.shares(heads)[index]

    def shares(self, spins: np.ndarray) -> np.ndarray:
        # |Ψ(x)|² over the mean of |ψ(gx)|², for rows among which Ψ must not always vanish.
        shares = self._sums(spins).share
        if shares.max() < 2 * CANCELLED:
            raise ValueError(
                f"Ψ is zero on every configuration drawn: ψ has no part with {self.character!r}."
            )
        return shares

    def keeps_all_of(self, spins: np.ndarray) -> bool:
        # Whether ψ has the character already, as far as the rows of `spins` can tell.
        return bool(self._sums(spins).share.min() > 1 - 1e-9)

    def local_values(
        self, spins: np.ndarray, terms: Connections, vector: np.ndarray = NO_VECTOR
    ) -> np.ndarray:
        if len(vector):
            return look_up(spins, terms, vector)
        heads, index, _ = orbits(self.group, spins)
        if _repeats(heads, spins) and self.group.keeps(terms):
            return self._sums(heads, terms).values[index]
        return self._sums(spins, terms).values

    def linearise(
        self,
        spins: np.ndarray,
        weights: np.ndarray,
        terms: Connections,
        vector: np.ndarray = NO_VECTOR,
    ) -> tuple[np.ndarray, Jacobian]:
        heads, index, _ = orbits(self.group, spins)
        if _repeats(heads, spins):
            merged = super().linearise(heads, np.bincount(index, weights), NO_TERMS)[1]
            return self.local_values(spins, terms, vector), SharedJacobian(merged, index, weights)
        at_once = not len(vector) and len(spins) * self.size <= KEPT
        if at_once and (sums := self._kernel_sums(spins, terms, derive=True)):
            rows = sums.derivatives.__getitem__
            return sums.values, DenseJacobian(rows, weights, self.size, real=False)
        return super().linearise(spins, weights, terms, vector)

    def _described(self) -> str:
        return f"{type(self.psi).__name__} over {len(self.group)} symmetries"

    def _sums(self, spins: np.ndarray, terms: Connections = NO_TERMS, derive: bool = False) -> Sums:
        return self._kernel_sums(spins, terms, derive) or self._plain_sums(spins, terms, derive)

    def _kernel_sums(self, spins: np.ndarray, terms: Connections, derive: bool) -> Sums | None:
        """None unless ψ is an RBM, tied or not, and all stays in the range of floating point."""
        if not isinstance(self.psi, RBM | TiedRBM):
            return None
        found = self._image_sums(spins, terms, self.size * derive)
        if not found.in_range().all():
            return None
        count = len(self._images.signs)
        share = abs(found.amplitudes) ** 2 / (count * found.squares)
        if self._has_parity:  # The flipped images cancel what the biases would change.
            found.derivatives[:, : self.size - self.psi.weights.size] = 0
        return Sums(np.log(found.amplitudes / count) + found.scales, share, *found[3:])

    def _image_sums(self, spins: np.ndarray, terms: Connections, size: int) -> ImageSums:
        return image_sums(self._images, np.ascontiguousarray(spins), terms, size)

    @cached_property
    def _has_parity(self) -> bool:
        flip = self.group.index(spin_flip(self.sites))
        return bool(flip >= 0 and abs(own_parity(self.psi) - self.character.values[flip]) < 0.5)

    @cached_property
    def summed(self) -> np.ndarray:
        # The elements whose images the kernel computes: one of each coset of the symmetries for
        # which ψ has the right eigenvalues by itself.
        kept, psi = ~self.group.flips | (not self._has_parity), self.psi
        if isinstance(psi, TiedRBM) and (own := psi.eigenvalues()) is not None:
            places = self.group.index(as_elements(psi.symmetry))
            fits = places.min() >= 0 and abs(own - self.character.values[places]).max() < 1e-9
            if fits and np.diff(np.sort(psi.symmetry, axis=0), axis=0).all():  # No site stays put.
                kept = kept & np.isin(self.group.permutations[:, 0], psi.symmetry.min(axis=0))
        return kept

    @cached_property
    def _images(self) -> Images:
        group, kept, psi = self.group, self.summed, untied(self.psi)
        sources = self.psi.sources if isinstance(self.psi, TiedRBM) else np.arange(self.size)
        signs = np.where(group.flips[kept], -1, 1).astype(np.int8)
        targets = group.permutations[kept].astype(np.uint32)
        layout = targets, signs, self.character.values[kept], sources.astype(np.uint32)
        return make_images(psi.a, psi.b, psi.weights, self._precision, *layout)

    def _plain_sums(self, spins: np.ndarray, terms: Connections, derive: bool) -> Sums:
        count, width = len(self.group), self.size * derive
        blocks = np.array_split(spins, 1 + len(spins) * count * (self.sites + width) // BLOCK)
        parts = [self._sum_block(block, derive) for block in blocks if len(block)]
        empty = np.empty(0, complex), np.empty(0), np.empty((0, width), complex)
        logs, share, derivatives = map(np.concatenate, zip(empty, *parts))
        values = local_sum(self.log_psi, spins, terms)
        return Sums(logs, share, values, derivatives)

    def _sum_block(self, spins: np.ndarray, derive: bool) -> tuple[np.ndarray, ...]:
        count = len(self.group)
        which = np.tile(np.arange(count), len(spins))
        images = moved(self.group, np.repeat(spins, count, axis=0), which)
        logs = self.psi.log_psi(images).reshape(len(spins), count)
        scale = logs.real.max(axis=1)
        parts = self.character.values * np.exp(logs - np.nan_to_num(scale)[:, None])
        total, most = parts.sum(axis=1), count * np.maximum(1, (abs(parts) ** 2).sum(axis=1))
        total = np.where(abs(total) ** 2 < CANCELLED * most, np.sqrt(CANCELLED * most), total)
        derivatives = np.empty((len(spins), 0))
        if derive:
            each = np.nan_to_num(self.psi.derivatives(images)).reshape(len(spins), count, -1)
            derivatives = ((parts / total[:, None])[:, None] @ each)[:, 0]
        return np.log(total / count) + scale, abs(total) ** 2 / most, derivatives


def untied(psi: State) -> RBM:
    """An RBM, tied or not, as a plain one."""
    return psi.untied() if isinstance(psi, TiedRBM) else cast(RBM, psi)


def own_parity(state: State) -> int:
    """ψ(−x)/ψ(x) for an RBM whose only biases are a sign rule, and 0 for any other state."""
    psi = untied(state)
    if not isinstance(psi, RBM) or psi.b.any() or abs(np.sinh(2 * psi.a)).max() > 1e-14:
        return 0
    return int(np.sign(np.cosh(2 * psi.a).real).prod())


def _repeats(heads: np.ndarray, spins: np.ndarray) -> bool:
    """Whether so many rows share an orbit that it pays to merge them."""
    return len(heads) < 0.8 * len(spins)

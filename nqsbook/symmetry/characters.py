"""Characters: an eigenvalue for each symmetry of a group, such as a momentum or a parity."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from ..limits import whole
from ..operators.lattice import Lattice, as_lattice
from ..states.packing import savable
from .group import Group, as_elements, named, order, spin_flip


@savable("permutations", "eigenvalues", "flips")
class Character:
    """A one-dimensional representation of a group: the eigenvalue of each of its symmetries.

    A representation of higher dimension is reached through a subgroup. For the pair E of a
    square, give the quarter turn the eigenvalue i and leave out the mirrors.

    Args:
        permutations: Those that generate the group, one a row, or a `Group`.
        eigenvalues: One for each of those permutations. By default all are 1.
        flips: For each permutation, whether all spins are flipped with it.

    Attributes:
        group: The `Group`.
        values: The eigenvalue of each of its elements.

    Example:
        >>> odd = Character([[3, 2, 1, 0]], [-1]).with_parity(+1)
        >>> odd([3, 2, 1, 0], flip=True)
        (-1+0j)
    """

    group: Group
    values: np.ndarray

    def __init__(
        self,
        permutations: Group | ArrayLike,
        eigenvalues: ArrayLike | None = None,
        flips: ArrayLike = False,
    ) -> None:
        if isinstance(permutations, Group):
            if eigenvalues is not None:
                raise TypeError("Eigenvalues need a list of the permutations that they belong to.")
            self.group, self.values = permutations, np.ones(len(permutations), complex)
            return
        elements = as_elements(permutations, flips)
        given = np.ones(len(elements)) if eigenvalues is None else np.ravel(eigenvalues)
        if len(given) != len(elements):
            raise ValueError(
                f"There are {len(elements)} permutations but {len(given)} eigenvalues."
            )
        built = Character(Group.trivial(elements.shape[1] - 2)).joined(elements, given)
        self.group, self.values = built.group, built.values

    @property
    def _given(self) -> np.ndarray:
        return self.group.index(self.group.generators) if len(self.group) > 1 else np.array([0])

    @property
    def permutations(self) -> np.ndarray:
        """The permutations that generate the group."""
        return self.group.permutations[self._given]

    @property
    def eigenvalues(self) -> np.ndarray:
        """The eigenvalue of each of `permutations`."""
        return self.values[self._given]

    @property
    def flips(self) -> np.ndarray:
        """For each of `permutations`, whether all spins are flipped with it."""
        return self.group.flips[self._given]

    def __call__(self, permutation: ArrayLike, flip: bool = False) -> complex:
        """The eigenvalue of `permutation`, followed by a flip of all spins if `flip`."""
        element = self._element(permutation, flip)
        if (place := self.group.index(element)) < 0:
            raise ValueError(f"The character's group does not hold {named(element)}.")
        return complex(np.round(self.values[place], 15)) + 0j  # Adding 0j turns −0 into 0.

    def with_symmetry(
        self, permutation: ArrayLike, eigenvalue: complex = 1, flip: bool = False
    ) -> Character:
        """This character with one more symmetry, such as a mirror or a rotation.

        Args:
            permutation: It moves the spin on site i to site `permutation[i]`.
            eigenvalue: Its eigenvalue. One that contradicts the others is refused.
            flip: Whether the symmetry also flips all spins.

        Returns:
            A character of the larger group.
        """
        return self.joined([self._element(permutation, flip)], [eigenvalue])

    def with_parity(self, parity: int) -> Character:
        """This character with the flip of all spins.

        Args:
            parity: The eigenvalue of the flip, +1 or −1.

        Returns:
            A character of the larger group.
        """
        return self.joined([spin_flip(self.group.sites)], [parity])

    def in_words(self) -> str:
        """The eigenvalues of the group's generators."""
        signed = [
            f"{_phase(value)} for {named(generator)}"
            for generator, value in zip(self.group.generators, self.eigenvalues)
            if abs(value - 1) > 1e-9
        ]
        rest = ["1 for the other generators"] * (len(signed) < len(self.eigenvalues))
        return ", ".join(signed + rest) if signed else "1 for every symmetry"

    def __repr__(self) -> str:
        where = f"{len(self.group)} symmetries of {self.group.sites} sites"
        return f"Character({where}: {self.in_words()})"

    # The rest takes elements as `Group` stores them.

    def _element(self, permutation: ArrayLike, flip: bool) -> np.ndarray:
        elements = as_elements(permutation, flip)
        if elements.shape != (1, self.group.sites + 2):
            raise ValueError(f"Expected one permutation of {self.group.sites} sites.")
        return elements[0]

    def joined(self, elements: Iterable[np.ndarray], eigenvalues: Iterable[complex]) -> Character:
        # The character of a larger group that gives `elements` these `eigenvalues` too.
        built = self
        for element, given in zip(elements, eigenvalues, strict=True):
            count = order(element)
            value = np.exp(2j * np.pi * np.round(np.angle(given) * count / (2 * np.pi)) / count)
            if not abs(value - given) < 1e-6:
                raise ValueError(
                    f"The eigenvalue of {named(element)} cannot be {given}: that symmetry has "
                    f"order {count}, so the eigenvalue to the power {count} must be 1."
                )
            built = built._joined(element, value)
        return built

    def _joined(self, element: np.ndarray, value: complex) -> Character:
        group = self.group.joined([element])
        generators = np.vstack([self.group.generators, element])
        factors = np.r_[self.values[self.group.index(self.group.generators)], value]
        products = group.index(generators[:, group.elements])
        values = np.r_[self.values, np.zeros(len(group) - len(self.group))]
        while not values.all():
            for factor, product in zip(factors, products):
                new = values[product] == 0
                values[product[new]] = factor * values[new]
        if abs(values[products] - np.outer(factors, values)).max() > 1e-9:
            raise ValueError(
                f"No state has the eigenvalue {_phase(value)} for {named(element)} together with "
                "the others. A mirror, for one, needs a momentum that it leaves unchanged."
            )
        built = Character(group)
        built.values = values
        return built

    def refinements(self, group: Group) -> list[Character]:
        """Every way to extend this character as far as it goes within `group`.

        A symmetry that keeps this character maps its eigenspace to itself, and can be made
        diagonal there. So each level of H with this character appears in one of the results.

        Args:
            group: More symmetries of H, such as `symmetries(H)`.

        Returns:
            The characters, each of a subgroup.
        """
        mine = self.group
        keeps = mine.index(group.elements) < 0
        for generator in mine.generators:
            image = mine.index(group.conjugates(generator))
            own = self.values[mine.index(generator)]
            keeps &= (image >= 0) & (abs(self.values[image] - own) < 1e-9)
        if not keeps.any():
            return [self]

        def followers(element: np.ndarray) -> int:
            return int((mine.joined([element]).index(group.conjugates(element)) >= 0).sum())

        # Take the one that leaves the most symmetries to come after it.
        heads = np.unique(group.classes[keeps], return_index=True)[1]
        element = max(group.elements[keeps][np.sort(heads)], key=followers)
        power, count = element, 1
        while mine.index(power) < 0:
            power, count = element[power], count + 1
        angles = (np.angle(self.values[mine.index(power)]) + 2 * np.pi * np.arange(count)) / count
        branches = (self._joined(element, value) for value in np.exp(1j * angles))
        return [leaf for branch in branches for leaf in branch.refinements(group)]


def momentum(lattice: Lattice, k: int | Sequence[int]) -> Character:
    """The character of a lattice's translations that has a given momentum.

    A shift of the spins by one cell along an axis of L cells has the eigenvalue exp(−2πi k/L).

    Args:
        lattice: A named lattice, such as `chain(12)` or `kagome(2, 3)`.
        k: A whole number for each periodic axis, rows first: the momentum in units of 2π/L.

    Returns:
        The character, which `with_parity` and `with_symmetry` can extend.

    Example:
        >>> import nqsbook as nq
        >>> momentum(nq.chain(4), 2)([1, 2, 3, 0])
        (-1+0j)
    """
    shape = as_lattice(lattice).shape or ()
    axes = np.flatnonzero(np.broadcast_to(lattice.periodic, len(shape)))
    if not len(axes):
        raise ValueError(
            f"{lattice} has no known periodic axis. Give its translations to nqsbook.Character."
        )
    numbers = [whole(each, "k, in units of 2π/L,", least=None) for each in np.ravel(k).tolist()]
    if len(numbers) != len(axes):
        raise ValueError(f"k needs a whole number for each of {len(axes)} periodic axes, not {k}.")
    grid = np.arange(lattice.sites).reshape(*shape, -1)
    shifts = [np.roll(grid, -1, axis).ravel() for axis in axes]
    return Character(shifts, np.exp(-2j * np.pi * np.array(numbers) / np.array(shape)[axes]))


def as_character(symmetry: Character | Group | ArrayLike) -> Character:
    """`symmetry` itself, or for a group or its generators the trivial character."""
    return symmetry if isinstance(symmetry, Character) else Character(symmetry)


def distinct(characters: Iterable[Character], group: Group, real: bool) -> list[Character]:
    """One from each set of `characters` that must have the same levels.

    Those are the ones that induce the same representation of `group`, or for a `real`
    Hamiltonian its conjugate.
    """
    kept: list[Character] = []
    seen = np.empty((0, len(group)), complex)
    for character in characters:
        induced = np.zeros(len(group), complex)
        classes = group.classes[group.index(character.group.elements)]
        np.add.at(induced, classes, character.values / len(classes))
        if (abs(seen - induced).max(axis=1) > 1e-9).all():
            kept.append(character)
            seen = np.vstack([seen, induced, induced.conj() if real else induced])
    return kept


def _phase(value: complex) -> str:
    turn = Fraction(np.angle(value) / (2 * np.pi)).limit_denominator(10_000) % 1
    return {"0": "1", "1/2": "−1", "1/4": "i", "3/4": "−i"}.get(str(turn), f"exp(2πi {turn})")

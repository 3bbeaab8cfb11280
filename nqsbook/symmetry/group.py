"""Finite groups of site permutations, each with or without a flip of all spins.

An element is stored as a permutation of N + 2 points, whose last two are exchanged if it flips
the spins. Products are then plain indexing: `g[h]` is h followed by g.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..operators.pauli import Connections, PauliSum

LARGEST_GROUP = 100_000
TOLERANCE = 1e-11
"""Coefficients count as equal if they differ by less than this share of the largest."""


class Group:
    """The group that some permutations of the sites generate, with the flip of all spins or not.

    A permutation p moves the spin on site i to site p[i]. `len(group)` counts the elements, and
    `numpy.asarray(group)` lists the permutations of those that flip no spin.

    Args:
        permutations: The generators, one a row. A list of all elements will do too.
        flip: Whether the flip of all spins is a generator as well.

    Example:
        >>> Group([[1, 2, 3, 0], [3, 2, 1, 0]], flip=True)
        Group(16 symmetries of 4 sites, with the spin flip)
    """

    elements: np.ndarray
    generators: np.ndarray

    def __init__(self, permutations: ArrayLike, flip: bool = False) -> None:
        rows = as_elements(permutations)
        sites = rows.shape[1] - 2
        group = Group.trivial(sites).joined([*rows, *[spin_flip(sites)] * bool(flip)])
        self.elements, self.generators = group.elements, group.generators

    @classmethod
    def _of(cls, elements: np.ndarray, generators: np.ndarray) -> Self:
        group = object.__new__(cls)
        group.elements, group.generators = elements, generators
        return group

    @classmethod
    def trivial(cls, sites: int) -> Self:
        # The group that holds only the identity on `sites` sites.
        return cls._of(np.arange(sites + 2)[None], np.empty((0, sites + 2), int))

    @property
    def sites(self) -> int:
        """The number of sites."""
        return self.elements.shape[1] - 2

    @property
    def permutations(self) -> np.ndarray:
        """The permutation of each element, one a row. The identity is first."""
        return self.elements[:, :-2]

    @property
    def flips(self) -> np.ndarray:
        """For each element, whether it also flips all spins."""
        return self.elements[:, -1] == self.sites

    def __len__(self) -> int:
        return len(self.elements)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.permutations[~self.flips], dtype)

    def __repr__(self) -> str:
        flip = ", with the spin flip" if self.flips.any() else ""
        return f"Group({len(self)} symmetries of {self.sites} sites{flip})"

    def require_symmetry_of(self, hamiltonian: PauliSum) -> None:
        """Raise a ValueError that names a term, unless every element leaves H unchanged.

        Args:
            hamiltonian: The operator H.
        """
        if hamiltonian.sites != self.sites:
            raise ValueError(f"The group has {self.sites} sites but H has {hamiltonian.sites}.")
        for element in self.generators:
            if fault := broken_term(hamiltonian, element):
                raise ValueError(f"The group is not a symmetry of H: {named(element)} {fault}.")

    # The rest serves the package, and takes elements as they are stored.

    def keeps(self, terms: Connections) -> bool:
        # Whether every element leaves an operator unchanged, given its matrix elements.
        strings = []
        for g, flips in enumerate(np.split(terms.flips, terms.flip_start[1:-1])):
            for t in range(*terms.term_start[g : g + 2]) if len(terms.coefficients) else ():
                signs = terms.signs[slice(*terms.sign_start[t : t + 2])]
                letters = "Z" * len(signs) + "X" * len(flips)
                strings.append((terms.coefficients[t], letters, [*signs, *flips]))
        operator = PauliSum(self.sites, strings)
        return not any(broken_term(operator, element) for element in self.generators)

    def index(self, elements: np.ndarray) -> np.ndarray:
        # The place in the group of each of `elements` (..., N + 2), or −1 for a stranger.
        keys, order = self._sorted_keys
        wanted = _keys(elements)
        place = np.searchsorted(keys, wanted) % len(keys)
        return np.where(keys[place] == wanted, order[place], -1)

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        keys = _keys(self.elements)
        return np.sort(keys), np.argsort(keys)

    def joined(self, elements: Iterable[np.ndarray]) -> Group:
        # The group that this one and `elements` generate. Its first elements are these.
        group = self
        for element in elements:
            if (larger := group.joined_within(element, LARGEST_GROUP)) is None:
                raise ValueError(
                    f"These generators give over {LARGEST_GROUP:,} elements. Leave some out, or "
                    "take nqsbook.symmetries(H), which chooses a subgroup."
                )
            group = larger
        return group

    def joined_within(self, element: np.ndarray, limit: int) -> Group | None:
        # `joined` for one element, a coset at a time, or None if that passes `limit` elements.
        if self.index(element) >= 0:
            return self
        generators = np.vstack([self.generators, element])
        cosets, seen = [self.elements], set(_keys(self.elements).tolist())
        for coset in cosets:
            for generator in generators:
                if int(_keys(generator[coset[0]])) not in seen:
                    if len(seen) + len(self) > limit:
                        return None
                    cosets.append(generator[coset])
                    seen.update(_keys(cosets[-1]).tolist())
        return Group._of(np.vstack(cosets), generators)

    def conjugates(self, element: np.ndarray) -> np.ndarray:
        # g `element` g⁻¹ for each g of the group.
        found = np.empty_like(self.elements)
        np.put_along_axis(found, self.elements, self.elements[:, element], axis=1)
        return found

    @cached_property
    def classes(self) -> np.ndarray:
        # For each element, the place of the first one that is conjugate to it.
        first = np.full(len(self), -1)
        for k, element in enumerate(self.elements):
            if first[k] < 0:
                first[self.index(self.conjugates(element))] = k
        return first

    @cached_property
    def translations(self) -> Group:
        """A large commutative normal subgroup whose elements move every site and flip no spin.

        On a periodic lattice these are as a rule its translations.
        """
        found = Group.trivial(self.sites)
        free = (self.permutations != np.arange(self.sites)).all(axis=1) & ~self.flips
        heads = np.unique(self.classes[free])
        for head in sorted(heads, key=lambda k: -order(self.elements[k])):
            g, family = self.elements[head], self.elements[self.classes == head]
            others = np.vstack([family, found.generators])
            if (others[:, g] == g[others]).all():
                larger = found.joined(family)
                found = larger if free[self.index(larger.elements[1:])].all() else found
        return found


def _keys(elements: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each element."""
    mixed = np.arange(1, elements.shape[-1] + 1, dtype=np.uint64)
    for _ in range(2):
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return elements.astype(np.uint64) @ mixed


def order(element: np.ndarray) -> int:
    """The lowest power of `element` that is the identity."""
    power, count = element, 1
    while (power != np.arange(len(element))).any():
        power, count = element[power], count + 1
    return count


def spin_flip(sites: int) -> np.ndarray:
    """The element that flips all spins and moves none."""
    return np.r_[:sites, sites + 1, sites]


def as_elements(permutations: ArrayLike, flips: ArrayLike = False) -> np.ndarray:
    """One permutation or several as rows of stored elements, or say why they are not such."""
    try:
        rows = np.atleast_2d(np.asarray(permutations, float))
    except TypeError, ValueError:
        rows = np.empty(0)
    if rows.ndim != 2 or not rows.size:
        raise ValueError(f"Expected permutations of one length, one a row, not {permutations!r}.")
    sites = rows.shape[1]
    for row in rows[(np.sort(rows) != np.arange(sites)).any(axis=1)]:
        listed = ", ".join(f"{site:g}" for site in row)
        raise ValueError(f"[{listed}] does not list each of the sites 0 to {sites - 1} once.")
    flipped = np.broadcast_to(np.asarray(flips, bool), len(rows))
    return np.c_[rows.astype(int), sites + flipped, sites + 1 - flipped]


def named(element: np.ndarray) -> str:
    """An element in words."""
    sites = len(element) - 2
    shown = ", ".join([*map(str, element[: min(sites, 16)]), *["…"] * (sites > 16)])
    if element[-1] != sites:
        return f"the permutation [{shown}]"
    moves = (element != spin_flip(sites)).any()
    return "the spin flip" + f" with the permutation [{shown}]" * bool(moves)


def broken_term(hamiltonian: PauliSum, element: np.ndarray) -> str:
    """Empty if `element` leaves H unchanged. Otherwise, what it does to a term."""
    terms = {tuple(zip(where, letters)): c for c, letters, where in hamiltonian.terms if where}
    allowed = TOLERANCE * max(map(abs, terms.values()), default=0)
    *moved, _, last = element.tolist()

    def shown(c: float, string: tuple) -> str:
        return " ".join([f"{c:+.12g}", *(f"{letter}{site}" for site, letter in string)])

    for string, c in terms.items():
        image = tuple(sorted((moved[site], letter) for site, letter in string))
        signs = sum(letter != "X" for _, letter in string) if last == len(moved) else 0
        new, there = c * (-1) ** signs, terms.get(image, 0.0)
        if abs(new - there) > allowed:
            found = f"where H has {there:+.12g}" if there else "which H lacks"
            return f"turns the term {shown(c, string)} into {shown(new, image)}, {found}"
    return ""

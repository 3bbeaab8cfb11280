"""Operators on spins, as sums of Pauli strings."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from ..limits import require_memory, whole
from .terms import ROUNDING, Tally, merged

Term = tuple[float, str, tuple[int, ...]]


class Connections(NamedTuple):
    """An operator's matrix elements, grouped by the spins that they flip.

    Group g flips `flips[flip_start[g]:flip_start[g + 1]]`, and ⟨x|H|x′⟩ is the sum, over its
    terms t from `term_start[g]`, of `coefficients[t]` times the product of x over
    `signs[sign_start[t]:sign_start[t + 1]]`.
    """

    flip_start: np.ndarray
    flips: np.ndarray
    term_start: np.ndarray
    coefficients: np.ndarray
    sign_start: np.ndarray
    signs: np.ndarray


class PauliSum:
    """A sum of Pauli strings on `sites` spins, with Z|+1⟩ = +|+1⟩.

    Operators can be added to each other and to numbers, scaled with ``*`` and ``/``, and
    multiplied with ``@``. They never change. The pieces may be complex, but an operator that is
    measured, trained on or diagonalised must be Hermitian. An imaginary part, or a leak from a
    sector, below 1e-12 of the largest coefficient counts as rounding.

    Args:
        sites: The number of spins.
        terms: Each is (coefficient, letters, sites), such as ``(-1.0, "ZZ", (0, 1))``. Letters on
            one site are multiplied in order, and equal strings are merged.

    Example:
        >>> up = [PauliSum(2, [(0.5, "X", i), (0.5j, "Y", i)]) for i in range(2)]
        >>> hop = up[0] @ up[1].adjoint()
        >>> hop + hop.adjoint()
        PauliSum(2 sites: +0.5 X0 X1 +0.5 Y0 Y1)
    """

    __array_ufunc__ = None  # So that a NumPy scalar times an operator reaches __rmul__.

    def __init__(self, sites: int, terms: Iterable[Any] = ()) -> None:
        self.sites = whole(sites, "The number of sites", least=1)
        self._tally = Tally(merged(terms, self.sites))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Each (real coefficient, letters, sites), in order of sites.

        Every use of an operator reads these, so this is where one that is not Hermitian is refused.
        """
        for c, letters, where in self._complex_terms:
            if abs(c.imag) > ROUNDING * self.scale:
                raise ValueError(
                    f"The operator is not Hermitian: the term {letters!r} on sites {where} has "
                    f"the coefficient {c}, which is not real. A + A.adjoint() is Hermitian."
                )
        return tuple((c.real, letters, where) for c, letters, where in self._complex_terms)

    @cached_property
    def scale(self) -> float:
        """The size of the largest coefficient, leaving out the constant."""
        strings = self._tally.coefficients().items()
        return max((abs(c) for (where, _), c in strings if where), default=0.0)

    @cached_property
    def _complex_terms(self) -> tuple[tuple[complex, str, tuple[int, ...]], ...]:
        """The terms without the imaginary parts that are rounding, if all of them are."""
        terms = self._written()
        if all(abs(c.imag) <= ROUNDING * self.scale for c, _, _ in terms):
            terms = [(c.real, letters, where) for c, letters, where in terms if c.real]
        return tuple(terms)

    def _written(self) -> list[tuple[complex, str, tuple[int, ...]]]:
        strings = sorted(self._tally.coefficients().items())
        return [(c if c.imag else c.real, letters, where) for (where, letters), c in strings]

    def adjoint(self) -> PauliSum:
        """Take the Hermitian conjugate.

        Returns:
            The operator with each coefficient conjugated.
        """
        return PauliSum(self.sites, [(c.conjugate(), *string) for c, *string in self._written()])

    def __add__(self, other: PauliSum | complex) -> PauliSum:
        if isinstance(other, Number):
            other = PauliSum(self.sites, [(other, "", ())])
        total = PauliSum(self.sites)
        total._tally = self._tally + self._partner(other)._tally
        return total

    __radd__ = __add__

    def __mul__(self, factor: complex) -> PauliSum:
        if isinstance(factor, PauliSum):
            raise TypeError("Use @ for the product of two operators; * takes a number.")
        return PauliSum(self.sites, [(factor * c, *string) for c, *string in self._written()])

    __rmul__ = __mul__

    def __neg__(self) -> PauliSum:
        return -1 * self

    def __sub__(self, other: PauliSum | complex) -> PauliSum:
        return self + -other

    def __rsub__(self, other: complex) -> PauliSum:
        return -self + other

    def __truediv__(self, divisor: complex) -> PauliSum:
        return self * (1 / divisor)

    def __matmul__(self, other: PauliSum) -> PauliSum:
        left, right = self._written(), self._partner(other)._written()
        count = len(left) * len(right)
        require_memory(600 * count, f"A product of {count:,} terms", "For ⟨A²⟩, use A's variance.")
        products = ((c * d, p + q, i + j) for c, p, i in left for d, q, j in right)
        return PauliSum(self.sites, products)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PauliSum):
            return False
        return self.sites == other.sites and self._complex_terms == other._complex_terms

    def __hash__(self) -> int:
        return hash((self.sites, self._complex_terms))

    def __repr__(self) -> str:
        terms, shown = self._complex_terms, []
        for c, letters, where in terms[:6]:
            shown.append(f"+({c:g})" if c.imag else f"{c:+g}")
            shown += (f"{p}{i}" for p, i in zip(letters, where, strict=True))
        rest = f" … {len(terms)} terms" if len(terms) > 6 else ""
        return f"PauliSum({self.sites} sites: {' '.join(shown) or 0}{rest})"

    def _partner(self, other: object) -> PauliSum:
        if not isinstance(other, PauliSum):
            raise TypeError(f"Cannot combine a PauliSum with {other!r}.")
        if other.sites != self.sites:
            raise ValueError(f"One operator has {self.sites} sites and the other {other.sites}.")
        return other

    @property
    def is_diagonal(self) -> bool:
        """Whether the operator holds only Z."""
        return not len(self.connections.flips)

    def conserves_magnetization(self) -> bool:
        """Test whether the operator commutes with Σ Z.

        Returns:
            True if it stays in each magnetisation sector, up to rounding.
        """
        return not self.sector_leak

    @cached_property
    def sector_leak(self) -> tuple[Term, ...]:
        """The terms of i[H, Σ Z]/2: none if H stays in each magnetisation sector."""
        commutator = [
            (1j * c, letters + "Z", (*where, site))
            for c, letters, where in self.terms
            for letter, site in zip(letters, where, strict=True)
            if letter != "Z"
        ]
        leak = PauliSum(self.sites, commutator).terms
        return tuple(term for term in leak if abs(term[0]) > ROUNDING * self.scale)

    @cached_property
    def connections(self) -> Connections:
        """The matrix elements in the form that the local-value kernel reads."""
        groups = defaultdict(list)
        for c, letters, where in self.terms:
            flips = tuple(i for p, i in zip(letters, where, strict=True) if p != "Z")
            signs = tuple(i for p, i in zip(letters, where, strict=True) if p != "X")
            groups[flips].append((c * (-1j) ** letters.count("Y"), signs))  # ⟨x|Y|−x⟩ = −ix
        terms = [term for group in groups.values() for term in group]
        return Connections(
            *_ragged(list(groups)),
            _starts(groups.values()),
            np.array([c for c, _ in terms], dtype=complex),
            *_ragged([signs for _, signs in terms]),
        )


def _starts(rows: Iterable[Any]) -> np.ndarray:
    return np.cumsum([0, *map(len, rows)], dtype=np.int64)


def _ragged(rows: list[tuple[int, ...]]) -> tuple[np.ndarray, np.ndarray]:
    return _starts(rows), np.array([i for row in rows for i in row], dtype=np.int64)

"""Pauli terms as users write them, brought to one form and added up."""

import cmath
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..limits import site_index

ROUNDING = 1e-12
"""A number this much smaller than those beside it is taken for rounding."""

Coefficients = dict[tuple[tuple[int, ...], str], complex]
"""The non-zero coefficient of each (sites, letters)."""


def merged(terms: Iterable[Any], sites: int) -> Coefficients:
    """Check each (coefficient, letters, sites), and add up those of equal strings."""
    parts = defaultdict(list)
    for term in terms:
        coefficient, letters, where = _reduced(*_checked(term, sites))
        parts[where, letters].append(coefficient)
    return {string: total for string, values in parts.items() if (total := _total(values))}


class Tally:
    """Coefficients that never change, and to which a few more can be added in constant time.

    Additions wait in a linked list, which later tallies share, until they are read or outnumber
    the rest. The result is that of making each addition at once.
    """

    def __init__(self, settled: Coefficients, waiting: tuple = (), count: int = 0) -> None:
        self._state = settled, waiting, count

    def __len__(self) -> int:
        return len(self._state[0]) + self._state[2]

    def __add__(self, other: Tally) -> Tally:
        small, large = sorted((self, other), key=len)
        added = small.coefficients()
        settled, waiting, count = large._state
        total = Tally(settled, (added, waiting), count + (len(added) or 1))
        if len(total) > 2 * len(settled):
            total.coefficients()
        return total

    def __reduce__(self) -> tuple:
        return Tally, (self.coefficients(),)  # The list is too deep for pickle.

    def coefficients(self) -> Coefficients:
        """The sum so far. It is shared, so it must not be changed."""
        settled, waiting, _ = self._state
        if waiting:
            settled, pieces = dict(settled), []
            while waiting:
                piece, waiting = waiting
                pieces.append(piece)
            for piece in reversed(pieces):
                for string, value in piece.items():
                    if total := _total([settled.pop(string, 0j), value]):
                        settled[string] = total
            self._state = settled, (), 0
        return settled


def _total(values: list[complex]) -> complex:
    """The sum, without a real or imaginary part that is only what cancellation left over."""
    total, rounding = sum(values), ROUNDING * max(map(abs, values))
    real = total.real if abs(total.real) > rounding else 0
    return complex(real, total.imag if abs(total.imag) > rounding else 0)


def _checked(term: Any, sites: int) -> tuple[complex, str, list[int]]:
    """The coefficient, letters and sites of a term as the user wrote it, or its fault."""
    try:
        coefficient, letters, where = term
        letters = "".join("".join(letters).split()).upper()
        where = list(where) if np.iterable(where) else [where]
        coefficient = coefficient + 0j
        is_finite = cmath.isfinite(coefficient)
    except TypeError, ValueError:
        raise ValueError(
            f"Term {term!r} is not (coefficient, letters, sites), such as (-1.0, 'ZZ', (0, 1))."
        ) from None
    if not is_finite:
        raise ValueError(f"Term {term!r} has a coefficient that is not finite.")
    if set(letters) - set("IXYZ"):
        raise ValueError(f"Term {term!r} has a letter other than I, X, Y and Z.")
    if len(letters) != len(where):
        raise ValueError(f"Term {term!r} has {len(letters)} letters but {len(where)} sites.")
    if not all(type(site) is int and 0 <= site < sites for site in where):
        where = [site_index(site, sites, f"term {term!r}") for site in where]
    return coefficient, letters, where


def _reduced(coefficient: complex, letters: str, where: list[int]) -> tuple[complex, str, tuple]:
    """The same term with one letter a site, in order of site."""
    # With I, X, Y, Z as 0 … 3, a product is an exclusive or, times ±i as in XY = iZ.
    on_site: dict[int, int] = defaultdict(int)
    for letter, site in zip(letters, where, strict=True):
        left, right = on_site[site], "IXYZ".index(letter)
        if left and right and left != right:
            coefficient *= 1j if (right - left) % 3 == 1 else -1j
        on_site[site] = left ^ right
    kept = tuple(sorted(site for site in on_site if on_site[site]))
    return complex(coefficient), "".join("IXYZ"[on_site[site]] for site in kept), kept

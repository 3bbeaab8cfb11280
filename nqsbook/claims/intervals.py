"""Intervals over seeds, and comparisons whose answer may be that the seeds do not tell."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nqsbook.claims.text import listed
from nqsbook.runs import MissingResultError, Results
from nqsbook.runs.ensembles import MOST_SEEDS, SEEDS, Member

TAIL = 0.05  # On each side: the intervals have a confidence of 90%.
Z = 1.645  # The same, in standard deviations of a Gaussian.


@dataclass(frozen=True)
class Truth:
    """Whether something holds over a whole interval, at its centre, and anywhere in it.

    Combine it with `&`, `|` and `~`. `seeds` is the least number that any part rests on.
    """

    surely: bool
    likely: bool
    possibly: bool
    seeds: float = math.inf

    __array_ufunc__ = None  # Makes NumPy's booleans defer to `__rand__` and `__ror__`.

    @classmethod
    def of(cls, value: Any) -> Truth:
        return value if isinstance(value, Truth) else cls(*[bool(value)] * 3)

    def __and__(self, other: Any) -> Truth:
        other = Truth.of(other)
        both = self.surely and other.surely, self.likely and other.likely
        return Truth(*both, self.possibly and other.possibly, min(self.seeds, other.seeds))

    def __invert__(self) -> Truth:
        return Truth(not self.possibly, not self.likely, not self.surely, self.seeds)

    def __or__(self, other: Any) -> Truth:
        return ~(~self & ~Truth.of(other))

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> bool:
        raise TypeError("This may be undecided: combine it with & and |, not `and` and `or`.")


@dataclass(frozen=True)
class Interval:
    """An estimate between bounds, or an array of them. A comparison must hold for every entry."""

    low: np.ndarray
    centre: np.ndarray
    high: np.ndarray
    seeds: int

    def _compare(self, holds: Callable, worst: np.ndarray, best: np.ndarray) -> Truth:
        surely, likely, possibly = (bool(np.all(holds(x))) for x in (worst, self.centre, best))
        if self.seeds < SEEDS:
            surely, possibly = False, True
        return Truth(surely, likely, possibly, self.seeds)

    def __lt__(self, bound: ArrayLike) -> Truth:
        return self._compare(lambda x: x < bound, self.high, self.low)

    def __le__(self, bound: ArrayLike) -> Truth:
        return self._compare(lambda x: x <= bound, self.high, self.low)

    def __gt__(self, bound: ArrayLike) -> Truth:
        return self._compare(lambda x: x > bound, self.low, self.high)

    def __ge__(self, bound: ArrayLike) -> Truth:
        return self._compare(lambda x: x >= bound, self.low, self.high)

    def between(self, least: ArrayLike, most: ArrayLike) -> Truth:
        return (self >= least) & (self <= most)

    def near(self, value: ArrayLike, factor: float = 1) -> Truth:
        """Whether it is within a factor of a positive value."""
        return self.between(np.divide(value, factor), np.multiply(value, factor))

    def __getitem__(self, index: Any) -> Interval:
        return Interval(self.low[index], self.centre[index], self.high[index], self.seeds)

    def __iter__(self) -> Iterator[Interval]:
        return (self[k] for k in range(len(self.centre)))

    def __format__(self, form: str) -> str:
        if np.ndim(self.centre):
            return listed(self, form)
        ends = self.low, self.centre, self.high
        low, centre, high = (listed([float(value)], form) for value in ends)
        return centre if low == high or self.seeds < SEEDS else f"{centre} [{low}, {high}]"


def independent(values: ArrayLike) -> np.ndarray:
    """Values with a row for each seed. Every interval starts here, so a test can halve them."""
    return np.asarray(values, float)


def median(values: ArrayLike) -> Interval:
    """The median over seeds, between two order statistics. It assumes no distribution.

    Of five seeds these are the least and the greatest, and of ten the second and the ninth.
    """
    ordered = np.sort(independent(values), axis=0)
    n = len(ordered)
    chances = np.cumsum([math.comb(n, k) / 2**n for k in range(n)])
    k = max(0, int(np.sum(chances <= TAIL)) - 1)
    return Interval(ordered[k], np.median(ordered, axis=0), ordered[n - 1 - k], n)


def share(flags: ArrayLike) -> Interval:
    """The share of seeds for which something is true, with Wilson's interval."""
    rows = independent(flags)
    n, found = len(rows), rows.mean(axis=0)
    half = Z * np.sqrt(found * (1 - found) / n + Z**2 / (4 * n**2))
    low, high = ((found + Z**2 / (2 * n) + sign * half) / (1 + Z**2 / n) for sign in (-1, 1))
    return Interval(low.clip(0, 1), found, high.clip(0, 1), n)


@dataclass(frozen=True)
class _Own:
    """Only the results that the reader has computed."""

    results: Any

    def __getitem__(self, run: Any) -> Any:
        if not (hasattr(self.results, "is_own") and self.results.is_own(run)):
            raise MissingResultError
        return self.results[run]


def each_seed(results: Results, measure: Callable[[Results], Any]) -> list[Any]:
    """A measure of the book's runs, taken on every stored member of their ensembles instead.

    The reader's own runs count as one more. With no member, the book's runs are the only seed.

    Args:
        results: Where the results are read from, such as a `Store`.
        measure: Takes one seed's results, read like the book's own.
    """
    found = []
    for seed in [*(Member(results, k) for k in range(MOST_SEEDS)), _Own(results)]:
        with suppress(MissingResultError):
            found.append(measure(seed))  # type: ignore[arg-type]
    return found or [measure(results)]


def typical(results: Results, measure: Callable[[Results], Any]) -> Interval:
    """The `median` of a measure over `each_seed`.

    Args:
        results: Where the results are read from, such as a `Store`.
        measure: Takes one seed's results, read like the book's own, and returns numbers.
    """
    return median(each_seed(results, measure))


def typical_of_each[T](
    results: Results, measure: Callable[[Results, T], Any], items: Iterable[T]
) -> Interval:
    """A row of `typical` for each item, over all the seeds that this item has."""

    def row_of(item: T) -> Interval:
        return typical(results, lambda seed: measure(seed, item))

    rows = [*map(row_of, items)]
    low, centre, high = map(np.array, zip(*((row.low, row.centre, row.high) for row in rows)))
    return Interval(low, centre, high, min(row.seeds for row in rows))

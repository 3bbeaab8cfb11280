"""Checks that refuse bad numbers and impossible sizes before any work starts."""

import math
from numbers import Real
from typing import Any

import numpy as np

MEMORY_LIMIT = 16 * 2**30
"""Most bytes that one calculation may need. Raise it on a larger machine."""


def require_memory(nbytes: float, task: str, instead: str) -> None:
    """Refuse `task` if it needs more than `MEMORY_LIMIT`, and say what to use instead."""
    if nbytes > MEMORY_LIMIT:
        # Exact sums pass integers too large for a float.
        digits = math.log10(nbytes) - math.log10(2**30)
        size = f"{10**digits:,.0f}" if digits < 9 else f"10^{digits:.0f}"
        raise ValueError(
            f"{task} would need about {size} GB of memory, and the limit is "
            f"{MEMORY_LIMIT / 2**30:g} GB (nqsbook.limits.MEMORY_LIMIT). {instead}"
        )


def finite(value: Any, name: str) -> float:
    """Return `value` as a float, or say why it is not a finite real number."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite real number, not {value!r}.")
    return float(value)


def positive(value: Any, name: str) -> float:
    """Return `value` as a float, or say why it is not a positive number."""
    if finite(value, name) <= 0:
        raise ValueError(f"{name} must be above 0, not {value!r}.")
    return float(value)


def whole(value: Any, name: str, least: int | None = 0) -> int:
    """Return `value` as an int, accepting 1e4 and NumPy integers but not 2.5."""
    if not isinstance(value, Real) or not math.isfinite(value) or value != math.floor(value):
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    if least is not None and value < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}.")
    return int(math.floor(value))


def site_index(value: Any, sites: int, where: str) -> int:
    """Return `value` as a site in 0 … sites − 1; `where` names what holds it."""
    index = whole(value, f"Each site of {where}", least=None)
    if not 0 <= index < sites:
        raise ValueError(f"Site {index} of {where} is out of range: sites are 0 to {sites - 1}.")
    return index


def sector(magnetization: Any, sites: int) -> int:
    """Return the number of down spins when Σ x = `magnetization`."""
    down, odd = divmod(sites - whole(magnetization, "magnetization", least=None), 2)
    if odd or not 0 <= down <= sites:
        possible = [str(m) for m in range(-sites, sites + 1, 2)]
        if sites > 12:
            possible[2:-2] = ["…"]
        raise ValueError(
            f"{sites} spins cannot have magnetization {magnetization}. "
            f"The possible values of Σ x are {', '.join(possible)}."
        )
    return down

"""Experiments as frozen specifications, and the store that keeps their results.

A module of this package adds to `nqsbook reproduce` by defining
`TARGETS = {"name": [experiments]}`.
"""

from nqsbook.runs.experiment import Experiment, Live, Result, Results
from nqsbook.runs.points import distance, published
from nqsbook.runs.store import MissingResultError, Store

__all__ = [
    "Experiment",
    "Live",
    "MissingResultError",
    "Result",
    "Results",
    "Store",
    "distance",
    "published",
]

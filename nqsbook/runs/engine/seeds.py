"""The same experiments with other random numbers, and how their results are read."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from nqsbook._support import storage
from nqsbook.runs.engine.experiment import Experiment, Result
from nqsbook.runs.engine.store import Store

STRIDE = 100_000  # Above every seed in the book, so that no two repetitions share one.


def moved(run: Any, offset: int, inner: Callable[[Any], Any]) -> Any:
    """The experiment with `offset` added to its seeds, and `inner` applied to those it holds."""
    changes: dict[str, Any] = {}
    for name, value in ((field.name, getattr(run, field.name)) for field in fields(run)):
        if isinstance(value, Experiment):
            changes[name] = inner(value)
        elif name == "seed":
            changes[name] = value + offset
        elif name == "seeds" and not isinstance(value, int):
            changes[name] = tuple(each + offset for each in value)
    return replace(run, **changes)


def with_seed(run: Any, seed: int) -> Any:
    """The experiment with every `seed` and `seeds` in it moved. Seed 0 is the book's own."""
    return moved(run, STRIDE * seed, lambda part: with_seed(part, seed))


@dataclass(frozen=True)
class Repeated:
    """The results of a store, each replaced by its repetition with `seed` if there is one."""

    store: Store
    seed: int

    def __getitem__(self, run: Experiment) -> Result:
        repeated = with_seed(run, self.seed)
        return self.store[repeated if repeated in self.store else run]

    def is_own(self, run: Experiment) -> bool:
        return self.store.is_own(with_seed(run, self.seed))

    def remember(self) -> None:
        """Make this what `latest` gives."""
        if self.seed:
            storage.save(_record(self.store), "seed", {"seed": self.seed}, {})
        else:
            _record(self.store).unlink(missing_ok=True)

    @classmethod
    def latest(cls, store: Store) -> Repeated:
        """The results of the seed that `nqsbook reproduce` last used in this store."""
        record = _record(store)
        return cls(store, storage.load(record, "seed")[0]["seed"] if record.exists() else 0)


def _record(store: Store) -> Path:
    return store.work / "seed.npz"

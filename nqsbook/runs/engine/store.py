"""A folder of results, each filed under its specification."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from nqsbook._support import storage
from nqsbook._support.describe import describe, differences
from nqsbook.runs.engine import stamps
from nqsbook.runs.engine.experiment import Experiment, Result, perform

SHIPPED = Path(__file__).parents[2] / "data" / "results"
DEFAULT_OUT = "reproduced"
UNKNOWN_SECONDS = 10.0  # what a run that has never been timed is taken to need


class MissingResultError(FileNotFoundError):
    """An experiment has not been run yet."""


class OutdatedResultWarning(UserWarning):
    """A stored result was read although the code that made it has changed."""


def own_folder(out: storage.FilePath = DEFAULT_OUT) -> Path:
    """Where a reader's results go: `$NQSBOOK_STORE` if that is set, or else `out`/results."""
    return Path(os.environ.get("NQSBOOK_STORE") or Path(out, "results"))


class Store:
    """`store[experiment]` reads from `folder` and, failing that, from the shipped results.

    Args:
        folder: Where results are kept; by default where `nqsbook reproduce` writes.
    """

    def __init__(self, folder: storage.FilePath | None = None) -> None:
        self.folder = Path(own_folder() if folder is None else folder).expanduser().resolve()
        self.work = self.folder / ".work"

    @classmethod
    def shipped(cls) -> Store:
        """The results that come with the package, and no others."""
        return cls(SHIPPED)

    def path(self, run: Experiment) -> Path:
        """The file that a result is written to.

        Args:
            run: Any experiment.
        """
        return self.folder / f"{run.name}.npz"

    def checkpoint(self, run: Experiment) -> Path:
        """The file in which an unfinished run saves its progress.

        Args:
            run: Any experiment.
        """
        return self.work / f"{run.name}.npz"

    def compute(self, run: Experiment, fresh: bool = False) -> Result:
        """Get a result, first computing and storing it, and what it needs, if they are missing.

        A result whose definition has changed counts as missing.

        The work is done in this process. Training that is interrupted goes on at the next call.

        Args:
            run: Any experiment, whether or not `nqsbook reproduce` knows it.
            fresh: Compute it even if it is stored.

        Returns:
            The same as `store[run]`.

        Example:
            >>> Store().compute(paper.ring(1.0, seed=7, sites=16))["energy"]
        """
        if fresh or run not in self or self.changes(run):
            storage.require_writable(self.work)
            self[run] = perform(run, [*map(self.compute, run.needs())], self.checkpoint(run))
            self.checkpoint(run).unlink(missing_ok=True)
        return self[run]

    def seconds(self, run: Experiment) -> float:
        """The core-seconds that a stored result took, or a guess if there is none to read.

        Args:
            run: Any experiment.
        """
        return self._about(run).get("cpu_seconds", UNKNOWN_SECONDS)

    def changes(self, run: Experiment) -> list[str]:
        """The functions and constants of an experiment that have changed since it was stored.

        Args:
            run: Any experiment.
        """
        about = self._about(run)
        return stamps.changes(about, run) if about else []

    def is_current(self, run: Experiment) -> bool:
        """Whether a result is stored, and was made by the very code that is installed.

        Args:
            run: Any experiment.
        """
        return stamps.is_current(self._about(run), run)

    def _about(self, run: Experiment) -> dict[str, Any]:
        """How a result was made, or nothing if it cannot be read."""
        with suppress(ValueError):
            if path := self._find(run):
                return storage.load(path, "result")[0]
        return {}

    def is_own(self, run: Experiment) -> bool:
        """Whether a result is the reader's, and not shipped or missing.

        Args:
            run: Any experiment.
        """
        return self.folder != SHIPPED.resolve() and self.path(run).exists()

    def _find(self, run: Experiment) -> Path | None:
        own = self.path(run)
        return next((path for path in (own, SHIPPED / own.name) if path.exists()), None)

    def _own(self) -> str:
        """The store to advise: the package's is not for a reader's results."""
        return "Store()" if self.folder == SHIPPED.resolve() else repr(self)

    def __contains__(self, run: Experiment) -> bool:
        return run.instant or self._find(run) is not None

    def __getitem__(self, run: Experiment) -> Result:
        if run.instant:
            return perform(run, [self[need] for need in run.needs()])
        path = self._find(run)
        if path is None:
            raise MissingResultError(
                f"{self.folder} has no result for {run}. `{self._own()}.compute(run)` computes "
                "and stores it, and `Live()[run]` computes it without storing it."
            )
        about, arrays = storage.load(path, "result")
        if changed := differences(about["settings"], describe(run)):
            raise ValueError(
                f"{path} comes from other settings: {'; '.join(changed)}. "
                f"`{self._own()}.compute(run, fresh=True)` computes it again."
            )
        if changed := stamps.changes(about, run):
            message = (
                f"A stored {type(run).__name__} is outdated by a change of {', '.join(changed)}. "
                f"`nqsbook reproduce` or `{self._own()}.compute(run)` computes it again."
            )
            warnings.warn(message, OutdatedResultWarning, stacklevel=2)
        elif self.is_own(run) and not stamps.is_current(about, run):
            message = (
                f"Results in {self.folder} were made by other code than is installed now. "
                "`nqsbook reproduce --fresh` or `compute(run, fresh=True)` computes them again."
            )
            warnings.warn(message, OutdatedResultWarning, stacklevel=1)  # once, not at each read
        return Result(arrays, about)

    def __setitem__(self, run: Experiment, result: Result) -> None:
        storage.save(self.path(run), "result", result.about, result)

    def __repr__(self) -> str:
        return f"Store({str(self.folder)!r})"

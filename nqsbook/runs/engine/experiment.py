"""What an experiment is, and the one function that turns it into a result."""

import hashlib
import json
import os
import platform
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from llvmlite.binding import get_host_cpu_name

from nqsbook._support.describe import describe
from nqsbook.runs.engine.stamps import stamp


class Result(dict[str, np.ndarray]):
    """Named arrays, and how they were made.

    Args:
        arrays: Arrays or numbers, by name.
        about: The settings, package version, code, hardware and seconds taken.
    """

    def __init__(self, arrays: Mapping[str, Any], about: Mapping[str, Any]) -> None:
        super().__init__({name: np.asarray(values) for name, values in arrays.items()})
        self.about = dict(about)

    def __repr__(self) -> str:
        entries = (
            f"{name}: {array.dtype}{list(array.shape)}" if array.ndim else f"{name}={array}"
            for name, array in self.items()
        )
        return f"Result({', '.join(entries)})"


class Experiment(ABC):
    """Base of frozen dataclasses whose fields, seed included, decide a result."""

    instant: ClassVar[bool] = False
    """Whether it is as quick to compute as to read, so that a store does not keep it."""

    # This signature lets each experiment name its own arguments without upsetting mypy.
    @abstractmethod
    def compute(self, *needed: Any, **options: Any) -> Mapping[str, Any]:
        """Do the calculation.

        Args:
            *needed: One `Result` for each entry of `needs()`.
            **options: None are passed.

        Returns:
            Arrays or numbers, by name.
        """

    def needs(self) -> Sequence[Experiment]:
        """The experiments whose results `compute` takes."""
        return ()

    def resume(self, checkpoint: Path | None, *needed: Result) -> Mapping[str, Any]:
        """Like `compute`. A long experiment overrides it to save its progress.

        Args:
            checkpoint: The file to save it in, or None on a cluster.
            *needed: As for `compute`.
        """
        return self.compute(*needed)

    @property
    def name(self) -> str:
        """A readable, unique file name: the first settings, then a hash of them all.

        Fields at their default are left out, so a new field does not rename old results.
        """
        settings = describe(self, defaults=False)
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        readable = re.sub(r"[^a-z0-9.-]+", "_", "_".join(_words(settings)).lower())
        return f"{readable[:60]}_{digest[:12]}"


def _words(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict | list):
        for entry in settings.values() if isinstance(settings, dict) else settings:
            yield from _words(entry)
    else:
        yield str(settings)


def hardware() -> str:
    """This machine, in a few words."""
    processor = f"{platform.machine()} ({get_host_cpu_name()})"
    return f"{platform.system()} {processor}, {os.cpu_count()} cores"


def perform(run: Experiment, needed: Sequence[Result], checkpoint: Path | None = None) -> Result:
    """Compute one experiment in this process, and record where and how fast."""
    code = stamp(run)
    start, cpu_start = time.perf_counter(), time.process_time()
    arrays = run.resume(checkpoint, *needed)
    about = {
        "settings": describe(run),
        "version": version("nqsbook"),
        "code": code,
        "hardware": hardware(),
        "seconds": round(time.perf_counter() - start, 3),
        "cpu_seconds": round(time.process_time() - cpu_start, 3),
    }
    return Result(arrays, about)


class Results(Protocol):
    """Anything that gives the result of an experiment by `results[experiment]`."""

    def __getitem__(self, run: Experiment, /) -> Result: ...


class Live:
    """Results that are computed here when first asked for and kept in memory, for small sizes."""

    def __init__(self) -> None:
        self._results: dict[str, Result] = {}

    def __getitem__(self, run: Experiment) -> Result:
        if run.name not in self._results:
            self._results[run.name] = perform(run, [self[need] for need in run.needs()])
        return self._results[run.name]

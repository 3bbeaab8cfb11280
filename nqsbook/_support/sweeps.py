"""Run one function over many settings, in local processes or on any executor."""

import pickle
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import cloudpickle

from .processes import LocalProcesses


@dataclass(frozen=True)
class Failure:
    """Stands in the place of a run that failed.

    Attributes:
        item: The item that the run was given.
        error: What it raised. `raise failure.error` shows its traceback.
    """

    item: Any
    error: BaseException

    def __str__(self) -> str:
        return f"{self.item}: {type(self.error).__name__}: {self.error}"


def sweep[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    executor: Executor | None = None,
    progress: bool = True,
) -> list[Value | Failure]:
    """Return `[function(item) for item in items]`, computed in parallel.

    Args:
        function: What to run on each item. It may come from a notebook.
        items: The settings, one for each run.
        executor: Any `concurrent.futures` executor, which is left open. The default is
            `LocalProcesses()`; on a cluster use Dask's `client.get_executor(pure=False)`.
        progress: Whether to show a progress bar.

    Returns:
        The values, in the order of `items`. A run that fails gives a warning and a `Failure` in
        its place, and the others go on.

    Example:
        >>> def energy(field):
        ...     return nq.ground_energy(nq.transverse_ising(nq.chain(8), field))
        >>> energies = nq.sweep(energy, [0.5, 1.0, 1.5], progress=False)
    """
    from tqdm.auto import tqdm  # in a notebook this loads ipywidgets

    items = list(items)
    with ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(LocalProcesses(max(len(items), 1)))
        futures = [submit(executor, function, item) for item in items]
        for future in futures:
            stack.callback(future.cancel)
        for _ in tqdm(as_completed(futures), total=len(items), unit="run", disable=not progress):
            pass
    outcomes = [outcome(future, item) for future, item in zip(futures, items, strict=True)]
    if failures := [str(value) for value in outcomes if isinstance(value, Failure)]:
        summary = f"{len(failures)} of {len(items)} runs failed:"
        warnings.warn("\n".join([summary, *failures]), RuntimeWarning, stacklevel=2)
    return outcomes


def submit(executor: Executor, function: Callable[..., Any], *arguments: Any) -> Future:
    """Submit a call, to be read by `outcome`. If the executor has broken, only that call fails."""
    try:
        return executor.submit(_Parcel.from_call, function, *arguments)
    except Exception as error:  # Dask's is not a BrokenExecutor
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def outcome(future: Future, item: Any) -> Any:
    """The value of a finished call from `submit`, or the `Failure` of its item."""
    try:
        parcel = future.result()
    except (Exception, SystemExit) as error:
        return Failure(item, error)
    return parcel.value if parcel.error is None else Failure(item, parcel.error)


@dataclass(frozen=True)
class _Parcel:
    """A value on its way back from a worker, or the error that kept it from travelling.

    Dask's executor never finishes a call whose value fails to pickle or to unpickle. A parcel
    does both steps itself, so it always arrives. Between threads it is not pickled at all.
    """

    value: Any = None
    error: Exception | None = None

    @classmethod
    def from_call(cls, function: Callable[..., Any], *arguments: Any) -> _Parcel:
        return cls(function(*arguments))

    @classmethod
    def from_bytes(cls, pickled: bytes) -> _Parcel:
        try:
            return cls(pickle.loads(pickled))
        except Exception as error:
            return cls(error=error)

    def __reduce__(self) -> tuple:
        if self.error:  # A worker that spills a result to disk pickles it twice.
            return _Parcel, (None, pickle.PicklingError(str(self.error)))
        # cloudpickle goes second, as it would send a copy of a class that both sides already have.
        for dumps in pickle.dumps, cloudpickle.dumps:
            try:
                return _Parcel.from_bytes, (dumps(self.value),)
            except Exception as error:
                cause = f"its value cannot leave the worker: {error}"
        return _Parcel, (None, pickle.PicklingError(cause))

"""Run one function over many settings, in local processes or on any executor."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import loky
import psutil

from nqsbook.limits import whole

THREAD_SETTINGS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Failure:
    """Stands in the place of a run that failed; `raise failure.error` shows its traceback."""

    item: Any
    error: BaseException

    def __str__(self) -> str:
        return f"{self.item}: {type(self.error).__name__}: {self.error}"


def sweep(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    executor: Executor | None = None,
    progress: bool = True,
) -> list[Value | Failure]:
    """Return `[function(item) for item in items]`, computed in parallel.

    `executor` is any `concurrent.futures` executor, and is left open. The default is
    `LocalProcesses()`; on a cluster use Dask's `client.get_executor(pure=False)`. A run that
    fails gives a warning and a `Failure` in its place in the list; the others go on.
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


def submit(executor: Executor, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
    """Submit a call. If the executor has broken, that call fails and the caller goes on."""
    try:
        return executor.submit(function, *arguments)
    except Exception as error:  # Dask's is not a BrokenExecutor
        failed: Future[Value] = Future()
        failed.set_exception(error)
        return failed


def outcome(future: Future[Value], item: Any) -> Value | Failure:
    """The value of a finished future, or the `Failure` of its item."""
    try:
        return future.result()
    except (Exception, SystemExit) as error:
        return Failure(item, error)


class LocalProcesses(Executor):
    """Up to `workers` new processes, at most one a core, that share the cores between them.

    Each process is a pool of its own, because a pool fails all its calls when one worker
    dies. A call whose process is killed is tried once more. The pools are loky's, which
    take functions from a notebook and need no `__main__` guard in a script.
    """

    def __init__(self, workers: int | None = None) -> None:
        cores = loky.cpu_count()
        self.workers = cores if workers is None else min(whole(workers, "workers", 1), cores)
        # A lower limit that the user has already set stays in force.
        limits = [os.environ.get(name, "") for name in THREAD_SETTINGS]
        threads = min([cores // self.workers, *(int(n) or cores for n in limits if n.isdigit())])
        self._environment = dict.fromkeys(THREAD_SETTINGS, str(threads))
        self._threads = ThreadPoolExecutor(self.workers)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._guard = threading.Lock()
        self._stopped = False

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        return self._threads.submit(self._call, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the processes. With `cancel_futures`, running calls are stopped too."""
        self._threads.shutdown(wait=not cancel_futures, cancel_futures=cancel_futures)
        with self._guard:
            self._stopped = True
        for pool in list(self._pools.values()):
            pool.shutdown(wait=wait, kill_workers=cancel_futures)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.shutdown(cancel_futures=error is not None)

    def _call(self, call: Callable[[], Value]) -> Value:
        try:
            return self._call_once(call)
        except BrokenExecutor:
            return self._call_once(call)

    def _call_once(self, call: Callable[[], Value]) -> Value:
        thread = threading.get_ident()
        try:
            with self._guard:
                if self._stopped:
                    raise CancelledError
                if thread not in self._pools:
                    self._pools[thread] = loky.ProcessPoolExecutor(
                        1, env=self._environment, initializer=_follow, initargs=(os.getpid(),)
                    )
                future: Future[Value] = self._pools[thread].submit(call)
            return future.result()
        except BrokenExecutor:
            self._pools.pop(thread, None)
            raise


def _follow(parent: int) -> None:
    """End this worker when its parent ends, so that `kill -9` leaves nothing running."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker leaks

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

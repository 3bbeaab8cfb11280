"""An executor of local processes that share the cores and survive each other's death."""

import os
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import loky
import psutil

from ..limits import whole

THREAD_SETTINGS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# An exact sum allocates and frees gigabytes at each step. This has glibc keep them for the next,
# which saves a tenth of the time. It suits a worker, whose memory is returned when it ends.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


class LocalProcesses(Executor):
    """Up to `workers` new processes, at most one a core, that share the cores between them.

    Each process is a pool of its own, because a pool fails all its calls when one worker
    dies. A call whose process is killed is tried once more. The pools are loky's, which
    take functions from a notebook and need no `__main__` guard in a script.

    Args:
        workers: The most processes to run at once. By default, one a core.

    Example:
        >>> with nq.LocalProcesses(2) as processes:
        ...     nq.sweep(abs, [-1, -2], processes, progress=False)
        [1, 2]
    """

    def __init__(self, workers: int | None = None) -> None:
        cores = loky.cpu_count()
        self.workers = cores if workers is None else min(whole(workers, "workers", 1), cores)
        threads = min([cores // self.workers, *_thread_limits()])
        self._environment = dict.fromkeys(THREAD_SETTINGS, str(threads)) | KEEP_MEMORY
        # Loky replaces a worker that has grown, which frees what it kept. That is no leak.
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
        self._threads = ThreadPoolExecutor(self.workers)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._guard = threading.Lock()
        self._stopped = False

    def submit[Value](
        self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any
    ) -> Future[Value]:
        """Queue a call for the next free process.

        Args:
            fn: The function to call.
            *args: Its arguments.
            **kwargs: Its named arguments.

        Returns:
            The future of its value.
        """
        return self._threads.submit(self._call, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the processes, once the queued calls are done.

        Args:
            wait: Whether to wait until the processes have ended.
            cancel_futures: Whether to drop the queued calls, and stop the running ones.
        """
        self._threads.shutdown(wait=not cancel_futures, cancel_futures=cancel_futures)
        with self._guard:
            self._stopped = True
        for pool in list(self._pools.values()):
            pool.shutdown(wait=wait, kill_workers=cancel_futures)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.shutdown(cancel_futures=error is not None)

    def _call[Value](self, call: Callable[[], Value]) -> Value:
        try:
            return self._call_once(call)
        except BrokenExecutor:
            return self._call_once(call)

    def _call_once[Value](self, call: Callable[[], Value]) -> Value:
        thread = threading.get_ident()
        try:
            with self._guard:
                if self._stopped:
                    raise CancelledError
                if thread not in self._pools:
                    self._pools[thread] = loky.ProcessPoolExecutor(
                        1, env=self._environment, initializer=_end_with, initargs=(os.getpid(),)
                    )
                future: Future[Value] = self._pools[thread].submit(call)
            return future.result()
        except BrokenExecutor:
            self._pools.pop(thread, None)
            raise


def _thread_limits() -> list[int]:
    """The limits that the user has already set, which stay in force. A setting of 0 is none."""
    settings = (os.environ.get(name, "") for name in THREAD_SETTINGS)
    return [int(setting) for setting in settings if setting.isdigit() and int(setting) > 0]


def _end_with(parent: int) -> None:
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

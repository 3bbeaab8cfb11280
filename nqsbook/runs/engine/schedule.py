"""Fill a store: each run that is due once, the longest first, however often it is interrupted.

Locks, checkpoints and the record of an unfinished fresh start live in the store's `.work`
folder. Only the command that holds a run's lock computes it. Workers get their inputs and
return their result as messages, so they need not see the store.
"""

import hashlib
import sys
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from nqsbook._support import storage
from nqsbook._support.processes import LocalProcesses
from nqsbook._support.sweeps import Failure, outcome, submit
from nqsbook.runs.engine.experiment import Experiment, perform
from nqsbook.runs.engine.progress import Progress
from nqsbook.runs.engine.store import Store

POLL_SECONDS = 0.5


def _stored_needs(run: Experiment) -> list[Experiment]:
    return [need for need in run.needs() if not need.instant]


def with_needs(runs: Iterable[Experiment]) -> dict[str, Experiment]:
    """The runs and all that must be stored for them, by name, each after its needs."""
    found: dict[str, Experiment] = {}
    for run in runs:
        found |= with_needs(_stored_needs(run))
        found[run.name] = run
    return found


def longest_first(runs: dict[str, Experiment], seconds: dict[str, float]) -> list[str]:
    """Names in order of the longest chain of work that each run starts."""
    chain = dict.fromkeys(runs, 0.0)
    for name, run in reversed(runs.items()):
        chain[name] += seconds[name]
        for need in run.needs():
            chain[need.name] = max(chain.get(need.name, 0.0), chain[name])
    return sorted(runs, key=lambda name: -chain[name])


def fill(
    store: Store,
    runs: Iterable[Experiment],
    executor: Executor,
    slots: int,
    fresh: bool = False,
    progress: bool = True,
    seconds: Mapping[str, float] | None = None,
) -> list[Failure]:
    """Compute the runs that the store lacks, `slots` at a time, and return those that failed.

    With `fresh`, every run is computed again, and replaces its old result once it is whole.
    `seconds` gives the cost of runs by name, where it is not that of their stored results.
    """
    plan = _Plan(store, with_needs(runs), fresh, seconds or {})
    if progress:
        count = f"{len(plan.waiting)} of {len(plan.runs)} runs"
        minutes = sum(plan.seconds.values()) / 60
        cost = f", in about {minutes:.1f} core-minutes" if plan.waiting else ""
        kept = [run for name, run in plan.runs.items() if name not in plan.seconds]
        older = sum(not store.is_current(run) for run in kept)
        origin = f" {older} stored results come from other code than this." if older else ""
        print(f"{count} to compute{cost}; {plan.note}.{origin}", file=sys.stderr)
    if plan.waiting:
        plan.execute(executor, slots, progress)
    if fresh and not plan.failures:
        plan.fresh_record.unlink(missing_ok=True)
    return list(plan.failures.values())


class _Plan:
    """The runs of one command, which pass from waiting to running to stored or failed."""

    def __init__(
        self, store: Store, runs: dict[str, Experiment], fresh: bool, seconds: Mapping[str, float]
    ) -> None:
        self.store, self.runs = store, runs
        self.work = store.work
        digest = hashlib.sha256(" ".join(sorted(runs)).encode()).hexdigest()
        self.fresh_record = self.work / f"fresh_{digest[:12]}.npz"
        self.note = "--fresh computes stored ones again"
        self.outdated = self._start_afresh() if fresh else {}
        # A result outlives neither its definition nor the state that it was measured on.
        for name, run in runs.items():
            needs_done = all(self._is_done(need.name) for need in _stored_needs(run))
            if store.changes(run) or not needs_done:
                self.outdated.setdefault(name, self._stamp(name))
        missing = {name: run for name, run in runs.items() if not self._is_done(name)}
        self.seconds = {
            name: seconds.get(name) or store.seconds(run) for name, run in missing.items()
        }
        self.waiting = longest_first(missing, self.seconds)
        self.needs = {name: {need.name for need in runs[name].needs()} for name in self.waiting}
        self.running: dict[Future, str] = {}
        self.locks: dict[str, FileLock] = {}
        self.failures: dict[str, Failure] = {}

    def _stamp(self, name: str) -> int | None:
        """When the run's own result was last written, if ever."""
        path = self.store.path(self.runs[name])
        return path.stat().st_mtime_ns if path.exists() else None

    def _start_afresh(self) -> dict[str, int | None]:
        """Note which results are old, unless an interrupted command has noted it already."""
        if self.fresh_record.exists():
            self.note = "continuing an unfinished fresh start"
        else:
            self.note = "starting from nothing"
            stamps = {name: self._stamp(name) for name in self.runs}
            with storage.writing(self.store.folder):
                for name in self.runs:
                    self.store.checkpoint(self.runs[name]).unlink(missing_ok=True)
            storage.save(self.fresh_record, "fresh start", stamps, {})
        return storage.load(self.fresh_record, "fresh start")[0]

    def _is_done(self, name: str) -> bool:
        if name in self.outdated:
            return self._stamp(name) not in (None, self.outdated[name])
        return self.runs[name] in self.store

    def execute(self, executor: Executor, slots: int, progress: bool) -> None:
        bar = Progress(self.seconds, slots, progress)
        try:
            while self.waiting or self.running:
                for name in list(self.waiting):
                    if len(self.running) < slots:
                        self._try_to_start(name, executor)
                if self.running:
                    for future in wait(self.running, POLL_SECONDS, FIRST_COMPLETED).done:
                        self._finish(future)
                elif self.waiting:
                    time.sleep(POLL_SECONDS)  # another command holds all that is left
                bar.show([*self.waiting, *self.running.values()])
        finally:
            bar.close()
            for future in self.running:
                future.cancel()
            for lock in self.locks.values():
                lock.release()

    def _try_to_start(self, name: str, executor: Executor) -> None:
        run, needs = self.runs[name], self.needs[name]
        if failed := needs & self.failures.keys():
            cause = RuntimeError(f"it needs {min(failed)}, which failed")
            self.failures[name] = Failure(run, cause)
        elif needs & {*self.waiting, *self.running.values()} or not self._lock(name):
            return
        elif self._is_done(name):
            self.locks.pop(name).release()
        else:
            needed = [self.store[need] for need in run.needs()]
            local = isinstance(executor, LocalProcesses)
            checkpoint = self.store.checkpoint(self.runs[name]) if local else None
            self.running[submit(executor, perform, run, needed, checkpoint)] = name
        self.waiting.remove(name)

    def _lock(self, name: str) -> bool:
        """Take a run's lock if it is free. The system frees it if this command is killed."""
        lock = FileLock(self.work / f"{name}.lock")
        with storage.writing(self.store.folder):
            self.work.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
        self.locks[name] = lock
        return True

    def _finish(self, future: Future) -> None:
        name = self.running.pop(future)
        result = outcome(future, self.runs[name])
        if isinstance(result, Failure):
            self.failures[name] = result
            tqdm.write(f"Failed: {result}", file=sys.stderr)
        else:
            self.store[self.runs[name]] = result
            self.store.checkpoint(self.runs[name]).unlink(missing_ok=True)
        self.locks.pop(name).release()

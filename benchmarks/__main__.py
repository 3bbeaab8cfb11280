"""Run each row beside its peer, in turn, each side in a process of its own with all cores.

    python -m benchmarks [ROW ...] [--save]

The machine must be idle. `--save` replaces those rows in the file that the book shows.
The row `reproduce-all` takes about an hour, so it runs only when it is named.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import loky
import numpy as np

import nqsbook as nq
from nqsbook.runs.engine.experiment import hardware

from .cases import CASES
from .learn import JOBS, NETWORKS
from .measure import peak_megabytes

SAVED = Path(nq.__file__).parent / "data" / "benchmarks.json"
ALONE = {
    "kernels": ("kernels",),
    "threads": ("threads",),
    "widget": ("widget",),
    "gibbs-12x12": ("gibbs", 12),
    **{f"scaling-{n}-{s}": ("scaling", n, s) for n in (28, 90) for s in (2464, 24640)},
    "reproduce-headline": ("reproduce", "fig2", "fig4"),
    "reproduce-all": ("reproduce",),
}
ROWS = [*CASES, *JOBS, *ALONE]
# Each saved row carries its method, so that the book stays true when only some are measured anew.
_CHAINS = "from 16 chains up to 4096 or one a sample, and one XLA device or one a core"
METHODS = {
    "step": f"NetKet tries {_CHAINS}. It tries conjugate gradients on its three forms of the "
    "Jacobian, a dense solve, and `VMC_SR` among the samples with and without a stored Jacobian, "
    "where each needs under 4 GB and 5 × 10¹² operations.",
    "sampling": f"NetKet tries {_CHAINS}.",
    "first_result": "NetKet works in single precision and discards no samples, and its warm start "
    "has JAX's compilation cache.",
}


def work(side: str, function: str, *arguments, **setup) -> None:
    """In the child process: do one side of a row, and print the result."""
    if side in ("ours", "peer"):
        with np.load(arguments[1]) as state:
            arguments = CASES[arguments[0]], nq.RBM(**state)
    result = getattr(importlib.import_module(f"benchmarks.{side}"), function)(*arguments, **setup)
    print(json.dumps(result | {"megabytes": peak_megabytes()}))


def _python(code: str, environment: dict[str, str]) -> str:
    command = [sys.executable, "-X", "utf8", "-W", "ignore", "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, encoding="utf-8")


def _child(environment: dict[str, str], *arguments, **setup) -> dict:
    code = f"from benchmarks.__main__ import work; work(*{arguments!r}, **{setup!r})"
    return json.loads(_python(code, environment).splitlines()[-1])


def _precision(double: bool) -> dict[str, str]:
    return dict.fromkeys(["NETKET_ENABLE_X64", "JAX_ENABLE_X64"], str(int(double)))


def _first_result(script: str, cache: str) -> float:
    caches = {
        "NUMBA_CACHE_DIR": f"{cache}/numba",
        "JAX_COMPILATION_CACHE_DIR": f"{cache}/jax",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES": "-1",
    }
    start = time.perf_counter()
    _python(script, _precision(False) | (caches if cache else {}))
    return time.perf_counter() - start


def _first_results(warm: bool) -> list[dict]:
    """The median of five new processes on each side, taken in turn."""
    ours, peer = (
        _python(f"from benchmarks.{side} import FIRST_RESULT as s; print(s)", {})
        for side in ("ours", "peer")
    )
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for trial in range(5 + warm):
            cache = f"{folder}/{0 if warm else trial}"
            # From cold, NetKet is spared the cost of writing a cache.
            times.append([_first_result(ours, cache), _first_result(peer, cache if warm else "")])
    return [{"seconds": float(median)} for median in np.median(times[warm:], axis=0)]


def _peer(name: str, path: str) -> dict:
    """The search has a process of its own, so that it adds nothing to the winner's memory."""
    case = CASES[name]

    def run(function: str, devices: int, **setup) -> dict:
        environment = _precision(case.double) | {"JAX_NUM_CPU_DEVICES": str(devices)}
        return _child(environment, "peer", function, name, path, **setup) | {"devices": devices}

    if case.work not in ("step", "sampling"):
        return run(case.work, 1)
    # XLA uses several cores best either as one device or as one device a core.
    cores = loky.cpu_count()
    search = run("choose", cores)
    results = [run(case.work, devices, **search["setup"]) for devices in {1, cores}]
    return min(results, key=lambda result: result["seconds"]) | {"tried": search["tried"]}


def compare(name: str, folder: str) -> dict:
    case = CASES[name]
    if case.work == "first_result":
        ours, peer = _first_results(warm=name == "first-warm")
    else:
        # A child's peak memory starts from its parent's, so the parent does no work itself.
        path = f"{folder}/psi.npz"
        _python(f"from benchmarks.cases import CASES; CASES[{name!r}].save_state({path!r})", {})
        ours, peer = _child(case.environment, "ours", case.work, name, path), _peer(name, path)
    return {
        "title": case.title,
        "target": case.target,
        "untuned": case.untuned,
        "method": METHODS.get(case.work, ""),
        "ratio": peer["seconds"] / ours["seconds"],
        "ours": ours,
        "peer": peer,
    }


def time_to_error(name: str) -> dict:
    ours = _child({}, "learn", "ours", name)
    limit = JOBS[name].patience * ours["seconds"]
    peers = [_child(_precision(False), "learn", "peer", name, each, limit) for each in NETWORKS]
    return {"model": JOBS[name].model, "ours": ours, "peers": peers}


def row_of(name: str, folder: str) -> dict:
    if name in ALONE:
        return _child({}, "alone", *ALONE[name])
    return time_to_error(name) if name in JOBS else compare(name, folder)


def save(name: str, row: dict) -> None:
    """Replace one row. The others keep the machine and the versions that they were measured on."""
    saved = json.loads(SAVED.read_text("utf-8"))["rows"] if SAVED.exists() else {}
    versions = {package: version(package) for package in ("netket", "jax", "numba")}
    saved[name] = {"hardware": hardware(), "versions": versions} | row
    content = {"rows": {key: saved[key] for key in ROWS if key in saved}}
    SAVED.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # A Windows file may lack α and λ.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.rows or [row for row in ROWS if row != "reproduce-all"]:
            row = row_of(name, folder)
            print(name, json.dumps(row, ensure_ascii=False), flush=True)
            if options.save:
                save(name, row)


if __name__ == "__main__":
    main()

"""States as JSON data and plain arrays, and a test that two states are the same model."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .._support.storage import Arrays
from .rbm import RBM
from .state import State, as_state

KINDS: dict[str, tuple[type, tuple[str, ...]]] = {}
PROBES = 16


def savable[Kind: type](*parts: str) -> Callable[[Kind], Kind]:
    """Let `save` write a class. Its name, and those of its parts, become part of the format.

    Args:
        parts: The attributes from which the constructor, given them as keywords, makes the
            object again; by default the fields of a dataclass. Each is an array, a number, a
            string, None, a state, a savable object, or a tuple or dict of these.

    Returns:
        A decorator for the class.
    """

    def register(kind: Kind) -> Kind:
        KINDS[kind.__name__] = kind, parts or tuple(f.name for f in dataclasses.fields(kind))
        return kind

    return register


savable("a", "b", "weights")(RBM)


def pack(value: Any, arrays: Arrays, name: str) -> Any:
    """`value` as JSON data. Its arrays go into `arrays`, under names that start with `name`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray | complex):
        arrays[name] = np.asarray(value)
        return {"array": name}
    if isinstance(value, tuple | list):
        return [pack(entry, arrays, f"{name}/{k}") for k, entry in enumerate(value)]
    if isinstance(value, dict):
        return {"items": [[key, pack(value[key], arrays, f"{name}/{key}")] for key in value]}
    packed: dict[str, Any] = {"kind": type(value).__name__}
    kind, names = KINDS.get(packed["kind"], (None, ()))
    if kind is type(value):
        parts = {part: getattr(value, part) for part in names}
    elif isinstance(value, State):
        packed["needs_code"] = True
        parts = {"sites": value.sites, "parameters": value.parameters, "probes": fingerprint(value)}
    else:
        raise TypeError(f"{name} is {value!r}, which cannot be saved.")
    if isinstance(value, State):
        packed |= {"magnetization": value.magnetization, "spans_sectors": value.spans_sectors}
    return packed | {"parts": {key: pack(parts[key], arrays, f"{name}/{key}") for key in parts}}


def unpack(packed: Any, arrays: Arrays, like: Any = None) -> Any:
    """The inverse of `pack`. `like` supplies the code of a state, where that is needed."""
    if isinstance(packed, list):
        return tuple(unpack(entry, arrays, like) for entry in packed)
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]][()]
    if "items" in packed:
        return {key: unpack(entry, arrays, like) for key, entry in packed["items"]}
    if packed.get("needs_code"):
        parts = {key: unpack(part, arrays) for key, part in packed["parts"].items()}
        return _with_code(packed, like, **parts)
    if packed["kind"] not in KINDS:
        raise ValueError(f"it holds a {packed['kind']}, which this version of nqsbook lacks")
    kind = KINDS[packed["kind"]][0]
    parts = {
        key: unpack(part, arrays, getattr(like, key, None) if type(like) is kind else like)
        for key, part in packed["parts"].items()
    }
    value = kind(**parts)
    return _in_saved_sector(value, packed) if isinstance(value, State) else value


def _in_saved_sector(psi: State, packed: dict[str, Any]) -> State:
    psi = psi.in_sector(packed["magnetization"])
    psi.spans_sectors = packed["spans_sectors"]
    return psi


def _with_code(
    packed: dict[str, Any], like: Any, sites: int, parameters: np.ndarray, probes: np.ndarray
) -> State:
    kind = "real" if np.isrealobj(parameters) else "complex"
    saved = f"a {packed['kind']} of {sites} sites and {parameters.size} {kind} parameters"
    if like is None:
        raise ValueError(
            f"it holds {saved}, but files hold no code. Pass like=, a state of the same model "
            "with any parameters"
        )
    like = as_state(like)
    if (like.sites, like.size, like.parameters.dtype) != (sites, parameters.size, parameters.dtype):
        raise ValueError(f"it holds {saved}, which does not fit like={like!r}")
    psi = _in_saved_sector(like.with_parameters(parameters), packed)
    if not same_model(psi, probes):
        raise ValueError(f"like={like!r} gives other amplitudes than the model that was saved")
    return psi


def fingerprint(psi: State) -> np.ndarray:
    """log ψ on fixed configurations: at the state's parameters, and at others nearby.

    The second row tells apart models that happen to agree, as many do where all parameters are 0.
    """
    frozen = np.random.RandomState(0)  # NumPy promises that this stream will never change.
    spins = probe_spins(psi, frozen)
    logs = np.full((2, PROBES), np.nan, complex)
    logs[0] = psi.log_psi(spins)
    with suppress(ValueError), np.errstate(all="ignore"):  # The model may not allow those others.
        nearby = psi.parameters + 0.05 * frozen.standard_normal(psi.size)
        logs[1] = psi.with_parameters(nearby).log_psi(spins)
    return logs


def same_model(psi: State, saved: np.ndarray) -> bool:
    """Whether `saved` is the `fingerprint` of `psi`, up to the rounding of another machine."""
    logs = fingerprint(psi)
    with np.errstate(all="ignore"):
        close = abs(np.expm1(logs - saved)) <= 1e-9 * (1 + abs(saved.real).clip(max=1e6))
        # Rounding decides the amplitude where terms cancel.
        tiny = np.maximum(logs.real, saved.real) <= saved.real.max(axis=1, keepdims=True) - 12
    return bool((close | tiny | np.isnan(logs) & np.isnan(saved)).all())


def probe_spins(psi: State, rng: np.random.RandomState, count: int = PROBES) -> np.ndarray:
    """Random configurations in the state's sector."""
    chances = rng.random_sample((count, psi.sites))
    if psi.magnetization is None:
        return np.where(chances < 0.5, -1, 1).astype(np.int8)
    down = chances.argsort(axis=1) < (psi.sites - psi.magnetization) // 2
    return np.where(down, -1, 1).astype(np.int8)

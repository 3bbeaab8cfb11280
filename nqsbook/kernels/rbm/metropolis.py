"""Metropolis sweeps over |ψ|^p, with optional replica exchange between several powers p."""

import math
from typing import Any

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import load, store
from ..compiler.threads import THREADS, parallel
from .amplitudes import (
    Tables,
    flip,
    flipped,
    follow,
    new_walkers,
    norm,
    place,
    place_flipped,
    reliable,
)


def run_chains(
    tables: Tables,
    walkers: np.ndarray,
    powers: np.ndarray,
    seeds: np.ndarray,
    moves: tuple[int, int, int],
    record: tuple[int, int],
) -> np.ndarray:
    """`State.sweep` for an RBM, with one seed a chain."""
    chains, replicas, sites = walkers.shape
    visited = np.empty((chains, *record, sites), np.int8)
    room, flips = new_walkers(tables, chains, replicas)
    # Each chain's changing values sit on cache lines of their own.
    spins = np.zeros((chains, replicas, sites + 64), np.int8)
    spins[..., :sites] = walkers
    values = np.zeros((chains, replicas + 4, 2), complex)
    order = np.tile(np.arange(replicas + 8), (chains, 1))
    arrays = spins, room, flips, values, order, seeds, visited
    with THREADS:
        _run_chains(chains, tables, arrays, powers, tuple(moves))
    walkers[:] = np.take_along_axis(spins[..., :sites], order[:, :replicas, None], axis=1)
    return visited


@inline
def _random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """One step of the SplitMix64 generator: (next state, 64 random bits)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@inline
def _uniform(bits: np.uint64) -> float:
    return (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53


@inline
def _below(bits: np.uint64, count: int) -> int:
    """A number in 0 … count − 1 from the low 32 bits."""
    return np.int64(bits & np.uint64(0xFFFFFFFF)) * count >> 32  # type: ignore[return-value]


@inline
def _log_modulus(scale: float, product: complex) -> float:
    return scale + 0.5 * math.log(norm(product))


@inline
def _accept(new: float, old: float, exponent: float, chance: float) -> bool:
    """Whether (new/old)^exponent > chance."""
    if exponent <= 1 and new > chance * old:
        return True
    if exponent == 1:
        return False
    return exponent * math.log(new / old) > math.log(chance)


@routine
def _sweep(
    tables: Tables,
    x: np.ndarray,
    walker: np.ndarray,
    flips: np.ndarray,
    value: np.ndarray,
    power: float,
    moves: tuple[int, int, int],
    state: np.uint64,
) -> np.uint64:
    """One sweep of a walker, whose `value` is (scale, product)."""
    sites, scale, product = len(x), value[0].real, value[1]
    flip_moves, exchange_moves, mirror = moves
    # Where every move is accepted, a fixed number of them would conserve the parity of x.
    state, coins = _random(state)
    flip_moves += _below(coins, 2) if flip_moves else 0
    local_moves = flip_moves + exchange_moves
    mirror *= _below(coins >> np.uint64(32), 2)
    for move in range(local_moves + mirror):
        state, bits = _random(state)
        flips[0], count = _below(bits, sites), 1
        if move == local_moves:
            count = sites
            for i in range(sites):
                flips[i] = i
        elif move >= flip_moves:
            # Half go to the next site, which is accepted most often; half go anywhere.
            step = max(1, _below(bits >> np.uint64(32), 2 * sites) - sites)
            other = flips[0] + step
            flips[1], count = other - sites * (other >= sites), 2
            if x[flips[0]] == x[flips[1]]:
                continue
        state, bits = _random(state)
        chosen, chance, new_scale = flips[:count], _uniform(bits), scale
        proposed = flipped(tables.factors, walker, x, chosen)
        if reliable(proposed):
            accept = _accept(norm(proposed), norm(product), power / 2, chance)
            if accept:
                follow(tables.factors, walker, x, chosen)
        else:
            new_scale, proposed = place_flipped(tables.angles, x, chosen, walker[1])
            gain = _log_modulus(new_scale, proposed) - _log_modulus(scale, product)
            accept = power * gain > math.log(chance)
            for block in range(walker.shape[1] * accept):
                store(walker, (0, block), load(walker, (1, block)))
        if accept:
            flip(x, chosen)
            scale, product = new_scale, proposed
    value[0], value[1] = scale, product
    return state


@routine
def _swap_replicas(
    values: np.ndarray, order: np.ndarray, powers: np.ndarray, first: int, state: np.uint64
) -> np.uint64:
    """Offer every other pair of neighbouring powers an exchange of their walkers."""
    for k in range(first, len(powers) - 1, 2):
        cold, hot = order[k], order[k + 1]
        gain = _log_modulus(values[hot, 0].real, values[hot, 1])
        gain -= _log_modulus(values[cold, 0].real, values[cold, 1])
        state, bits = _random(state)
        if (powers[k] - powers[k + 1]) * gain > math.log(_uniform(bits)):
            order[k], order[k + 1] = hot, cold
    return state


@parallel
@routine
def _run_chain(c: int, tables: Tables, arrays: Any, powers: np.ndarray, moves: Any) -> None:
    spins, room, flips, values, order, seeds, visited = arrays
    state, sweeps, (length, kept, sites) = seeds[c], len(powers), visited[c].shape
    for r in range(spins.shape[1]):
        placed = place(tables.angles, spins[c, r, :sites], room[c, r, 0])
        values[c, r, 0], values[c, r, 1] = placed
    for sweep in range(sweeps):
        for k in range(spins.shape[1]):
            r, power = order[c, k], powers[sweep, k]
            x, value = spins[c, r, :sites], values[c, r]
            state = _sweep(tables, x, room[c, r], flips[c, r], value, power, moves, state)
        state = _swap_replicas(values[c], order[c], powers[sweep], sweep % 2, state)
        for k in range(kept):
            source, target = spins[c, order[c, k]], visited[c, sweep * length // sweeps, k]
            for i in range(sites):
                target[i] = source[i]


@lean_kernel
def _run_chains(count: int, *arguments: Any) -> None:
    _run_chain(count, arguments)

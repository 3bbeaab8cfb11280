"""The products of `products` for an exact sum, whose tanh χ is too large to keep in cache.

An exact sum lists its configurations in order, so they come in runs that share a head and differ
in a tail of a few spins. With A = exp(−2 χ_head), B = exp(2 χ_tail) and c = 1 / (A + B),

    tanh χ = 1 − 2 A c = 2 B c − 1.

So c costs less to compute again than tanh χ does to read from memory, and all else belongs to a
head or to a tail. Tails come from a table. A head is built site by site, from the first spin in
which it differs from the last.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import LANES, conj, empty, fill, inverted, lane_sum, load, store, to_packs
from ..compiler.threads import THREADS, parallel
from .amplitudes import Tables
from .products import BACKWARD, FORWARD, add_tasks, clear, dot, fold_group, tabulate_group

TAIL = 8
TASKS = 16
CHUNK = 16  # Configurations that go forward before any goes back, so that none waits for its sum.
LEAST_RUN = 4  # With shorter runs on average, starting each costs more than it saves.
POLE = 1e16  # Past this |tanh χ|², a weight needs the very rounding of tanh χ to offset it.
A, SHIFT, SUM = range(3)  # For the first sites of a head: exp(−2χ), x V, and Σ w u tanh* χ.


class Summed(NamedTuple):
    """O on weighted runs of configurations, with room to work for each parallel task."""

    spins: np.ndarray
    shared: np.ndarray  # How many first spins each configuration shares with the one before
    keys: np.ndarray  # Its row in the tables of tails
    weights: np.ndarray
    turns: np.ndarray  # The factors of A: rows 2i and 2i + 1 for x_i = ±1, and last for b
    tails: np.ndarray  # B
    slopes: np.ndarray  # 2 B × a tail's x V
    offsets: np.ndarray  # Σ_j of a tail's x V
    mean: np.ndarray  # ⟨O⟩*
    heads: np.ndarray  # (TASKS, N − TAIL + 1, 3, blocks) packs
    tables: np.ndarray  # (TASKS, 2^TAIL, blocks) packs: Σ w u c* for each tail
    amounts: np.ndarray  # (TASKS, 2^TAIL + CHUNK): Σ w u for each tail, then w u of a chunk
    held: np.ndarray  # (TASKS, CHUNK + 2, blocks) packs: c* of a chunk, then a head's slope and sum
    partial: np.ndarray  # (TASKS, N+1, blocks) packs
    totals: np.ndarray  # (TASKS,)
    squares: np.ndarray  # (TASKS,): Σ |A c|², from a product with an empty u


def summed(tables: Tables, spins: np.ndarray, weights: np.ndarray) -> Summed | None:
    """O on `spins`, unless they form no runs, or ψ comes near a zero or the end of its range."""
    (count, sites), hidden, blocks = spins.shape, tables.angles.shape[1] - 1, tables.blocks
    if sites <= TAIL or np.isnan(tables.factors).any():
        return None
    shared, keys = np.empty((2, count), np.uint8)
    _find_runs(spins, shared, keys)
    if LEAST_RUN * np.count_nonzero(shared < sites - TAIL) > count:
        return None
    angles = np.zeros((sites + 1, blocks * LANES), complex)
    angles[:, :hidden] = tables.angles[:, :hidden]
    head, tail = angles[: sites - TAIL], angles[sites - TAIL : sites]
    turns = np.exp(-2 * np.vstack([*np.stack([head, -head], axis=1), angles[sites]]))
    turns[-1, hidden] = 0  # The visible biases' unit has tanh = 1.
    tails = np.exp(2 * (1 - 2 * (np.arange(2**TAIL)[:, None] >> np.arange(TAIL) & 1)) @ tail)
    o = Summed(
        *(spins, shared, keys, weights, to_packs(turns), to_packs(tails)),
        slopes=empty((2**TAIL, blocks)),
        offsets=np.empty(2**TAIL, complex),
        mean=to_packs(np.zeros_like(angles)),
        heads=empty((TASKS, len(head) + 1, 3, blocks)),
        tables=empty((TASKS, 2**TAIL, blocks)),
        amounts=np.empty((TASKS, 2**TAIL + CHUNK), complex),
        held=empty((TASKS, CHUNK + 2, blocks)),
        partial=empty((TASKS, sites + 1, blocks)),
        totals=np.empty(TASKS, complex),
        squares=np.empty(TASKS),
    )
    with THREADS:
        multiply(o, o.mean, np.empty(0, complex), BACKWARD)
    return o if o.squares.sum() < POLE else None


@lean_kernel
def _find_runs(spins: np.ndarray, shared: np.ndarray, keys: np.ndarray) -> None:
    head, last = spins.shape[1] - TAIL, 0
    for s in range(len(spins)):
        key, word = 0, 0
        for bit in range(TAIL):
            key |= (spins[s, np.uint64(head + bit)] < 0) << bit
        for i in range(head):
            word += word + (spins[s, i] < 0)
        same = head
        while (word ^ last) >> (head - same):
            same -= 1
        keys[s], shared[s], last = key, same, word


@inline
def _open_head(
    x: np.ndarray, kept: int, turns: np.ndarray, v: np.ndarray, head: np.ndarray
) -> None:
    for i in range(kept, len(head) - 1):
        down = x[i] < 0
        for b in range(v.shape[1]):
            shift, row = load(head, (i, SHIFT, b)), load(v, (i, b))
            store(head, (i + 1, A, b), load(head, (i, A, b)) * load(turns, (2 * i + down, b)))
            store(head, (i + 1, SHIFT, b), shift - row if down else shift + row)
            store(head, (i + 1, SUM, b), fill(v, 0.0))


@inline
def _close_head(x: np.ndarray, kept: int, head: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(head) - 2, kept - 1, -1):
        for b in range(out.shape[1]):
            total, row = load(head, (i + 1, SUM, b)), load(out, (i, b))
            store(out, (i, b), row - total if x[i] < 0 else row + total)
            store(head, (i, SUM, b), load(head, (i, SUM, b)) + total)


@inline
def _run(
    o: Summed, task: int, first: int, end: int, u: np.ndarray, way: int, centre: complex
) -> complex:
    """Take the configurations of one head through the product, and return their Σ w u."""
    head, table, held, amounts = o.heads[task, -1], o.tables[task], o.held[task], o.amounts[task]
    blocks, zero, two = head.shape[1], fill(head, 0.0), fill(head, 2.0)
    start, squares, total = zero, zero, 0.0j
    for b in range(blocks):
        start += load(head, (SHIFT, b))
        store(held, (CHUNK, b), two * load(head, (SHIFT, b)) * load(head, (A, b)))
        store(held, (CHUNK + 1, b), zero)
    offset = lane_sum(start) - centre
    for chunk in range(first, end, CHUNK):
        count = min(CHUNK, end - chunk)
        for k in range(count):
            s = np.uint64(chunk + k)
            key, change = o.keys[s], zero
            for b in range(blocks):
                c = inverted(load(o.tails, (key, b)) + load(head, (A, b)))
                store(held, (k, b), c)
                if way & FORWARD:
                    change += (load(o.slopes, (key, b)) - load(held, (CHUNK, b))) * conj(c)
            if way & FORWARD:
                value = lane_sum(change) + (offset - o.offsets[key])
            else:
                value = u[s] if len(u) else 1.0 + 0.0j
            if way == FORWARD:
                u[s] = value
            value = complex(o.weights[s] * value.real, o.weights[s] * value.imag)
            amounts[2**TAIL + k], total = value, total + value
            amounts[key] += value
        for b in range(blocks if way & BACKWARD else 0):
            gathered = load(held, (CHUNK + 1, b))
            for k in range(np.uint64(count)):
                key = o.keys[np.uint64(chunk + k)]
                term = fill(head, amounts[np.uint64(2**TAIL + k)]) * load(held, (k, b))
                store(table, (key, b), load(table, (key, b)) + term)
                gathered += term
            store(held, (CHUNK + 1, b), gathered)
            if not len(u):
                sizes = zero
                for k in range(count):
                    sizes += load(held, (k, b)) * conj(load(held, (k, b)))
                squares += sizes * (load(head, (A, b)) * conj(load(head, (A, b))))
    for b in range(blocks):
        gathered = two * conj(load(head, (A, b))) * load(held, (CHUNK + 1, b))
        store(head, (SUM, b), fill(head, total) - gathered)
    if not len(u):
        o.squares[task] += lane_sum(squares).real
    return total


@parallel
@routine
def _task(task: int, o: Summed, v: np.ndarray, u: np.ndarray, way: int, centre: complex) -> None:
    table, head, out, amounts = o.tables[task], o.heads[task], o.partial[task], o.amounts[task]
    first, end = task * len(o.keys) // TASKS, (task + 1) * len(o.keys) // TASKS
    sites, total, kept = len(head) - 1, 0.0j, 0
    clear(table)
    clear(out)
    for key in range(len(table)):
        amounts[key] = 0
    for b in range(v.shape[1]):
        store(head, (0, A, b), load(o.turns, (len(o.turns) - 1, b)))
        store(head, (0, SHIFT, b), load(v, (len(v) - 1, b)))
        store(head, (0, SUM, b), fill(v, 0.0))
    o.squares[task] = 0
    while first < end:
        stop = first + 1
        while stop < end and o.shared[stop] == sites:
            stop += 1
        _open_head(o.spins[first], kept, o.turns, v, head)
        total += _run(o, task, first, stop, u, way, centre)
        kept = int(o.shared[stop]) if stop < end else 0
        _close_head(o.spins[first], kept, head, out)
        first = stop
    for b in range(v.shape[1]):
        store(out, (len(out) - 1, b), load(head, (0, SUM, b)))
        for key in range(len(table)):
            half = conj(load(o.tails, (key, b))) * load(table, (key, b))
            store(table, (key, b), half + half - fill(v, amounts[key]))
    fold_group(table, 0, sites, TAIL, out)
    o.totals[task] = total


@lean_kernel
def multiply(o: Summed, v: np.ndarray, u: np.ndarray, way: int) -> None:
    """As `products.product`, but `BOTH` leaves u alone, and an empty u stands for ones."""
    tabulate_group(v, len(v) - 1 - TAIL, TAIL, o.slopes, 0)
    for key in range(len(o.slopes)):
        total = fill(v, 0.0)
        for b in range(v.shape[1]):
            shift = load(o.slopes, (key, b))
            store(o.slopes, (key, b), (shift + shift) * load(o.tails, (key, b)))
            total += shift
        o.offsets[key] = lane_sum(total)
    _task(TASKS, (o, v, u, way, dot(o.mean, v)))
    if way & BACKWARD:
        add_tasks(o.partial, o.totals, o.mean, v)

"""Products with the log-derivatives O = (x, 1) ⊗ (tanh χ, 1), which are never stored.

With a vector of parameters laid out as an (N+1) × (M+1) block V,

    (O v)_s = Σ_j (x_s V)_j t_sj,        (O† u)_ij = Σ_s x_si t*_sj u_s.

The spins are ±1, so x V needs no multiplication. Split the sites into groups of a few `bits`,
and tabulate each group's signed sums of rows of V: then x V is one table row a group. O† is the
same thing backwards: add t* u to those rows, then fold the tables. One pass over the samples
handles four groups, so that its tables stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, lean_kernel, routine
from ..compiler.simd import conj, empty, fill, lane_sum, load, prefetch, store
from ..compiler.threads import THREADS, parallel

FORWARD, BACKWARD, BOTH = np.arange(1, 4)  # Plain ints would each compile a kernel of their own.
GROUPS = 4
TABLE_BYTES = 400_000
AHEAD = 8  # Samples by which tanh is fetched early; the tables hide the pattern from the CPU.
BATCH = 4096  # Samples that go forward and back while their tanh is still in cache.


class Derivatives(NamedTuple):
    """O on weighted samples in one precision, with room to work for each parallel task."""

    keys: np.ndarray  # (passes, samples, GROUPS): the table rows of each sample
    tanh: np.ndarray  # (samples, blocks) packs
    weights: np.ndarray
    mean: np.ndarray  # ⟨O⟩*, as an (N+1, blocks) block of packs
    tables: np.ndarray  # (tasks, GROUPS × 2^bits, blocks) packs
    partial: np.ndarray  # (tasks, N+1, blocks) packs
    totals: np.ndarray  # (tasks,)

    def replaced(self, tanh: np.ndarray, weights: np.ndarray) -> Derivatives:
        """The same spins with other columns and weights, and a mean of zero."""
        blocks, dtype = tanh.shape[1], tanh.dtype.type
        mean, tables, partial = (
            empty((*a.shape[:-2], blocks), dtype) for a in (self.mean, self.tables, self.partial)
        )
        mean[:] = 0
        return Derivatives(self.keys, tanh, weights, mean, tables, partial, self.totals)


def derivatives(spins: np.ndarray, weights: np.ndarray, tanh: np.ndarray) -> Derivatives:
    """O from the spins and from tanh χ in double precision."""
    (count, sites), blocks = spins.shape, tanh.shape[1]
    # The tasks depend on the problem alone, so that sums are the same on any number of threads.
    tasks = min(16, 2 ** max(1, (count // 1024).bit_length() - 1))
    tasks = tasks if count * blocks > 2000 else 1  # Too little work to wake a thread for.
    batch = min(BATCH, count / tasks)
    fitting = [bits for bits in range(1, 9) if (GROUPS << bits) * blocks * 64 <= TABLE_BYTES]
    bits = min(fitting or [1], key=lambda b: -(-sites // (GROUPS * b)) * (batch + 2 * 2**b))
    keys = np.empty((-(-sites // (GROUPS * bits)), count, GROUPS), np.uint16)
    _fill_keys(spins, bits, keys)
    mean, partial = empty((sites + 1, blocks)), empty((tasks, sites + 1, blocks))
    tables = empty((tasks, GROUPS << bits, blocks))
    o = Derivatives(keys, tanh, weights, mean, tables, partial, np.empty(tasks, complex))
    mean[:] = 0
    with THREADS:
        multiply(o, mean, np.ones(count, complex), BACKWARD)
    return o


@lean_kernel
def _fill_keys(spins: np.ndarray, bits: int, keys: np.ndarray) -> None:
    for group in range(len(keys) * GROUPS):
        rows = keys[group // GROUPS, :, group % GROUPS]
        for s in range(len(spins)):
            rows[s] = group % GROUPS << bits
        for bit in range(min(bits, spins.shape[1] - group * bits)):
            column = spins[:, group * bits + bit]
            for s in range(len(spins)):
                rows[s] += np.int64(column[s] < 0) << bit


@inline
def _bits(table: np.ndarray) -> int:
    bits = 1
    while GROUPS << bits < len(table):
        bits += 1
    return bits


@inline
def tabulate_group(v: np.ndarray, site: int, width: int, table: np.ndarray, top: int) -> None:
    """Row `top` + k is Σ ±V_i over `width` sites, with − where k has a bit set. Site 0 brings b."""
    for b in range(v.shape[1]):
        total = load(v, (len(v) - 1, b)) if site == 0 else fill(v, 0.0)
        for bit in range(width):
            total += load(v, (site + bit, b))
        store(table, (top, b), total)
    for bit in range(width):
        for k in range(top, top + (1 << bit)):
            for b in range(v.shape[1]):
                row = load(v, (site + bit, b))
                store(table, (k + (1 << bit), b), load(table, (k, b)) - (row + row))


@inline
def fold_group(table: np.ndarray, top: int, site: int, width: int, out: np.ndarray) -> None:
    """Add the transpose of `tabulate_group` to `out`."""
    for bit in range(width - 1, -1, -1):
        for k in range(top, top + (1 << bit)):
            for b in range(out.shape[1]):
                up, down = load(table, (k, b)), load(table, (k + (1 << bit), b))
                store(table, (k, b), up + down)
                store(out, (site + bit, b), load(out, (site + bit, b)) + (up - down))
    if site == 0:
        for b in range(out.shape[1]):
            store(out, (len(out) - 1, b), load(out, (len(out) - 1, b)) + load(table, (top, b)))


@routine
def _tabulate(v: np.ndarray, first_group: int, table: np.ndarray) -> None:
    bits = _bits(table)
    for g in range(GROUPS):
        site = (first_group + g) * bits
        tabulate_group(v, site, min(bits, len(v) - 1 - site), table, g << bits)


@routine
def _fold(table: np.ndarray, first_group: int, out: np.ndarray) -> None:
    bits = _bits(table)
    for g in range(GROUPS):
        site = (first_group + g) * bits
        fold_group(table, g << bits, site, min(bits, len(out) - 1 - site), out)


@routine
def _forward(keys: np.ndarray, tanh: np.ndarray, table: np.ndarray, values: np.ndarray) -> None:
    """u_s += Σ_j (table rows of s)_j t_sj."""
    for s in range(len(values)):
        k0, k1, k2, k3 = keys[s, 0], keys[s, 1], keys[s, 2], keys[s, 3]
        total = fill(tanh, 0.0)
        for b in range(table.shape[1]):
            row = load(table, (k0, b)) + load(table, (k1, b))
            row += load(table, (k2, b)) + load(table, (k3, b))
            total += row * load(tanh, (s, b))
            prefetch(tanh, (s + AHEAD, b))
        values[s] += lane_sum(total)


@routine
def _backward(
    keys: np.ndarray, tanh: np.ndarray, table: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> None:
    """(table rows of s)_j += w_s u_s t*_sj."""
    for s in range(len(values)):
        k0, k1, k2, k3 = keys[s, 0], keys[s, 1], keys[s, 2], keys[s, 3]
        u = fill(tanh, complex(weights[s] * values[s].real, weights[s] * values[s].imag))
        for b in range(table.shape[1]):
            term = u * conj(load(tanh, (s, b)))
            prefetch(tanh, (s + AHEAD, b))
            store(table, (k0, b), load(table, (k0, b)) + term)
            store(table, (k1, b), load(table, (k1, b)) + term)
            store(table, (k2, b), load(table, (k2, b)) + term)
            store(table, (k3, b), load(table, (k3, b)) + term)


@routine
def clear(packs: np.ndarray) -> None:
    for i in range(packs.shape[0]):
        for b in range(packs.shape[1]):
            store(packs, (i, b), fill(packs, 0.0))


@routine
def dot(a: np.ndarray, b: np.ndarray) -> complex:
    """a† b for two blocks."""
    total = fill(a, 0.0)
    for i in range(a.shape[0]):
        row = fill(a, 0.0)
        for j in range(a.shape[1]):
            row += load(b, (i, j)) * conj(load(a, (i, j)))
        total += row
    return complex(lane_sum(total))


@routine
def combine(out: np.ndarray, a: np.ndarray, factor: complex, b: np.ndarray) -> None:
    """out = a + factor × b for blocks."""
    scale = fill(out, factor)
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            store(out, (i, j), load(a, (i, j)) + scale * load(b, (i, j)))


@routine
def add_tasks(partial: np.ndarray, totals: np.ndarray, mean: np.ndarray, out: np.ndarray) -> None:
    """⟨O† u⟩ − ⟨O†⟩⟨u⟩, from each task's share of ⟨O† u⟩ and of ⟨u⟩."""
    total = 0.0j
    for task in range(len(totals)):
        total += totals[task]
    combine(out, partial[0], -total, mean)
    for task in range(1, len(totals)):
        combine(out, out, 1.0 + 0.0j, partial[task])


@parallel
@routine
def _task(
    task: int, o: Derivatives, v: np.ndarray, u: np.ndarray, way: int, centre: complex
) -> None:
    table, out, total = o.tables[task], o.partial[task], 0.0j
    count, tasks = len(o.weights), len(o.tables)
    end = (task + 1) * count // tasks
    if way & BACKWARD:
        clear(out)
    for start in range(task * count // tasks, end, BATCH):
        stop = min(end, start + BATCH)
        tanh, values, weights = o.tanh[start:stop], u[start:stop], o.weights[start:stop]
        if way & FORWARD:
            for s in range(len(values)):
                values[s] = -centre
            for p in range(len(o.keys)):
                _tabulate(v, p * GROUPS, table)
                _forward(o.keys[p, start:stop], tanh, table, values)
        if way & BACKWARD:
            for p in range(len(o.keys)):
                clear(table)
                _backward(o.keys[p, start:stop], tanh, table, values, weights)
                _fold(table, p * GROUPS, out)
            for s in range(len(values)):
                total += complex(weights[s] * values[s].real, weights[s] * values[s].imag)
    o.totals[task] = total


@routine
def product(o: Derivatives, v: np.ndarray, u: np.ndarray, way: int) -> None:
    """`FORWARD` sets u = (O − ⟨O⟩) v. `BACKWARD` sets v = ⟨O† u⟩ − ⟨O†⟩⟨u⟩. `BOTH` gives S v.

    Centring both ways keeps single precision accurate when ⟨O⟩ is large.
    """
    _task(len(o.tables), (o, v, u, way, dot(o.mean, v)))
    if way & BACKWARD:
        add_tasks(o.partial, o.totals, o.mean, v)


@lean_kernel
def multiply(o: Derivatives, v: np.ndarray, u: np.ndarray, way: int) -> None:
    """`product`, for Python to call."""
    product(o, v, u, way)

"""Graphs on which spins live."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array, eye_array, triu
from scipy.sparse.csgraph import connected_components

from ..limits import require_memory, site_index, whole
from . import tiling

Periodic = bool | Sequence[bool]


class Lattice:
    """An undirected graph on the sites 0 … `sites` − 1.

    Args:
        sites: The number of sites.
        edges: Any collection of pairs: a list, an array or a NetworkX edge view (after
            `convert_node_labels_to_integers`). Each pair is one bond, in the order given, and may
            appear only once.

    Attributes:
        shape: For the named lattices, the number of unit cells along each axis. Otherwise None.
        periodic: Whether the lattice wraps round; one value for each axis if they differ.

    Example:
        >>> kite = Lattice(4, [(0, 1), (1, 2), (2, 0), (2, 3)])
    """

    shape: tuple[int, ...] | None = None
    periodic: bool | tuple[bool, ...] = False
    _tiling: tiling.Tiling | None = None

    def __init__(self, sites: int, edges: Iterable[Any]) -> None:
        self.sites = _count(sites)
        bonds: dict[frozenset[int], list[int]] = {}
        for edge in edges:
            if not hasattr(edge, "__len__") or len(edge) != 2:
                raise ValueError(
                    f"Edge {edge!r} is not a pair of sites. For a graph, pass graph.edges."
                )
            pair = [site_index(site, self.sites, f"edge {edge}") for site in edge]
            if pair[0] == pair[1]:
                raise ValueError(f"Edge {edge} joins a site to itself.")
            if frozenset(pair) in bonds:
                raise ValueError(f"Edge {edge} appears twice. List each bond once.")
            bonds[frozenset(pair)] = pair
        self.edges = np.array(list(bonds.values()), dtype=np.int64).reshape(-1, 2)
        self.edges.flags.writeable = False

    @property
    def positions(self) -> np.ndarray | None:
        """The (x, y) of each site of a named lattice, whose bonds have length 1. Otherwise None."""
        return self._tiling.positions() if self._tiling else None

    def neighbours(self, k: int) -> Lattice:
        """Join each site to its k-th neighbours.

        On a named lattice these lie at the k-th shortest distance, measured the short way round
        where it is periodic. On any other graph they are k bonds away. A pair is bonded once,
        even if two ways round are equally short.

        Args:
            k: 1 for nearest neighbours, 2 for next-nearest, and so on.

        Returns:
            A plain graph on the same sites, with only those bonds.

        Example:
            >>> grid = square(4)
            >>> len(grid.neighbours(2).edges)  # the diagonals, as in the J1–J2 model
            32
        """
        k = whole(k, "k", least=1)
        pairs = self._tiling.shell(k) if self._tiling else self._bonds_away(k)
        if not pairs:
            raise ValueError(f"{self} is too small to have neighbours of order {k}.")
        return Lattice(self.sites, pairs)

    def _bonds_away(self, k: int) -> list[tuple[int, int]]:
        n, (i, j) = self.sites, self.edges.T
        step = coo_array((np.ones(2 * len(i), bool), (np.r_[i, j], np.r_[j, i])), shape=(n, n))
        shell = seen = eye_array(n, dtype=bool, format="csr")
        for _ in range(min(k, n)):
            shell = shell @ step > seen
            seen = seen + shell
        return sorted(zip(*(ends.tolist() for ends in triu(shell).nonzero())))

    def sublattice(self) -> np.ndarray:
        """Split a bipartite graph in two, so that each bond joins the halves.

        Returns:
            A mask of the sites in one half.
        """
        # In the graph's double cover, a site meets its own copy only around an odd cycle.
        n, (i, j) = self.sites, self.edges.T
        sites, copies = np.r_[i, j], np.r_[j, i] + n
        cover = coo_array((np.ones(len(sites)), (sites, copies)), shape=(2 * n, 2 * n))
        even, odd = connected_components(cover, directed=False)[1].reshape(2, n)
        if (even == odd).any():
            raise ValueError("The lattice has a cycle of odd length, so it is not bipartite.")
        return even > odd

    def __repr__(self) -> str:
        return f"Lattice({self.sites} sites, {len(self.edges)} edges)"


def chain(sites: int, periodic: Periodic = True) -> Lattice:
    """A ring of spins, or an open chain. A ring of two has one bond, not two.

    Args:
        sites: The number of spins.
        periodic: True for a ring, False for open ends.

    Returns:
        The lattice, numbered along its length.
    """
    return _tiled(tiling.CHAIN, (_count(sites),), periodic)


def square(rows: int, columns: int | None = None, periodic: Periodic = True) -> Lattice:
    """A square lattice. A side of two is not bonded twice.

    Args:
        rows: The number of rows.
        columns: The number of columns, by default the same.
        periodic: True for a torus, False for open edges, or one of each for a cylinder:
            `(True, False)` joins the last row to the first.

    Returns:
        `rows` × `columns` sites, numbered row by row.

    Example:
        >>> square(3, 4, periodic=(True, False))
        Lattice(12 sites, 21 edges)
    """
    return _plane(tiling.SQUARE, rows, columns, periodic)


def triangular(rows: int, columns: int | None = None, periodic: Periodic = True) -> Lattice:
    """A triangular lattice: a square one with a bond from each (r, c) to (r + 1, c − 1).

    Args:
        rows: The number of rows.
        columns: The number of columns, by default the same.
        periodic: True for a torus, False for open edges, or one of each for a cylinder:
            `(True, False)` joins the last row to the first.

    Returns:
        A rhombus of `rows` × `columns` sites, numbered row by row.
    """
    return _plane(tiling.TRIANGULAR, rows, columns, periodic)


def honeycomb(rows: int, columns: int | None = None, periodic: Periodic = True) -> Lattice:
    """A honeycomb lattice, with two sites in each unit cell.

    Args:
        rows: The number of rows of cells.
        columns: The number of columns, by default the same.
        periodic: True for a torus, False for open edges, or one of each for a cylinder:
            `(True, False)` joins the last row to the first.

    Returns:
        2 × `rows` × `columns` sites, numbered cell by cell and row by row.
    """
    return _plane(tiling.HONEYCOMB, rows, columns, periodic)


def kagome(rows: int, columns: int | None = None, periodic: Periodic = True) -> Lattice:
    """A kagome lattice, with a triangle of sites in each unit cell.

    Args:
        rows: The number of rows of cells.
        columns: The number of columns, by default the same.
        periodic: True for a torus, False for open edges, or one of each for a cylinder:
            `(True, False)` joins the last row to the first.

    Returns:
        3 × `rows` × `columns` sites, numbered cell by cell and row by row.
    """
    return _plane(tiling.KAGOME, rows, columns, periodic)


def as_lattice(lattice: object) -> Lattice:
    """Return `lattice`, or say that it is not one."""
    if not isinstance(lattice, Lattice):
        raise TypeError(f"Expected a lattice, such as nqsbook.chain(10), not {lattice!r}.")
    return lattice


def _count(sites: int) -> int:
    sites = whole(sites, "The number of sites", least=1)
    require_memory(1000 * sites, f"A lattice of {sites:,} sites", "Use a smaller one.")
    return sites


def _plane(cell: tiling.Cell, rows: int, columns: int | None, periodic: Periodic) -> Lattice:
    if isinstance(columns, bool | np.bool_):
        raise ValueError(f"The second argument is columns. Write periodic={columns}.")
    columns = rows if columns is None else columns
    shape = whole(rows, "rows", least=1), whole(columns, "columns", least=1)
    return _tiled(cell, shape, periodic)


def _tiled(cell: tiling.Cell, shape: tuple[int, ...], periodic: Periodic) -> Lattice:
    sites = _count(math.prod(shape) * len(cell.places))
    given = np.asarray(periodic, object)
    if given.shape not in [(), (len(shape),)] or not all(x in (False, True) for x in given.flat):
        each = ", or a pair of them such as (True, False)" if len(shape) > 1 else ""
        raise ValueError(f"periodic must be True or False{each}, not {periodic!r}.")
    wraps = tuple(map(bool, np.broadcast_to(given, len(shape))))
    tiles = tiling.Tiling(cell, shape, wraps)
    lattice = Lattice(sites, tiles.shell(1))
    lattice.shape, lattice._tiling = shape, tiles
    lattice.periodic = wraps if len(set(wraps)) > 1 else wraps[0]
    return lattice

"""Lattices against NetworkX's graphs, and the rule for a side of two."""

import networkx as nx
import numpy as np
import pytest

import nqsbook as nq


def bonds(edges):
    return sorted(tuple(sorted(map(int, edge))) for edge in edges)


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("rows, columns", [(1, 5), (2, 2), (2, 5), (3, 4), (4, 4)])
def test_square_lattices_are_numbered_row_by_row(rows, columns, periodic):
    graph = nx.grid_2d_graph(rows, columns, periodic=periodic)
    expected = [(a * columns + b, c * columns + d) for (a, b), (c, d) in graph.edges]
    assert bonds(nq.square(rows, columns, periodic).edges) == bonds(expected)


def test_chains():
    assert bonds(nq.chain(5).edges) == bonds(nx.cycle_graph(5).edges)
    assert bonds(nq.chain(5, periodic=False).edges) == bonds(nx.path_graph(5).edges)
    assert nq.chain(1).edges.shape == (0, 2)


def test_a_side_of_two_has_one_bond():
    assert nq.ground_energy(nq.transverse_ising(nq.chain(2), 1)) == pytest.approx(-2.236068)
    assert len(nq.square(2, 5).edges) == 2 * 5 + 5


@pytest.mark.parametrize("form", [np.array, iter, lambda e: nx.Graph(e).edges, np.float64])
def test_edges_in_any_container(form):
    edges = [[0, 1], [1, 2], [2, 0], [2, 3]]
    assert nq.xxz(nq.Lattice(4, form(edges))) == nq.xxz(nq.Lattice(4, edges))


@pytest.mark.parametrize("seed", range(20))
def test_sublattice_exists_exactly_for_bipartite_graphs(seed):
    graph = nx.gnm_random_graph(9, 8, seed=seed)
    lattice = nq.Lattice(9, graph.edges)
    if nx.is_bipartite(graph):
        assert (lattice.sublattice()[lattice.edges].sum(axis=1) == 1).all()
    else:
        with pytest.raises(ValueError, match="not bipartite"):
            lattice.sublattice()


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: nq.Lattice(3, [(0, 3)]), r"Site 3 of edge \(0, 3\) is out of range"),
        (lambda: nq.Lattice(3, [(0, -1)]), "out of range"),
        (lambda: nq.Lattice(3, [(1, 1)]), "to itself"),
        (lambda: nq.Lattice(3, [(0, 1), (1, 0)]), "twice"),
        (lambda: nq.Lattice(3, [(0, 1, 2)]), "not a pair"),
        (lambda: nq.Lattice(10**12, []), "GB"),
        (lambda: nq.square(10**6), "GB"),
        (lambda: nq.square(4, False), "periodic=False"),
        (lambda: nq.chain(2.5), "whole number"),
    ],
)
def test_bad_lattices_name_their_fault(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()

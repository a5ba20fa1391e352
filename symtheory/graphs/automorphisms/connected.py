"""Work on a graph one connected component at a time, and only once for all its copies."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from symtheory._core.types import Ints
from symtheory.graphs.automorphisms.bliss import Bliss, searched_symmetries
from symtheory.graphs.automorphisms.coloured import ColouredGraph
from symtheory.graphs.graph import Graph
from symtheory.groups import symmetric, wreath_product
from symtheory.groups.permutations.action import Action, joined
from symtheory.groups.permutations.permutation_group import group_of, structure_of
from symtheory.groups.permutations.structures.structure import Product


def component_symmetries(graph: ColouredGraph) -> Product:
    """The product of Aut(C) wr S_m, over the components C that there are m copies of."""
    factors = []
    for component, copies in _isomorphic_components(graph):
        structure = searched_symmetries(component)
        if len(copies) > 1:
            structure = structure_of(wreath_product(group_of(structure), symmetric(len(copies))))
        if structure.action.moves:
            factors.append((joined(copies), structure))
    moves = (move.relabelled(nodes) for nodes, factor in factors for move in factor.action.moves)
    return Product(Action(graph.size, tuple(moves)), tuple(factors))


def _isomorphic_components(graph: ColouredGraph) -> Iterator[tuple[ColouredGraph, list[Ints]]]:
    """Each component that may move, with the nodes of each of its copies, matched place by place."""
    by_colours = defaultdict(list)
    for nodes, component in graph.components(np.bincount(graph.colours)[graph.colours] > 1):
        by_colours[np.sort(component.colours).tobytes()].append((nodes, component))
    for alike in by_colours.values():
        found: dict[tuple[bytes, ...], tuple[ColouredGraph, list[Ints]]] = {}
        for nodes, component in alike:
            if len(alike) > 1:
                nodes, component = _in_canonical_order(nodes, component)
            found.setdefault(component.content, (component, []))[1].append(nodes)
        yield from found.values()


def _in_canonical_order(nodes: Ints, component: ColouredGraph) -> tuple[Ints, ColouredGraph]:
    order: Ints = np.argsort(component.colours)
    if not np.diff(component.colours[order]).all():
        order = Bliss(component).canonical_order()
    return nodes[order], component.on(order)


def canonical_order(graph: Graph) -> Ints:
    """The nodes in an order that gives the same adjacency matrix however they were numbered."""
    coloured = ColouredGraph.of(graph, tolerance=0).pruned()
    has_arcs = coloured.degrees + np.bincount(coloured.columns, minlength=graph.size) > 0
    lone = np.flatnonzero(~has_arcs)
    ordered = [_in_canonical_order(*found) for found in coloured.components(has_arcs)]
    ordered.sort(key=lambda found: found[1].content)
    return joined([lone[np.argsort(coloured.colours[lone], kind="stable")], *(nodes for nodes, _ in ordered)])

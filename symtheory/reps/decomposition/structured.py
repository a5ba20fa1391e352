"""The irreducibles of a permutation group's nodes, read from its structure with no N x N matrix.

A structure is taken apart down to clusters, grids, rings and a few small orbits. The irreducibles of each such piece
are then spread over all the nodes that stand for its points. The trivial irreducible is left out throughout.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import singledispatch

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_entries
from symtheory._core.types import Ints, Mask, Sparse
from symtheory.groups.permutations.action import Action, cells, inverse, joined, numbered, runs
from symtheory.groups.permutations.structures.grids import Grid, grid_of
from symtheory.groups.permutations.structures.shuffles import Shuffles
from symtheory.groups.permutations.structures.structure import Product, Structure, Wreath
from symtheory.reps.decomposition.alike import Alike, Transform, merged
from symtheory.reps.decomposition.splitting import split_by_orbit

_FEW_WAVES = 32  # so many are written out, which is quicker than a transform


@dataclass(frozen=True, eq=False)
class Spread:
    """Some of the `size` nodes, each standing for one of the `points` of a structure within the group.

    The nodes of one point differ in three ways. Other `owners` are moved independently, and so give other
    irreducibles. Other `orbits` give further copies. Other `runs` are moved onto each other, and so give further
    coordinates. Nodes that differ in none of these share a value.
    """

    size: int
    nodes: Ints
    points: Ints
    owners: Ints
    orbits: Ints
    runs: Ints

    @staticmethod
    def of(action: Action) -> Spread:
        nodes = np.arange(action.degree)
        return Spread(action.degree, nodes, nodes, 0 * nodes, action.orbit_labels.astype(np.intp), 0 * nodes)

    def __getitem__(self, chosen: Ints | Mask) -> Spread:
        labels = self.nodes, self.points, self.owners, self.orbits, self.runs
        return Spread(self.size, *(each[chosen] for each in labels))

    def through(self, points: Ints) -> Spread:
        """Let each point stand in turn for one of another structure."""
        return replace(self, points=points[self.points])

    def within(self, runs: Ints, owners: Ints) -> Spread:
        """Tell the nodes apart by a further run and owner of each point."""
        runs, owners = runs[self.points], owners[self.points]
        return replace(self, runs=numbered(self.runs, runs), owners=numbered(self.owners, owners))

    def cells(self) -> tuple[Ints, Spread]:
        """Number the nodes' owners, orbits and runs together, and return one node of each number."""
        numbers = numbered(self.owners, self.orbits, self.runs)
        return numbers, self[np.unique(numbers, return_index=True)[1]]


@singledispatch
def irreducibles(structure: Structure, spread: Spread) -> Iterator[Alike]:
    """Yield the nontrivial irreducibles of a structure's points, spread over the nodes."""
    return of_action(structure.action, spread)


@irreducibles.register
def _(product: Product, spread: Spread) -> Iterator[Alike]:
    owner, name = product._places
    by_factor, by_action = cells(owner[spread.points] + 1)[1:], defaultdict(list)
    for (_, factor), chosen in zip(product.factors, by_factor, strict=True):
        moves = tuple((move.support.tobytes(), move.images.tobytes()) for move in factor.action.moves)
        by_action[factor.action.degree, moves].append((factor, chosen))
    for same in by_action.values():
        inside = spread[joined(chosen for _, chosen in same)].within(owner * 0, owner)
        yield from irreducibles(same[0][0], inside.through(name))


@irreducibles.register
def _(wreath: Wreath, spread: Spread) -> Iterator[Alike]:
    run, place = np.divmod(np.arange(wreath.action.degree), wreath.base.action.degree)
    yield from irreducibles(wreath.top, spread.through(run))
    in_each_run = spread.within(run, wreath.top.action.orbit_labels[run])
    yield from irreducibles(wreath.base, in_each_run.through(place))


@irreducibles.register
def _(clusters: Shuffles, spread: Spread) -> Iterator[Alike]:
    """Split the values into each cluster's deviations, and the means, which the quotient moves."""
    labels, quotient = clusters.labels, clusters.on_clusters
    sizes = np.bincount(labels)
    index = runs(0 * sizes, sizes)[inverse(np.argsort(labels, kind="stable"))]
    yield from deviations(spread, labels, quotient.action.orbit_labels[labels], index, sizes[labels])
    yield from irreducibles(quotient, spread.through(labels))


def deviations(spread: Spread, family: Ints, orbit: Ints, index: Ints, count: Ints) -> Iterator[Alike]:
    """Yield an irreducible for each `orbit` of families whose members are shuffled: the deviations from their means.

    Each point is in the member with some `index`, of so many as `count`, of its `family`.
    """
    counts = count[spread.points]
    for size in np.unique(counts[counts > 1]).tolist():
        inside = spread[counts == size].within(family, orbit).through(index)
        yield from _spread_out(Alike((_haar_wavelets(size),), 1, size - 1), inside)


def of_action(action: Action, spread: Spread) -> Iterator[Alike]:
    """Decompose one orbit of each kind, since those that the group moves alike only give further copies."""
    models = _models(action)
    kept = np.unique(models[action.orbit_sizes > 1])
    if not len(kept):
        return
    spread = spread[action.orbit_sizes[spread.points] > 1].through(np.searchsorted(kept, models))
    action = action.restricted(kept)
    if grid := grid_of(action):
        yield from _of_grid(grid, spread.through(inverse(grid.points.ravel())))
    else:
        for alike in merged(Alike.of([part]) for part in split_by_orbit(action)):
            yield from _spread_out(alike, spread)


def _models(action: Action) -> Ints:
    """Return for each point its counterpart in the first orbit that the generators move alike."""
    models, orbit, sizes = np.arange(action.degree), action.orbit_labels, action.orbit_sizes
    is_waiting = (sizes > 1) & (np.bincount(sizes)[sizes] > sizes)
    generators = list(action.dense()) if is_waiting.any() else []
    while is_waiting.any():
        # Any point of an orbit of this size may be the root's counterpart. All are carried along with it.
        root = int(is_waiting.argmax())
        candidates = np.flatnonzero(is_waiting & (sizes == sizes[root]))
        require_entries(len(candidates) * int(sizes[root]), "comparing the orbits", "use fewer nodes")
        images, reached, fits = {root: candidates}, [root], np.ones(len(candidates), dtype=bool)
        for point in reached:
            for g in generators:
                if (image := int(g[point])) not in images:
                    images[image] = g[images[point]]
                    reached.append(image)
                fits &= images[image] == g[images[point]]
        chosen = np.flatnonzero(fits)[np.unique(orbit[candidates[fits]], return_index=True)[1]]
        for point, counterparts in images.items():
            models[counterparts[chosen]], is_waiting[counterparts[chosen]] = point, False
    return models


def _of_grid(grid: Grid, spread: Spread) -> Iterator[Alike]:
    """Yield an irreducible for each orbit of frequencies, together with their opposites.

    It is of complex type if those are another orbit, and then i turns each wave into its opposite.
    """
    sides, size = grid.points.shape, grid.points.size
    opposite = np.ravel_multi_index(tuple(-np.indices(sides)), sides, mode="wrap").ravel()
    orbit, identity = grid.orbits(of_waves=True), sparse.eye_array(size, format="csc")
    irreducible, signs = np.minimum(orbit, orbit[opposite]), np.sign(orbit[opposite] - orbit)
    dimension = np.bincount(irreducible)[irreducible]
    order = np.argsort(irreducible, kind="stable")[1:]
    for chosen in cells(numbered(dimension[order], signs[order] != 0)):
        waves, D = order[chosen], int(dimension[order[chosen[0]]])
        turned = [sparse.csc_array(identity[:, opposite[waves]] * signs[waves])] if signs[waves[0]] else []
        alike = Alike((identity[:, waves], *turned), len(waves) // D, D)
        if len(waves) > _FEW_WAVES:
            yield from _spread_out(alike, *_with_waves(spread, sides))
        else:
            written = replace(alike, waves=Transform(identity, sides, identity)).written_out()
            yield from _spread_out(written, spread)


def _with_waves(spread: Spread, sides: tuple[int, ...]) -> tuple[Spread, Transform]:
    """Give each cell of nodes a grid. Return the frequencies of all those grids as nodes, and their transform."""
    (cell, firsts), size = spread.cells(), math.prod(sides)
    places = cell * size + spread.points
    entries = np.bincount(places)[places] ** -0.5, (spread.nodes, places)
    nodes = np.arange(len(firsts.nodes) * size)
    to_nodes = sparse.csr_array(entries, shape=(spread.size, len(nodes)))
    frequencies = replace(firsts[nodes // size], size=len(nodes), nodes=nodes, points=nodes % size)
    return frequencies, Transform(to_nodes, sides, sparse.eye_array(len(nodes), format="csr"))


def _spread_out(local: Alike, spread: Spread, waves: Transform | None = None) -> Iterator[Alike]:
    """Give each cell of nodes its own column for each of the `local` ones, and sort those into irreducibles."""
    (cell, firsts), width = spread.cells(), local.bases[0].shape[1]
    tables = [basis.tocsr()[spread.points].tocoo() for basis in local.bases]
    keys, column = np.unique(cell[tables[0].row] * width + tables[0].col, return_inverse=True)
    lengths = np.sqrt(np.bincount(column, tables[0].data ** 2))
    of, own = firsts[keys // width], keys % width
    irreducible = numbered(of.owners, own // (width // local.count))
    copy = numbered(irreducible, of.orbits, own // local.dimension)
    dimension = np.bincount(copy)[copy]
    multiplicity = np.bincount(irreducible)[irreducible] // dimension
    kind = numbered(dimension, multiplicity)
    order = np.lexsort((own, of.runs, copy, kind))
    bases, place = [], inverse(order)
    for table in tables:
        column = np.searchsorted(keys, cell[table.row] * width + table.col)
        entries = table.data / lengths[column], (spread.nodes[table.row], place[column])
        bases.append(sparse.csc_array(entries, shape=(spread.size, len(keys))))
    for columns in cells(kind[order]):
        D, m = int(dimension[order[columns[0]]]), int(multiplicity[order[columns[0]]])
        parts = tuple(basis[:, columns[0] : columns[-1] + 1] if kind.any() else basis for basis in bases)
        yield Alike(parts, len(columns) // (m * D), D, waves=waves)


def _haar_wavelets(size: int) -> Sparse:
    """An orthonormal basis of the vectors with mean 0: each sets one half of an interval against the other."""
    levels = [np.array([[0, size]])]
    while len(levels[-1]):
        starts, stops = levels[-1].T
        halves = np.column_stack([starts, (starts + stops) // 2, (starts + stops) // 2, stops]).reshape(-1, 2)
        levels.append(halves[halves[:, 1] - halves[:, 0] > 1])
    starts, stops = np.concatenate(levels).T
    left, right = (stops - starts) // 2, (stops - starts + 1) // 2
    heights = np.column_stack([right, -left]) / np.sqrt(1.0 * left * right * (left + right))[:, None]
    values = np.repeat(heights.ravel(), np.column_stack([left, right]).ravel())
    ends = np.append(0, np.cumsum(stops - starts))
    return sparse.csc_array((values, runs(starts, stops - starts), ends), shape=(size, size - 1))

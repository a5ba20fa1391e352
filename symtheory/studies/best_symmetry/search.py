"""The best permutation group for a known Θ."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError, for_each_n, sample_sizes, whole_number
from symtheory._core.progress import Progress, tracked
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, as_estimator
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.coarsening.coarsening import hierarchy
from symtheory.graphs.graph import Graph, as_graph
from symtheory.groups import Group
from symtheory.groups.permutations.families import with_names
from symtheory.reps import Projection
from symtheory.search.proposals import Proposals
from symtheory.studies.arguments import Symmetries, named_symmetries
from symtheory.studies.best_symmetry.exhaustive import optima
from symtheory.studies.best_symmetry.one_output import all_partitions, closest_partitions
from symtheory.studies.best_symmetry.scoring import GroupScorer
from symtheory.theory.model import LinearModel, require_linear

MAX_EXHAUSTIVE_NODES = 7
MAX_NODES = 1000

_PENALTY_STEP = 1.5  # sample sizes whose penalties differ by less share one search


@dataclass(frozen=True)
class SearchResult:
    """The winners of a search. `best` names one at each n that has one, and `groups` holds the new ones."""

    groups: dict[str, Group]
    best: dict[int, str]
    is_exhaustive: bool
    is_approximate: bool
    incomplete: tuple[int, ...]
    """The sizes at which groups that might have won had no formula, and were left out."""

    @property
    def is_optimum(self) -> bool:
        return self.is_exhaustive and not self.incomplete

    @property
    def note(self) -> str:
        """A sentence on whether the winners are true optima."""
        notes = []
        if self.is_optimum:
            notes.append("Every permutation group was compared, so each winner is the true optimum.")
        if not self.is_exhaustive:
            notes.append(
                f"Past {MAX_EXHAUSTIVE_NODES} nodes the winners come from a search, and a better group may exist."
            )
        if self.incomplete:
            sizes = ", ".join(map(str, self.incomplete))
            notes.append(f"At n = {sizes} some groups have no formula, and were left out.")
        if self.is_approximate:
            notes.append("The risks that decided are approximate.")
        return " ".join(notes)


@for_each_n(list)
def best_symmetry(
    model: LinearModel,
    n: int,
    estimator: Estimator | str = "projected",
    *,
    graph: Any = None,
    approximate: bool = False,
    rng: Seed = 0,
    progress: bool | Progress = True,
) -> Group:
    """The permutation group of least predicted risk with n samples, for a square Θ or a vector, of up to 1,000 nodes.

    Up to 7 nodes it is the optimum over all groups. Beyond, it is **a search's result**: the best that was
    found among partitions and near-automorphisms. That is never worse than the automorphisms of Θ or of
    `graph`, or than the groups of `hierarchy(graph)`. Of groups with one projection it gives the largest.

    An estimator without a formula raises `NoClosedForm`. With few samples the tied fit has none for groups
    that leave it more weights than equations; those are left out, as `search_symmetries` reports.
    Several n give a list.

    >>> from symtheory import LinearModel
    >>> theta = [[5, 0, 1, 0], [0, 2, 0, 3], [1, 0, 5.1, 0], [0, 3, 0, 2]]
    >>> best_symmetry(LinearModel(theta), n=20).orbits
    [[0, 2], [1, 3]]
    """
    n = whole_number(n, "n")
    found = search_symmetries(
        model, n, estimator, graph=graph, approximate=approximate, rng=rng, progress=progress
    )
    return found.groups[found.best[n]]


def search_symmetries(
    model: LinearModel,
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
    *,
    graph: Any = None,
    candidates: Symmetries | None = None,
    approximate: bool = False,
    rng: Seed = 0,
    progress: bool | Progress = True,
) -> SearchResult:
    """`best_symmetry` at several sample sizes, with names for a `tradeoff`.

    The search also starts from the permutation groups among `candidates`. One that wins keeps its name.

    >>> from symtheory import LinearModel
    >>> search_symmetries(LinearModel([[1, 0], [0, 2]], sigma_noise=2), n=[10, 15, 40]).best
    {10: 'optimum at n = 10 to 15', 15: 'optimum at n = 10 to 15', 40: 'optimum at n = 40'}
    """
    model = _searchable(require_linear(model, "the search over all groups")).numeric()
    sizes = sorted(sample_sizes(n))
    graph = None if graph is None else _in_the_models_order(as_graph(graph), model)
    named = _permutation_groups(model, candidates)
    scorer = GroupScorer(model, as_estimator(estimator), approximate)
    sizes = scorer.decidable(sizes)
    scorer.enter(named.values())
    is_exhaustive = model.shape[0] <= MAX_EXHAUSTIVE_NODES
    if model.shape[1] < model.shape[0]:
        theta = model.dense_theta[:, 0]
        scorer.enter(all_partitions(len(theta)) if is_exhaustive else closest_partitions(theta))
        scorer.enter(_from_graph(graph))
    elif is_exhaustive:
        scorer.enter(optima(scorer, sizes, progress))
    else:
        given = [*named.values(), automorphisms(model.dense_theta), *_from_graph(graph)]
        _search(scorer, given, sizes, np.random.default_rng(rng), progress)
    winners = scorer.winners(sizes)
    incomplete = tuple(n for n in winners if n in scorer.incomplete)

    names: dict[int, str] = {}
    groups = {}
    for G in dict.fromkeys(winners.values()):
        won = [n for n in winners if winners[n] == G]
        name = next((name for name, H in named.items() if H == G), None)
        if name is None:
            kind = "optimum" if is_exhaustive and not incomplete else "searched"
            name = f"{kind} at n = {_runs(won, sizes)}"
            groups[name] = with_names(G, model.nodes or (None if graph is None else graph.nodes))
        names |= dict.fromkeys(won, name)
    return SearchResult(groups, dict(sorted(names.items())), is_exhaustive, scorer.is_approximate, incomplete)


def _searchable(model: LinearModel) -> LinearModel:
    d, k = model.shape
    if k not in (d, 1):
        raise ValueError(
            f"theta has shape {model.shape}, but the search permutes the same nodes on both sides and needs "
            "a square one, or a vector; for channels, use discover on data."
        )
    if d > MAX_NODES:
        raise TooLargeError(
            f"theta has {d:,} nodes, and the search takes up to {MAX_NODES:,}; "
            "compare the groups of hierarchy(graph) with tradeoff instead."
        )
    return model


def _in_the_models_order(graph: Graph, model: LinearModel) -> Graph:
    if graph.size != model.shape[0]:
        raise ValueError(
            f"the graph has {graph.size} nodes, but theta has {model.shape[0]}; pass theta's own graph."
        )
    rows = list(model.rows_of(graph.nodes))
    return graph if rows == sorted(rows) else graph.on(graph.nodes[node] for node in np.argsort(rows))


def _permutation_groups(model: LinearModel, candidates: Symmetries | None) -> dict[str, Group]:
    projections = model.projections(named_symmetries(candidates)) if candidates else {}
    return {
        name: Q.group for name, Q in projections.items() if _is_on_nodes(Q) and isinstance(Q.group, Group)
    }


def _is_on_nodes(Q: Projection) -> bool:
    return Q.is_natural or (Q.phi.is_natural and Q.shape[1] == 1 and Q.psi.acts_trivially)


def _from_graph(graph: Graph | None) -> list[Group]:
    """Return the groups of a graph's coarsenings. The last level's is the graph's automorphisms."""
    levels = () if graph is None else hierarchy(graph)
    return [G for level in levels for G in (level.cluster_group, level.group)]


def _search(
    scorer: GroupScorer,
    given: list[Group],
    sizes: list[int],
    rng: np.random.Generator,
    progress: bool | Progress,
) -> None:
    proposals = Proposals(scorer.model.dense_theta, given, rng)
    chain = proposals.chain()
    scorer.enter([*given, *chain])
    penalties: list[float] = []
    for penalty in sorted(scorer.penalty(chain, n) for n in sizes):
        if 0 < penalty < math.inf and (not penalties or penalty > _PENALTY_STEP * penalties[-1]):
            penalties.append(penalty)
    # The largest penalty comes first: its greedy path contains those of the smaller ones, which reuse it.
    for penalty in tracked(penalties[::-1], "searches", progress):
        scorer.enter(proposals.at(penalty))


def _runs(chosen: list[int], sizes: list[int]) -> str:
    """Write sizes as in "10 to 40, 300", where "to" covers all the sizes in between."""
    places = np.searchsorted(sizes, chosen)
    runs = np.split(np.array(chosen), np.flatnonzero(np.diff(places) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

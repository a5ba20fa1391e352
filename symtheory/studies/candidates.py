"""The symmetries that are compared on some nodes: those asked for, and the usual ones beside them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Floats
from symtheory.columns.layout import Layout
from symtheory.columns.names import are_ordered, some
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.coarsening.coarsening import hierarchy
from symtheory.graphs.graph import Graph
from symtheory.groups import CompactGroup, Group, alternating, group, symmetric, trivial
from symtheory.groups.permutations.families import with_names
from symtheory.kernels import Kernel
from symtheory.kernels.expansion import require_pair
from symtheory.reps import Projection, Representation, Symmetry, as_projection
from symtheory.reps.facts import outer_factors
from symtheory.studies.arguments import NO_SYMMETRY, distinct_names

Named: TypeAlias = tuple[str, Symmetry]
ASYMMETRY = 0.1  # the default Θ keeps this share of its asymmetric part, so the symmetry pays at first


@dataclass(frozen=True)
class Domain:
    """What the symmetries act on: the nodes of some inputs, and perhaps a graph whose weights have a tolerance."""

    inputs: Layout
    graph: Graph | None = None
    tolerance: float | None = None
    can_take: Callable[[Named], bool] = lambda named: True
    """Whether the fit can take one of the usual symmetries. Those that it cannot are left out."""

    def for_kernel(self, kernel: Kernel, say: Callable[[str], object]) -> "Domain":
        def can_take(named: Named) -> bool:
            try:
                require_pair(
                    kernel, as_projection(named[1]).channels(self.inputs.width // len(self.nodes), 1)
                )
            except TooLargeError:
                say(f"{named[0]} is left out, since it is too large for the {kernel.name} kernel.")
                return False
            return True

        return replace(self, can_take=can_take)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.inputs.nodes

    def group(self, spec: str) -> CompactGroup:
        """Read a group that acts on the nodes or, like "S16 outer O(3)", on all their channels."""
        G = group(spec)
        if G.degree not in (self.inputs.width, self.inputs.width // self.inputs.lags):
            G = group(spec, len(self.nodes))
        if not are_ordered(self.nodes) and _depends_on_order(G):
            raise ValueError(
                f"the group {spec!r} counts the nodes, and the graph's file does not fix their order "
                f"({some(self.nodes)}); list them in order with --nodes FILE."
            )
        return G

    def ambient_group(self, spec: str) -> Group:
        """Read a group whose subgroups are to be compared."""
        G = self.group(spec)
        if not isinstance(G, Group) or G.degree != len(self.nodes):
            raise ValueError(
                f"--subgroups needs a finite group of the nodes' permutations, and {spec} is none; "
                "name the subgroups that you want with --group."
            )
        return G

    def clusterings(self, counts: Iterable[int] | None = None) -> Iterator[Named]:
        """Yield the groups of the graph's nested clusterings, except those of one cluster and of single nodes."""
        if self.graph is None:
            raise ValueError("--coarsen and --levels find clusters in a graph; add --graph FILE.")
        for level in hierarchy(self.graph, counts):
            if 1 < len(level.sizes) < len(self.nodes):
                yield f"{len(level.sizes)} clusters", level.cluster_group

    def with_defaults(self, asked: Iterable[Named], *, has_subgroups: bool = False) -> dict[str, Symmetry]:
        """Add the trivial group, a graph's automorphisms, and S_N where the nodes may be interchangeable."""
        asked, size = list(asked), len(self.nodes)
        weakest, strongest = (NO_SYMMETRY, trivial(size)), (f"S{size}", symmetric(size))
        if self.graph is not None:
            own = "automorphisms", automorphisms(self.graph, tolerance=self.tolerance)
            return by_strength(
                [*filter(self.can_take, [weakest, own]), *asked, *filter(self.can_take, [strongest])]
            )
        # The coordinates that a rotation turns are no nodes to permute.
        rotates_nodes = any(
            isinstance(G, CompactGroup) and not isinstance(G, Group) and G.degree == size for _, G in asked
        )
        ends = [weakest] if has_subgroups or rotates_nodes else [weakest, strongest]
        return by_strength(
            [*(end for end in ends if all(end[1] != G for _, G in asked) and self.can_take(end)), *asked]
        )

    def named(self, symmetries: Mapping[str, Symmetry]) -> dict[str, Symmetry]:
        """Give the groups of the nodes those nodes' names, with which they are saved and drawn."""
        return {
            name: with_names(G, self.nodes) if isinstance(G, Group) and G.degree == len(self.nodes) else G
            for name, G in symmetries.items()
        }


def _depends_on_order(G: CompactGroup) -> bool:
    """Test whether a group becomes another when the nodes are renumbered."""
    factors = outer_factors(Representation(G))
    on_nodes = factors[0].group if factors else G
    return all(on_nodes != family(on_nodes.degree) for family in (symmetric, trivial, alternating))


def by_strength(named: Iterable[Named]) -> dict[str, Symmetry]:
    """Sort symmetries from the weakest to the strongest, by the share of all weights that each keeps."""

    def share_kept(pair: Named) -> float:
        Q = as_projection(pair[1])
        return Q.rank / (Q.shape[0] * Q.shape[1])

    return distinct_names(sorted(named, key=lambda pair: -share_kept(pair)))


def nearly_equivariant(G: CompactGroup) -> Floats:
    """Return a fixed random Θ whose part outside the equivariant maps is scaled down."""
    Q = Projection(G)
    require_entries(4 * G.degree**2, "a default Θ", "give a sparse one with --theta")
    random = np.random.default_rng(0).standard_normal(Q.shape) / G.degree**0.5
    equivariant = Q(random)
    return np.asarray(equivariant + ASYMMETRY * (random - equivariant))


def sizes_past_the_peak(d: int) -> list[int]:
    return [d + max(10, d // 4), 2 * d + 20, 4 * d + 60]

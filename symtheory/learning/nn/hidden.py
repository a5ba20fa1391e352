"""The design of a network's hidden layers."""

from collections.abc import Callable

from torch import Tensor

from symtheory._core.types import Ints
from symtheory.learning.nn.gates import Gate
from symtheory.learning.nn.monomials import needed_products
from symtheory.learning.nn.spaces import hidden_space, node_by_node, only_permutes
from symtheory.reps import Projection, Representation
from symtheory.reps.representation import on_same_generators


class Hidden:
    """A hidden channel holds, at each node, the `features` and then any scalars for their gates.

    Unless the inputs are an outer product, all of it counts as one node.
    """

    def __init__(
        self, Q: Projection, features: object, activation: Callable[[Tensor], Tensor], has_graph: bool
    ) -> None:
        self.Q = Q
        if features is None:
            self.nodes, self.local = node_by_node(Q)
            self.features = hidden_space(self.local, keeps_places=has_graph and self.nodes is None)
        else:
            self.nodes, self.local = None, Q
            self.features = on_same_generators(Q.phi, features)
        self.nonlinearity, self.space = activation, self.features
        if not only_permutes(self.features):
            gate = Gate(self.features, activation)
            self.nonlinearity, self.space = gate, gate.space

    @property
    def node_count(self) -> int:
        return 1 if self.nodes is None else self.nodes.dimension

    @property
    def parts(self) -> list[int]:
        """The sizes of the runs of coordinates that each hold one block for every node of a graph."""
        if self.nodes is None and isinstance(self.nonlinearity, Gate):
            return self.nonlinearity.sizes
        return [self.node_count * self.space.dimension]

    def everywhere(self, phi: Representation) -> Representation:
        return phi if self.nodes is None else self.nodes.outer(phi)

    def maps(self, count: int) -> list[Projection]:
        """Return the projections of `count` layers, from the inputs through the hidden channels to the outputs."""
        Q, space = self.Q, self.everywhere(self.space)
        if space is Q.phi:
            return [Q if Q.psi is space else Projection(space)] * (count - 1) + [Q]
        first = Projection(Q.phi, space)
        if not first.rank:
            raise ValueError("hidden has no irreducible in common with the inputs; add theirs to it.")
        return [first, *[Projection(space)] * (count - 2), Projection(space, Q.psi)]

    def products(self, degree: int | None) -> list[tuple[Ints, Projection]]:
        """Return, for each kind of product in the last layer, its factors at one node and its maps to the outputs."""
        needed = needed_products(Projection(self.space, self.local.psi), self.features, degree)
        return [(p.factors, Projection(self.everywhere(p.space), self.Q.psi)) for p in needed]

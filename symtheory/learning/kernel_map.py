"""A kernel fit between the columns of two tables."""

from dataclasses import dataclass, replace

import numpy as np

from symtheory._core.types import Floats
from symtheory.columns.layout import Layout
from symtheory.kernels.expansion import Expansion
from symtheory.learning.units import Arrangement


@dataclass(frozen=True, eq=False)
class KernelMap:
    """A sum of expansions in a symmetry's order and units. Outputs that share penalties share a term."""

    inputs: Arrangement
    outputs: Arrangement
    terms: tuple[Expansion, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.inputs.columns), len(self.outputs.columns)

    def __call__(self, X: Floats) -> Floats:
        rows = self.inputs.apply(X)
        return self.outputs.restore(np.sum([term(rows) for term in self.terms], axis=0))

    def node_by_node(self, inputs: Layout, outputs: Layout) -> "KernelMap":
        """Return the same map for tables whose columns these layouts have put in order."""
        first, second = (
            replace(side, columns=tuple(np.argsort(layout.order)[list(side.columns)].tolist()))
            for side, layout in ((self.inputs, inputs), (self.outputs, outputs))
        )
        return KernelMap(first, second, self.terms)

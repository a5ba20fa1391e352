"""The real isotypic decomposition."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.display import html_table
from symtheory._core.types import Floats
from symtheory.groups import CompactGroup
from symtheory.reps.decomposition.components import Component, SharedComponent
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation, as_representation


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A representation as a sum of real irreducibles, ordered by dimension, type and multiplicity."""

    components: tuple[Component, ...]

    @property
    def change_of_basis(self) -> Floats:
        """An orthogonal U for which Uᵀ φ(g) U is block diagonal, with each irreducible's copies in a row."""
        size = self.components[0].embedding.shape[0]
        require_entries(size**2, "the change of basis", "use each component's sparse embedding")
        return np.hstack([part.embedding.toarray() for part in self.components])

    @property
    def multiplicities(self) -> dict[str, int]:
        """How many copies there are of each irreducible, by its label."""
        return {part.label: part.multiplicity for part in self.components}

    @property
    def rank(self) -> int:
        """Σ e m²: the dimension of the equivariant maps of the space to itself."""
        return sum(SharedComponent(part, part).rank for part in self.components)

    def __str__(self) -> str:
        rows = (
            f"{part.dimension:9}  {part.type:12}  {part.multiplicity:12}  {part.label}"
            for part in self.components
        )
        return "\n".join(["dimension  type          multiplicity  label", *rows])

    def _repr_html_(self) -> str:
        import pandas as pd

        columns = ["label", "dimension", "type", "multiplicity"]
        return html_table(pd.DataFrame(map(attrgetter(*columns), self.components), columns=columns))


def decompose(phi: Representation | CompactGroup) -> Decomposition:
    """Split a representation into real irreducibles.

    Those of the classical groups carry their usual labels. Those of a finite group have the labels of its character
    table. An irreducible has the same label in every representation of its group.

    >>> from symtheory import O, group
    >>> print(decompose(group("S100 x C3")))
    dimension  type          multiplicity  label
            1  real                     2  trivial
            2  complex                  1  2a
           99  real                     1  99a
    >>> decompose(Representation(O(3)).tensor(O(3))).multiplicities
    {'l=0 even': 1, 'l=1 even': 1, 'l=2 even': 1}
    """
    Q = Projection(as_representation(phi, "phi"))
    return Decomposition(tuple(part.on_inputs for part in Q.components))

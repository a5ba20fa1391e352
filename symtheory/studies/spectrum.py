"""What a symmetry does to a kernel and a polynomial target, degree by degree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory.kernels.wrapped import as_kernel
from symtheory.reps import Symmetry
from symtheory.reps.elements import output_components
from symtheory.theory.sphere import PolynomialModel, PolynomialTarget
from symtheory.theory.sphere.by_degree import ByDegree

if TYPE_CHECKING:
    import pandas as pd


def spectrum(model: PolynomialModel, symmetry: Symmetry | None, kernel: Any) -> pd.DataFrame:
    """The table that the kernel's formula works from, with a row for each degree and irreducible of the outputs.

    On the sphere, the kernel has one `eigenvalue` on the `harmonics` of each `degree`. `equivariant` counts the
    equivariant maps from those harmonics to the outputs in that `irreducible`. `kept` and `lost` are the squared
    norms of the target's equivariant part there, and of its other part.

    >>> import sympy, symtheory as st
    >>> x = sympy.symbols("x:5")
    >>> spectrum(st.PolynomialModel([x[0]], x), st.symmetric(5), st.kernels.Polynomial(2)).round(3)
       degree irreducible  eigenvalue  harmonics  equivariant  kept  lost
    0       0     trivial       1.200          1            1   0.0   0.0
    1       1     trivial       0.400          5            1   0.2   0.8
    2       2     trivial       0.057         14            1   0.0   0.0
    """
    import pandas as pd

    if not isinstance(model, PolynomialModel):
        raise TypeError(
            f"model is a {type(model).__name__}; only a PolynomialModel has a spectrum on the sphere."
        )
    target = PolynomialTarget(model, model.projection(symmetry))
    table, parts = ByDegree.of(target, as_kernel(kernel), model.degree + 1), output_components(target.Q)
    degrees, places = np.indices((len(table.values), len(parts))).reshape(2, -1)
    counts = table.P * np.array([[part.multiplicity] for part in parts])
    return pd.DataFrame(
        {
            "degree": degrees,
            "irreducible": [parts[place].label for place in places],
            "eigenvalue": table.values[degrees],
            "harmonics": table.sizes[degrees].astype(np.int64),
            "equivariant": counts[places, degrees].astype(np.int64),
            "kept": table.kept[places, degrees],
            "lost": table.lost[places, degrees],
        }
    )

"""Type aliases shared by the whole package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | None

Scalar: TypeAlias = Any
"""A float, or a SymPy expression: a formula is written once for both."""

Array: TypeAlias = Any
"""A NumPy or a CuPy array: a kernel is written once for both."""

Sparse: TypeAlias = Any
"""A SciPy sparse array, or its CuPy counterpart."""

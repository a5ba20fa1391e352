"""No symmetry: every map is equivariant."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Sparse
from symtheory.reps.decomposition.components import Component, SharedComponent
from symtheory.reps.projection.method import BasisMaps, Device, Kernel, Method, batches, sympified


class Unconstrained(Method):
    @property
    def rank(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def components(self) -> tuple[SharedComponent, ...]:
        sides = (sparse.eye_array(size, format="csc") for size in self.shape)
        return (SharedComponent(*(Component(side, 1, is_trivial=True, name="trivial") for side in sides)),)

    @property
    def basis(self) -> Sparse:
        return sparse.eye_array(self.rank, format="csr")

    def basis_maps(self, exact: bool) -> Iterator[BasisMaps]:
        for batch in batches(self.rank, 1):
            rows, columns = np.divmod(batch[:, None], self.shape[1])
            ones = sympified(np.ones(len(batch))) if exact else np.ones(len(batch))
            yield BasisMaps(rows, columns, ones[:, None, None], ones)

    def _upload(self, device: Device) -> Kernel:
        def copy(maps: Array) -> Array:
            return maps * 1.0

        return copy

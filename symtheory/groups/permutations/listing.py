"""Number the elements of a group, so that whole sets of them can be handled as arrays."""

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups.permutations.action import inverse
from symtheory.groups.permutations.permutation_group import Group


class Listing:
    """The elements in the order of `Group.elements`. Each is known by its images of the chain's base."""

    def __init__(self, group: Group) -> None:
        levels = group._chain.levels
        self.degree = group.degree
        self.base: Ints = np.array([level.point for level in levels], dtype=np.intp)
        small = np.min_scalar_type(self.degree)
        self._transversals = [np.argsort(level.returns, axis=1).astype(small) for level in levels]
        self.base_images = self.images(self.base)
        # Only members are ever looked up, so a checksum that tells all members apart is exact.
        rng = np.random.default_rng(0)
        while True:
            self._weights = rng.integers(2**64, size=(len(self.base), self.degree), dtype=np.uint64)
            keys = self._keys(self.base_images)
            self._by_key = np.argsort(keys)
            self._sorted_keys = keys[self._by_key]
            if np.diff(self._sorted_keys).all():
                return

    def images(self, points: Ints) -> Ints:
        """Return an array whose row i holds where each element takes `points[i]`."""
        images = points[:, None]
        for transversal in reversed(self._transversals):
            images = transversal[:, images].transpose(1, 0, 2).reshape(len(points), -1)
        return images

    def element(self, number: int) -> Ints:
        g = np.arange(self.degree)
        positions = np.unravel_index(number, [len(transversal) for transversal in self._transversals])
        for transversal, position in zip(self._transversals, positions, strict=True):
            g = g[transversal[position]]
        return g

    def _keys(self, base_images: Ints) -> Ints:
        keys = np.zeros(base_images.shape[1:], dtype=np.uint64)
        for weights, images in zip(self._weights, base_images, strict=True):
            keys += weights.take(images)
        return keys

    def numbers(self, base_images: Ints) -> Ints:
        """The numbers of members, from their images of the base, which run along the first axis."""
        keys = self._keys(base_images)
        ascending = np.argsort(keys, axis=None)  # a search for sorted keys stays in the cache
        numbers = np.empty(keys.size, dtype=np.intp)
        numbers[ascending] = self._by_key[np.searchsorted(self._sorted_keys, keys.ravel()[ascending])]
        return numbers.reshape(keys.shape)

    def conjugation(self, s: Ints) -> Ints:
        """The number of s⁻¹ g s for each g."""
        return self.numbers(inverse(s).astype(self.base_images.dtype)[self.images(s[self.base])])

    def left_multiplication(self, s: Ints) -> Ints:
        """The number of s g for each g."""
        return self.numbers(s[self.base_images])

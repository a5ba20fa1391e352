"""Find symmetries in data: clusters, permutations and mirrors."""

from symtheory.learning.discovery.search import Discovery, discover

__all__ = ["Discovery", "discover"]

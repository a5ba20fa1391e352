"""Find symmetries in data: clusters, permutations and mirrors."""

from symtheory.learning.discovery.discover import Discovery, discover

__all__ = ["Discovery", "discover"]

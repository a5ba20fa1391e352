"""Search for the permutation group of least risk, and describe what was found."""

from symtheory.studies.search.findings import Finding, Stability, describe
from symtheory.studies.search.known import SearchResult, best_symmetry, search_symmetries

__all__ = ["Finding", "SearchResult", "Stability", "best_symmetry", "describe", "search_symmetries"]

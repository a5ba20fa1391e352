"""Saved results and symmetries. The format is described in docs/results.md."""

from symtheory.files.results.kinds import load, save, summary
from symtheory.files.results.saved_symmetry import load_symmetry, save_symmetry

__all__ = ["load", "load_symmetry", "save", "save_symmetry", "summary"]

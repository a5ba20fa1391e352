"""The saved form of `LearningCurves`."""

from symtheory.files.results.documents import Document, saved_rows, with_numbers
from symtheory.learning.curves import LearningCurves


def findings(result: LearningCurves) -> Document:
    return {"kind": "curves", **result.as_dict()}


def inputs(result: LearningCurves) -> Document:
    """The data are not saved."""
    return {}


def rebuilt(saved: Document) -> LearningCurves:
    restored = {"rows": saved_rows(saved), "crossovers": list(map(with_numbers, saved["crossovers"]))}
    return LearningCurves.from_dict(saved | restored)

"""Saving and loading each kind of result.

A kind has a module here with `findings(result)`, `inputs(result)` and `rebuilt(saved)`. It is imported
on use, so that saving a verification does not load pandas or scikit-learn.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from symtheory._core.checks import one_of
from symtheory.files.io import PathLike, write_csv
from symtheory.files.results.documents import (
    FORMAT,
    Document,
    read_document,
    reporting_damage,
    strict,
    write_document,
)
from symtheory.files.results.migrations import migrated
from symtheory.studies.comparison import Comparison

_MODULES = {
    "tradeoff": "saved_tradeoff",
    "verification": "saved_tradeoff",
    "selection": "saved_selection",
    "curves": "saved_curves",
    "diagnosis": "saved_diagnosis",
}


def summary(result: Comparison) -> Document:
    """Return a result without its inputs, as strict JSON data."""
    return {"format": FORMAT, "kind": result.kind, **strict(_module(result.kind).findings(result))}


def save(result: Comparison, path: PathLike) -> Path:
    """Write a result as .json, which `load` reads back, or its table as .csv."""
    module = _module(result.kind)
    found = {"kind": result.kind, **module.findings(result)}
    if one_of(Path(path).suffix.lower(), "the file's ending", (".json", ".csv")) == ".json":
        write_document(path, strict(found) | {"inputs": module.inputs(result)})
    else:
        # A table that travels alone must still say what its gain or its risk is to be measured against.
        meaning = {"baseline": found["baseline"]} if "baseline" in found else {}
        meaning |= {f"risk_of_{name}": risk for name, risk in found.get("baselines", {}).items()}
        rows = [row | meaning for row in found["rows"]]
        write_csv(path, rows[0], (row.values() for row in rows))
    return Path(path)


def load(path: PathLike) -> Any:
    """Read a saved `Tradeoff`, `Verification`, `Selection`, `LearningCurves` or `Diagnosis`, of any format so far.

    Its numbers are the saved ones: nothing runs again, and no code is read from the file.
    """
    saved = read_document(path, "a saved result")
    with reporting_damage(path, "a saved result"):
        if saved["kind"] == "symmetry":
            raise ValueError("it holds a symmetry, which load_symmetry and --symmetry read")
        return _module(one_of(saved["kind"], "its kind", _MODULES)).rebuilt(migrated(saved))


def _module(kind: str) -> ModuleType:
    return import_module(f"{__package__}.{_MODULES[kind]}")

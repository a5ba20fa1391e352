"""The saved form of a `Tradeoff` and of a `Verification`."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_degree
from symtheory.files.results.documents import (
    Document,
    packed_estimator,
    require_full_grid,
    require_types,
    saved_estimator,
    saved_rows,
)
from symtheory.montecarlo.run import Settings
from symtheory.montecarlo.stops import Stop
from symtheory.reps import Projection
from symtheory.studies.risk_curves import Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import CheckedRow, Verification
from symtheory.theory.model import LinearModel


def findings(result: Tradeoff) -> Document:
    found: Document = {"kind": "tradeoff"}
    if isinstance(result, Verification):
        found = {
            "kind": "verification",
            "verdict": result.verdict,
            "interrupted": result.interrupted,
            "stopped_by": result.stopped_by,
            **dataclasses.asdict(result.settings),
        }
    return found | {
        "estimator": packed_estimator(result.estimator),
        "baseline": result.baseline,
        "approximate": result.approximate,
        "best": {str(n): names for n, names in result.best.items()},
        "rows": [row.as_dict() for row in result.rows],
    }


def inputs(result: Tradeoff) -> Document:
    return {
        "model": {name: _packed(value) for name, value in result.model.arguments.items()},
        "symmetries": {name: Q.as_dict() for name, Q in result.symmetries.items()},
        "n": result.n,
    }


def rebuilt(saved: Document) -> Tradeoff:
    model = LinearModel(**{name: _unpacked(value) for name, value in saved["inputs"]["model"].items()})
    symmetries = {
        name: model.projection(Projection.from_dict(symmetry))
        for name, symmetry in saved["inputs"]["symmetries"].items()
    }
    shared = {
        "model": model,
        "symmetries": symmetries,
        "estimator": saved_estimator(saved["estimator"]),
        "approximate": saved["approximate"],
        "baseline": saved["baseline"],
    }
    require_types(saved, approximate=bool, baseline=str)
    rows: Any = tuple(map((Row if saved["kind"] == "tradeoff" else CheckedRow).from_dict, saved_rows(saved)))
    require_full_grid(rows, symmetries, saved["inputs"]["n"])
    if saved["kind"] == "tradeoff":
        return Tradeoff(rows=rows, **shared)
    settings = Settings(**{field.name: saved[field.name] for field in dataclasses.fields(Settings)})
    stopped_by = Stop(saved["stopped_by"]) if saved["stopped_by"] else None
    return Verification(rows=rows, settings=settings, stopped_by=stopped_by, **shared)


def _packed(value: Any) -> Any:
    if not sparse.issparse(value):
        return None if value is None else np.asarray(value).tolist()
    entries = sparse.coo_array(value)
    return {
        "shape": entries.shape,
        "rows": entries.row.tolist(),
        "columns": entries.col.tolist(),
        "values": entries.data.tolist(),
    }


def _unpacked(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    places = np.array([value["rows"], value["columns"]], dtype=np.intp)
    return sparse.coo_array(
        (value["values"], tuple(places)), shape=tuple(map(require_degree, value["shape"]))
    )

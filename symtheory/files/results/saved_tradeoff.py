"""The saved form of a `Tradeoff` and of a `Verification`."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from symtheory.columns.layout import Layout
from symtheory.files.results.documents import Document, require_full_grid, require_types, saved_rows
from symtheory.files.results.migrations import with_baseline
from symtheory.files.results.saved_estimator import packed_estimator, saved_estimator
from symtheory.montecarlo.run import Settings
from symtheory.montecarlo.stops import Stop
from symtheory.reps import Projection
from symtheory.reps.rules.saving import packed, unpacked
from symtheory.studies.risk_curves import Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import CheckedRow, Verification
from symtheory.theory.model import LinearModel


def findings(result: Tradeoff) -> Document:
    found: Document = {}
    if isinstance(result, Verification):
        found = {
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
        "rows": [row._as_dict() for row in result.rows],
    }


def inputs(result: Tradeoff) -> Document:
    return {
        "model": {name: _packed(value) for name, value in result.model._arguments.items()},
        "nodes": result.model.nodes,
        "layouts": [
            layout.as_dict() | {"labels": layout.labels, "how": layout.how}
            for layout in result.model._layouts
        ],
        "symmetries": {name: Q._as_dict() for name, Q in result.symmetries.items()},
        "n": result.n,
    }


def rebuilt(saved: Document) -> Any:
    arguments = {
        name: unpacked(x) if isinstance(x, dict) else x for name, x in saved["inputs"]["model"].items()
    }
    model = LinearModel(**arguments, nodes=saved["inputs"]["nodes"])
    if saved["inputs"]["layouts"]:
        model = model._with_layouts(*map(Layout.from_dict, saved["inputs"]["layouts"]))
    symmetries = {name: Projection._from_dict(Q) for name, Q in saved["inputs"]["symmetries"].items()}
    if any(Q.shape != model.shape for Q in symmetries.values()):
        raise ValueError(f"its symmetries do not all fit a theta of shape {model.shape}")
    shared = {
        "model": model,
        "symmetries": symmetries,
        "estimator": saved_estimator(saved["estimator"]),
        "approximate": saved["approximate"],
    }
    require_types(saved, approximate=bool, baseline=str)
    rows: Any = tuple(map((Row if saved["kind"] == "tradeoff" else CheckedRow)._from_dict, saved_rows(saved)))
    require_full_grid(rows, symmetries, saved["inputs"]["n"])
    if saved["kind"] == "tradeoff":
        return with_baseline(Tradeoff, saved["baseline"])(rows=rows, **shared)
    settings = Settings(**{field.name: saved[field.name] for field in dataclasses.fields(Settings)})
    stopped_by = Stop(saved["stopped_by"]) if saved["stopped_by"] else None
    return with_baseline(Verification, saved["baseline"])(
        rows=rows, settings=settings, stopped_by=stopped_by, **shared
    )


def _packed(value: Any) -> Any:
    return packed(value) if sparse.issparse(value) else np.asarray(value).tolist()

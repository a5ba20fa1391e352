"""The saved form of a `Tradeoff` and of a `Verification`."""

import dataclasses
from typing import Any, get_type_hints

import numpy as np
from scipy import sparse

from symtheory._core.display import Absent, name_of
from symtheory.columns.layout import Layout
from symtheory.estimators.saving import packed_estimator, saved_estimator
from symtheory.files.results.documents import Document, require_full_grid, require_types, saved_rows
from symtheory.files.results.migrations import with_baseline
from symtheory.montecarlo.run import Settings
from symtheory.montecarlo.stops import Stop
from symtheory.reps.projection.saving import projection_data, read_projection
from symtheory.reps.rules.saving import packed, unpacked
from symtheory.studies.risk_curves import Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import CheckedRow, Verification
from symtheory.theory.function_model import FunctionModel
from symtheory.theory.inputs import Described
from symtheory.theory.known_model import Model
from symtheory.theory.model import LinearModel
from symtheory.theory.sphere import PolynomialModel
from symtheory.theory.sphere.terms import Terms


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
        "rows": [row.as_dict() for row in result.rows],
    }


def inputs(result: Tradeoff) -> Document:
    return {
        "model": _packed_model(result.model),
        "nodes": result.model.nodes,
        "layouts": [
            layout.as_dict() | {"labels": layout.labels, "how": layout.how} for layout in result.model.layouts
        ],
        "symmetries": {name: projection_data(Q) for name, Q in result.symmetries.items()},
        "n": result.n,
    }


def rebuilt(saved: Document) -> Any:
    model = _saved_model(saved["inputs"]["model"], saved["inputs"]["nodes"])
    if saved["inputs"]["layouts"]:
        model = model.with_layouts(*map(Layout.from_dict, saved["inputs"]["layouts"]))
    symmetries = {name: read_projection(Q) for name, Q in saved["inputs"]["symmetries"].items()}
    if any(Q.shape != model.shape for Q in symmetries.values()):
        raise ValueError(f"its symmetries do not all fit a theta of shape {model.shape}")
    estimator = saved_estimator(saved["estimator"])
    require_types(saved, approximate=bool, baseline=str)
    rows: Any = tuple(map((Row if saved["kind"] == "tradeoff" else CheckedRow).from_dict, saved_rows(saved)))
    require_full_grid(rows, symmetries, saved["inputs"]["n"])
    shared, approximate = (model, symmetries, estimator, rows), saved["approximate"]
    if saved["kind"] == "tradeoff":
        return with_baseline(Tradeoff, saved["baseline"])(*shared, approximate=approximate)
    require_types(saved, **get_type_hints(Settings))
    settings = Settings(**{field.name: saved[field.name] for field in dataclasses.fields(Settings)})
    stop = Stop(saved["stopped_by"]) if saved["stopped_by"] else None
    return with_baseline(Verification, saved["baseline"])(*shared, settings, stop, approximate=approximate)


def _packed_model(model: Any) -> Document:
    if isinstance(model, LinearModel):
        return {name: _packed(value) for name, value in model.arguments.items()}
    if isinstance(model, FunctionModel):
        return {
            "function": name_of(model.f),
            "shape": model.shape,
            "sigma_noise": model.sigma_noise,
            "inputs": str(model.inputs),
        }
    parts = [
        {"monomials": part.variables.tolist(), "coefficients": packed(part.coefficients)}
        for part in model.parts
    ]
    return {"variables": model.variables, "degrees": parts, "sigma_noise": model.sigma_noise}


def _saved_model(saved: Document, nodes: Any) -> Model:
    if "theta" in saved:
        return LinearModel(
            **{name: unpacked(x) if isinstance(x, dict) else x for name, x in saved.items()}, nodes=nodes
        )
    if "function" in saved:
        require_types(saved, function=str, shape=list[int], inputs=str)
        (d, k), law = saved["shape"], Described(saved["inputs"])
        return FunctionModel.of_shape(Absent(saved["function"]), (d, k), saved["sigma_noise"], law)
    require_types(saved, variables=list[str])
    parts = []
    for j, part in enumerate(saved["degrees"]):
        coefficients = unpacked(part["coefficients"])
        monomials = np.array(part["monomials"], dtype=np.int64).reshape(coefficients.shape[0], j)
        if not np.isin(monomials, range(len(saved["variables"]))).all():
            raise ValueError("its polynomials have a variable that it does not list")
        parts.append(Terms.of(np.sort(monomials), coefficients))
    return PolynomialModel.of_parts(parts, saved["variables"], saved["sigma_noise"])


def _packed(value: Any) -> Any:
    return packed(value) if sparse.issparse(value) else np.asarray(value).tolist()

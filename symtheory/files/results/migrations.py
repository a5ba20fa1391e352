"""Older formats, brought to today's. No number changes, and all that format 1 needs is here."""

from __future__ import annotations

import json
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.columns.labels import channel_names, find_nodes
from symtheory.columns.layout import Layout
from symtheory.columns.names import AsTheyStand, are_named, is_numbered
from symtheory.files.results.documents import Document
from symtheory.learning.model import FittedModel
from symtheory.reps import Projection
from symtheory.reps.facts import layout_of
from symtheory.reps.projection.saving import renamed

if TYPE_CHECKING:
    from symtheory.studies.tradeoffs import Tradeoff

_PLAIN = "plain least squares"
_UNRECORDED = "in an order that was not recorded"
_OLD_UNITS = (
    "bias, variance and crossover are those of the projected fit, summed over the outputs, "
    "whereas risk is per output"
)


def migrated(saved: Document) -> Document:
    if saved["format"] == 1:
        saved = _selection_from_1(saved) if saved["kind"] == "selection" else _tradeoff_from_1(saved)
    if saved["kind"] in ("tradeoff", "verification"):
        # Up to version 0.3.0 an approximation had no margin, and a row did not hold its ridge.
        ridge = saved["estimator"].get("ridge", 0.0)
        unknown = {"margin": None, "ridge": ridge if isinstance(ridge, Real) else None}
        added = [
            unknown | ({} if row.get("is_approximate") else {"margin": 0.0}) | row for row in saved["rows"]
        ]
        if saved["kind"] == "verification":  # and the risk was measured on the training law
            saved = {"test_law": saved["inputs_law"]} | saved
        return saved | {"rows": added, "inputs": {"nodes": None, "layouts": None} | saved["inputs"]}
    # Up to version 0.2.0 no gap was left, no baseline was scored, and nothing was told of the data.
    return {"gap": 0, "baselines": {}, "unbeaten": [], "notes": [], "data": {}} | saved


def _tradeoff_from_1(saved: Document) -> Document:
    model = dict(saved["inputs"]["model"])
    for sigma, covariance in (("sigma_x", "input_covariance"), ("sigma_noise", "noise_covariance")):
        if model[covariance] is not None:
            del model[sigma]
    inputs = saved["inputs"] | {"model": model}
    added: Document = {"baseline": _PLAIN, "approximate": False, "inputs": inputs}
    if saved["kind"] == "verification":
        added["stopped_by"] = "Ctrl-C" if saved["interrupted"] else None
    return saved | added


def _selection_from_1(saved: Document) -> Document:
    name, theory = saved["inputs"]["estimator"], saved["theory"]
    notes = theory["notes"] if theory["choice"] is None else [*theory["notes"], _OLD_UNITS]
    return saved | {
        "estimator": {"name": name, "ridge": saved["ridge"]},
        "rows": [{"group": row["group"], "estimator": name} | row for row in saved["rows"]],
        "theory": theory | {"estimator": "projected", "notes": notes},
        "found": {},
    }


def with_baseline(kind: type[Tradeoff], baseline: str) -> Any:
    """Return the class of a trade-off whose gain is over this baseline. In format 1 it is plain least squares."""
    if baseline == kind.baseline:
        return kind

    class WithBaseline(kind):  # type: ignore[valid-type, misc]
        @property
        def _shown_table(self) -> Any:
            titles = {
                name: f"{name} over {baseline}" for name in ("gain", "predicted_gain", "simulated_gain")
            }
            return super()._shown_table.rename(columns=titles)

    return type(kind.__name__, (WithBaseline,), {"baseline": baseline})


def migrated_symmetry(Q: Projection) -> Projection:
    """Keep the meaning of a symmetry of version 0.2.0, whose ψ acts on the outputs' channels in their table's order."""
    outputs = layout_of(Q.psi)
    if outputs is None or Q.psi == Q.phi or are_named(outputs.channels):
        return Q
    return renamed(Q, layout_of(Q.phi), replace(outputs, channels=AsTheyStand(outputs.channels)))


class _ModelOfFormat1(FittedModel):
    """A model of format 1, which took the columns of a table with channels by position, whatever its header said."""

    def predict_table(self, values: Floats, layout: Layout) -> Floats:
        if len(layout.channels) > 1 and layout.reorders:
            raise ValueError(
                "this model has channels and does not record its columns, and these are not in the order of "
                "its nodes; give them in the order that it was fitted with and without a header, or fit again."
            )
        return super().predict_table(values, layout)


def migrated_model(saved_format: int, arrays: Document) -> tuple[type[FittedModel], Document]:
    """Return the class of a saved model, and its layout as today's files have it."""
    if saved_format == 1:
        layout = _layout_from_1(arrays["nodes"].tolist(), *arrays["theta"].shape)
    else:
        layout = json.loads(str(arrays["layout"]))
    if "channels" not in layout:  # up to version 0.2.0 they were not named
        layout["channels"] = {name: _channels_of(layout[name]) for name in ("inputs", "outputs")}
    return _ModelOfFormat1 if layout["inputs"]["how"] == _UNRECORDED else FittedModel, layout


def _layout_from_1(nodes: list[str], d: int, k: int) -> Document:
    labels = nodes if d == len(nodes) and not is_numbered(nodes) else None
    output_nodes = nodes if k > 1 else ["0"]
    inputs = {"nodes": nodes, "order": list(range(d)), "labels": labels, "how": _UNRECORDED}
    outputs = {"nodes": output_nodes, "order": list(range(k)), "labels": None, "how": "by position"}
    return {"inputs": inputs, "outputs": outputs, "window": None}


def _channels_of(side: Document) -> list[str] | int:
    nodes, labels, width = side["nodes"], side["labels"], len(side["order"])
    if not nodes or width % len(nodes):
        raise ValueError(f"its {width} columns do not fit its {len(nodes)} nodes")
    if labels is None or find_nodes(labels, nodes) is None:
        return width // len(nodes)
    return list(channel_names(labels, nodes, np.reshape(side["order"], (len(nodes), -1))))

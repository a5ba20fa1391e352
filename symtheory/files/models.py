"""A fitted linear map in a model.npz, with what it takes to apply it to new rows."""

from __future__ import annotations

import dataclasses
import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.columns.matching import Matching, columns_of
from symtheory.columns.names import is_numbered, node_names, unnamed
from symtheory.files.io import PathLike, read_bytes, replacing
from symtheory.files.results.documents import FORMAT, reporting_damage, require_known_format, require_types
from symtheory.learning.series import Window
from symtheory.reps.reordering import node_by_node

_ARRAYS = {"theta", "intercept", "nodes"}


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Y ≈ X @ theta + intercept, with the columns of X and of Y node by node.

    `inputs` and `outputs` tell how the tables that it was fitted to were laid out. With a `window`, both
    were one series.
    """

    theta: Floats
    intercept: Floats
    inputs: Matching
    outputs: Matching
    window: Window | None = None

    def __post_init__(self) -> None:
        columns, nodes, window = len(self.inputs.order), len(self.nodes), self.window
        d, k = columns * (window.lags if window else 1), len(self.outputs.order)
        if self.theta.shape != (d, k) or self.intercept.shape != (k,):
            raise ValueError(
                f"theta has shape {self.theta.shape} and intercept {self.intercept.shape}, but its tables have "
                f"{d} inputs and {k} outputs"
            )
        if (
            not 0 < nodes <= columns
            or columns % nodes
            or (window and not nodes * window.channels == columns == k)
        ):
            raise ValueError(f"its {d} inputs and {k} outputs do not fit its {nodes} nodes")

    @property
    def nodes(self) -> tuple[str, ...]:
        return node_names(self.inputs.nodes)

    @property
    def output_names(self) -> list[str]:
        """The header of the predictions: the fitted table's own, or else the nodes'."""
        if self.outputs.labels is not None:
            return list(self.outputs.labels)
        channels, remainder = divmod(self.theta.shape[1], len(self.nodes))
        if remainder:
            return ["y"]
        if channels == 1:
            return list(self.nodes)
        return [f"{node}_{channel}" for node in self.nodes for channel in range(channels)]

    def theta_on(self, order: Sequence[int]) -> Floats:
        """The map with the node `order[i]` in place i, on both sides."""
        rows, columns = (node_by_node(width, order) for width in self.theta.shape)
        return np.asarray(self.theta[np.ix_(rows, columns)])

    def predict(self, X: Any) -> Floats:
        """The outputs, in the order of `output_names`. A DataFrame's columns are matched by name.

        For a series, each row that has all its lags gives the forecast for `window.horizon` rows later.
        """
        values = real_array(X, "X")
        if values.ndim != 2:
            raise ValueError(f"X has shape {values.shape}; pass a row for each sample.")
        matching = self.inputs.again(columns_of(X))
        return self.predict_matched(matching.apply(values), matching)

    def predict_matched(self, values: Floats, matching: Matching) -> Floats:
        """The same, for columns that `matching` has already put node by node."""
        has_channels = len(self.inputs.order) > len(self.nodes)
        if has_channels and self.inputs.how == _UNRECORDED and matching.reorders:
            raise ValueError(
                "this model has channels and does not record its columns, and these are not in the order of "
                "its nodes; give them in the order that it was fitted with and without a header, or fit again."
            )
        X = values if self.window is None else self.window.inputs(values)
        return self.outputs.restore(X @ self.theta + self.intercept)

    def save(self, path: PathLike) -> Path:
        layout = {name: getattr(self, name) for name in ("inputs", "outputs", "window")}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(
                file,
                theta=self.theta,
                intercept=self.intercept,
                nodes=np.array(self.nodes),
                format=FORMAT,
                layout=json.dumps({name: part and dataclasses.asdict(part) for name, part in layout.items()}),
            )
        return Path(path)


# Format 1 took the columns of a table with channels by position, whatever its header said.
_UNRECORDED = "in an order that was not recorded"


def is_model(path: PathLike) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {name.removesuffix(".npy") for name in archive.namelist()} >= _ARRAYS


def load_model(path: PathLike) -> FittedModel:
    """Read the model.npz that the command select saves. Nothing is ever unpickled."""
    content = read_bytes(path)
    with reporting_damage(path, "a saved model"):
        if not is_model(path):
            raise ValueError("give the model.npz that select saved")
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        saved_format = int(arrays.get("format", 1))
    require_known_format(path, saved_format)
    with reporting_damage(path, "a saved model"):
        theta, intercept = (real_array(arrays[name], name) for name in ("theta", "intercept"))
        if theta.ndim != 2:
            raise ValueError(f"theta has shape {theta.shape}, and is no matrix")
        if saved_format == 1:
            return FittedModel(theta, intercept, *_layout_of_format_1(theta, arrays["nodes"].tolist()))
        layout = json.loads(str(arrays["layout"]))
        window = layout["window"] and Window(**layout["window"])
        inputs, outputs = _matching(layout["inputs"]), _matching(layout["outputs"])
        if list(inputs.nodes) != arrays["nodes"].tolist():
            raise ValueError("its nodes are not those of its layout")
        return FittedModel(theta, intercept, inputs, outputs, window)


def _layout_of_format_1(theta: Floats, names: list[str]) -> tuple[Matching, Matching]:
    nodes, (d, k) = _nodes(names), theta.shape
    if k != 1 and k % max(1, len(nodes)):
        raise ValueError(f"its {k} outputs do not fit its {len(nodes)} nodes")
    is_named = d == len(nodes) and not is_numbered(nodes)
    inputs = Matching(nodes, tuple(range(d)), nodes if is_named else None, _UNRECORDED)
    return inputs, Matching(nodes, tuple(range(k)), None, "by position")


def _matching(fields: dict[str, Any]) -> Matching:
    require_types(fields, nodes=list[str], order=list[int], how=str)
    if fields["labels"] is not None:
        require_types(fields, labels=list[str])
    if sorted(fields["order"]) != list(range(len(fields["order" if fields["labels"] is None else "labels"]))):
        raise ValueError("its layout does not give each column one place")
    return dataclasses.replace(Matching(**fields), nodes=_nodes(fields["nodes"]))


def _nodes(names: list[str]) -> tuple[str, ...]:
    return unnamed(len(names)) if is_numbered(names) and names[0] == "0" else node_names(names)

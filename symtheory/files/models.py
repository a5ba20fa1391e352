"""The file model.npz. Nothing in it is ever unpickled."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from symtheory._core.checks import one_of, real_array
from symtheory.columns.layout import Layout, Matched
from symtheory.columns.names import is_numbered, node_names, unnamed
from symtheory.files.io import PathLike, read_bytes, replacing
from symtheory.files.kernel_maps import packed_map, saved_map
from symtheory.files.results.documents import (
    FORMAT,
    Document,
    reporting_damage,
    require_known_format,
    require_types,
)
from symtheory.files.results.migrations import migrated_model
from symtheory.files.sheets import Reading
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.model import FittedModel
from symtheory.learning.series.axis import Step
from symtheory.learning.series.window import Window

_ARRAYS = {"intercept", "nodes"}
_SIDES = "inputs", "outputs"


def save_model(model: FittedModel, path: PathLike) -> Path:
    one_of(Path(path).suffix.lower(), "the file's ending", [".npz"])
    sides = dict(zip(_SIDES, (model.inputs, model.outputs), strict=True))
    layout: Document = {}
    for name, side in sides.items():
        how = side.how or Matched.BY_POSITION
        layout[name] = {"nodes": side.nodes, "order": side.order, "labels": side.labels, "how": how}
    layout["window"] = model.window and asdict(model.window)
    layout["reading"] = dict(model.reading)
    layout["channels"] = {name: side.as_dict()["channels"] for name, side in sides.items()}
    arrays: Document = {"theta": model.map}
    if isinstance(model.map, KernelMap):
        arrays, layout["kernel"] = packed_map(model.map)
    arrays |= {"intercept": model.intercept, "nodes": np.array(model.nodes)}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays, format=FORMAT, layout=json.dumps(layout))
    return Path(path)


def is_model(path: PathLike) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {name.removesuffix(".npy") for name in archive.namelist()} >= _ARRAYS


def load_model(path: PathLike) -> FittedModel:
    """Read a model that `EquivariantRegressor.save` or the command select wrote."""
    content = read_bytes(path)
    with reporting_damage(path, "a saved model"):
        if not is_model(path):
            raise ValueError("give the model.npz that select saved")
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        saved_format = int(arrays.get("format", 1))
    require_known_format(path, saved_format)
    with reporting_damage(path, "a saved model"):
        intercept = arrays["intercept"].astype(np.float64)
        # NaN is the intercept of an output that was never measured.
        real_array(intercept[~np.isnan(intercept)], "intercept")
        theta = None if "centres" in arrays else real_array(arrays["theta"], "theta")
        if theta is not None and theta.ndim != 2:
            raise ValueError(f"theta has shape {theta.shape}, and is no matrix")
        kind, layout = migrated_model(saved_format, arrays)
        function = saved_map(arrays, layout["kernel"]) if theta is None else theta
        inputs, outputs = (_layout(layout[name], layout["channels"][name]) for name in _SIDES)
        if list(inputs.nodes) != arrays["nodes"].tolist():
            raise ValueError("its nodes are not those of its layout")
        if window := layout["window"]:
            window = Window(**window | {"step": window.get("step") and Step(*window["step"])})
        reading, types = dict(layout.get("reading", {})), get_type_hints(Reading)
        require_types(reading, **{name: types.get(name, ()) for name in reading})
        return kind(function, intercept, inputs, outputs, window, reading)


def _layout(saved: Document, channels: Any) -> Layout:
    require_types(saved, nodes=list[str], order=list[int], how=str)
    if saved["labels"] is not None:
        require_types(saved, labels=list[str])
    layout, nodes = Layout.from_dict(saved | {"channels": channels}), saved["nodes"]
    names = unnamed(len(nodes)) if is_numbered(nodes) and nodes[0] == "0" else node_names(nodes)
    return replace(layout, nodes=names)

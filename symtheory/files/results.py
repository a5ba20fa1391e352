"""Saved results. The format is described in docs/files.md."""

from __future__ import annotations

import dataclasses
import json
import math
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import one_of, require_degree
from symtheory._version import __version__
from symtheory.estimators import Estimator
from symtheory.files.io import PathLike, read_text, replacing, write_csv
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, Move
from symtheory.montecarlo.simulation import Settings
from symtheory.reps import Projection, Representation, matrices
from symtheory.studies.tradeoffs import Row, Tradeoff
from symtheory.studies.verification import CheckedRow, Verification
from symtheory.theory.model import LinearModel

FORMAT = 1

_TEXT_COLUMNS = ("group", "note", "verdict")


def strict(value: Any) -> Any:
    """The same data in strict JSON: infinity becomes "inf" or "-inf", and NaN becomes null."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(float(value))
    return value


def summary(result: Tradeoff) -> dict[str, Any]:
    """What a result found, without its inputs."""
    found: dict[str, Any] = {"format": FORMAT, "kind": "tradeoff"}
    if isinstance(result, Verification):
        found |= {"kind": "verification", "verdict": result.verdict, "interrupted": result.interrupted}
        found |= vars(result.settings)
    found["estimator"] = result.estimator.as_dict()
    found["best"] = {str(n): names for n, names in result.best.items()}
    return dict(strict(found | {"rows": [row.as_dict() for row in result.rows]}))


def versions() -> dict[str, str]:
    installed = {"symtheory": __version__, "python": platform.python_version()}
    for name in ("numpy", "scipy", "cupy", "cupy-cuda12x", "cupy-cuda13x"):
        with suppress(metadata.PackageNotFoundError):
            installed[name] = metadata.version(name)
    return installed


def save(result: Tradeoff, path: PathLike) -> Path:
    if one_of(Path(path).suffix.lower(), "the file's ending", (".json", ".csv")) == ".csv":
        rows = [row.as_dict() for row in result.rows]
        write_csv(path, rows[0], (row.values() for row in rows))
        return Path(path)
    inputs = {
        "model": {name: _packed(value) for name, value in vars(result.model).items()},
        "symmetries": {name: _packed_symmetry(Q) for name, Q in result.symmetries.items()},
        "n": result.n,
    }
    write_json(path, summary(result) | {"versions": versions(), "inputs": inputs})
    return Path(path)


def write_json(path: PathLike, content: dict[str, Any]) -> None:
    lines = (f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in content.items())
    with replacing(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def load(path: PathLike) -> Tradeoff:
    """Read a saved `Tradeoff` or `Verification`. Its numbers are the saved ones; nothing runs again."""
    text = read_text(path)
    try:
        saved = json.loads(text)
        if saved["format"] == FORMAT:
            return _unpacked_result(saved)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is not a saved result of verify or tradeoff: {reason}.") from None
    raise ValueError(
        f"{path} has format {saved['format']!r}, and this version reads {FORMAT}; upgrade symtheory."
    )


def _unpacked_result(saved: dict[str, Any]) -> Tradeoff:
    given = {name: _unpacked(value) for name, value in saved["inputs"]["model"].items()}
    for sigma, covariance in (("sigma_x", "input_covariance"), ("sigma_noise", "noise_covariance")):
        if given[covariance] is not None:
            del given[sigma]
    model = LinearModel(**given)
    symmetries = {
        name: model.projection(_unpacked_symmetry(s)) for name, s in saved["inputs"]["symmetries"].items()
    }
    estimator = Estimator.from_dict(saved["estimator"])
    is_checked = one_of(saved["kind"], "kind", ("tradeoff", "verification")) == "verification"
    rows: Any = tuple((CheckedRow if is_checked else Row).from_dict(_numbers(row)) for row in saved["rows"])
    if not is_checked:
        return Tradeoff(model, symmetries, estimator, rows)
    settings = Settings(**{field.name: saved[field.name] for field in dataclasses.fields(Settings)})
    return Verification(model, symmetries, estimator, rows, settings, saved["interrupted"])


def _numbers(row: dict[str, Any]) -> dict[str, Any]:
    def number(value: Any) -> Any:
        return math.nan if value is None else float(value) if isinstance(value, str) else value

    return {name: value if name in _TEXT_COLUMNS else number(value) for name, value in row.items()}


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


def _packed_symmetry(Q: Projection) -> dict[str, Any]:
    def side(phi: Representation) -> Any:
        if phi.is_natural:
            return None
        return {
            "dimension": phi.dimension,
            "images": [_packed(matrices.numeric(m)) for m in phi.generator_matrices],
        }

    generators = [move.cycles() for move in Q.group.action.moves]
    return {"degree": Q.group.degree, "generators": generators, "phi": side(Q.phi), "psi": side(Q.psi)}


def _unpacked_symmetry(saved: dict[str, Any]) -> Projection:
    degree = require_degree(saved["degree"])
    moves = tuple(Move.of_cycles(cycles) for cycles in saved["generators"])
    if any(
        move.support.size and not 0 <= move.support.min() <= move.support.max() < degree for move in moves
    ):
        raise ValueError("a generator moves a node that the group lacks")
    G = Group.trusted(Action(degree, moves))

    def side(packed: Any) -> Representation:
        if packed is None:
            return Representation(G)
        return (
            Representation(G, map(_unpacked, packed["images"]))
            if moves
            else Representation.trivial(G, packed["dimension"])
        )

    return Projection(side(saved["phi"]), None if saved["psi"] == saved["phi"] else side(saved["psi"]))

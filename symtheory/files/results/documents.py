"""What all saved JSON files share: a format number, a kind, the versions, and strict JSON."""

from __future__ import annotations

import json
import math
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np

from symtheory._version import __version__
from symtheory.estimators import Estimator
from symtheory.files.io import PathLike, read_text, replacing, suffix_of

FORMAT = 2

Document: TypeAlias = dict[str, Any]

_DESCRIBED = "not saved"
_TEXT_COLUMNS = ("group", "estimator", "note", "verdict", "before", "after")


def strict(value: Any) -> Any:
    """The same data in strict JSON: infinity becomes "inf" or "-inf", and NaN becomes null."""
    if isinstance(value, np.ndarray | np.generic):
        return strict(value.tolist())
    if isinstance(value, Mapping):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def as_number(value: Any) -> Any:
    """The inverse of `strict`, where a number is expected."""
    if value is None:
        return math.nan
    return float(value) if isinstance(value, str) else value


def with_numbers(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value if name in _TEXT_COLUMNS else as_number(value) for name, value in row.items()}


def saved_rows(saved: Document) -> list[dict[str, Any]]:
    if not saved["rows"]:
        raise ValueError("it has no rows")
    return list(map(with_numbers, saved["rows"]))


@dataclass(frozen=True)
class _AbsentEstimator(Estimator):
    """Stands in for an estimator from outside the package, so that its result opens without its code."""

    saved: Mapping[str, Any]

    def solver(self, Q: Any, backend: Any) -> Any:
        raise ValueError(
            f"the estimator {self} was saved without its code; import its class and load again, or pass your own."
        )

    def as_dict(self) -> dict[str, Any]:
        return dict(self.saved)

    def __str__(self) -> str:
        return str(self.saved["name"])


def packed_estimator(estimator: Estimator) -> Document:
    """An attribute that is no plain data, such as a function, is only described."""
    text = json.dumps(strict(estimator.as_dict()), default=lambda value: {_DESCRIBED: repr(value)})
    return dict(json.loads(text))


def saved_estimator(saved: Mapping[str, Any]) -> Estimator:
    if _DESCRIBED in json.dumps(saved):
        return _AbsentEstimator(saved)
    parameters = {key: float(value) if value in ("inf", "-inf") else value for key, value in saved.items()}
    try:
        return Estimator.from_dict(parameters)
    except (KeyError, TypeError, ValueError):  # no such class, or one that its attributes do not rebuild
        return _AbsentEstimator(saved)


def write_document(path: PathLike, content: Document) -> None:
    """One key a line, so that a person can read the head of the file."""
    whole = {"format": FORMAT, **content, "versions": _versions()}
    lines = (f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in whole.items())
    with replacing(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_document(path: PathLike, what: str) -> Document:
    if suffix_of(path) == ".npz":
        raise ValueError(f"{path} is not {what}, which is a .json file; a model is for predict and --theta.")
    text = read_text(path)
    with reporting_damage(path, what):
        saved: Document = json.loads(text)
        saved_format = int(saved["format"])
    require_known_format(path, saved_format)
    return saved


def require_known_format(path: PathLike, saved_format: int) -> None:
    if saved_format > FORMAT:
        raise ValueError(
            f"{path} has format {saved_format}, and this version reads up to {FORMAT}; upgrade symtheory."
        )


@contextmanager
def reporting_damage(path: PathLike, what: str) -> Iterator[None]:
    """A file that lacks the expected structure fails in many ways, which all get one message."""
    try:
        yield
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, BadZipFile) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is not {what}: {reason}.") from None


def _versions() -> dict[str, str]:
    installed = {"symtheory": __version__, "python": platform.python_version()}
    for name in ("numpy", "scipy", "cupy", "cupy-cuda12x", "cupy-cuda13x"):
        with suppress(metadata.PackageNotFoundError):
            installed[name] = metadata.version(name)
    return installed

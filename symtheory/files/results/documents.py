"""What all saved JSON files share: a format number, a kind, the versions, and strict JSON."""

import json
import math
import platform
import reprlib
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from itertools import product
from numbers import Real
from typing import Any, TypeAlias, get_args, get_origin
from zipfile import BadZipFile

import numpy as np

from symtheory._core.checks import whole_number
from symtheory._version import __version__
from symtheory.files.io import PathLike, read_text, replacing, suffix_of

FORMAT = 2

Document: TypeAlias = dict[str, Any]

_TEXT_COLUMNS = ("group", "estimator", "note", "verdict", "before", "after")
_FLAGS = ("is_tie", "is_forecast", "is_approximate")
_SHARES = ("stability", "p_value")
_COLUMN_TYPES = (
    dict.fromkeys(_TEXT_COLUMNS, str) | dict.fromkeys(_FLAGS, bool) | {"dimension": int, "trials": int}
)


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
    """Return a saved row with its numbers restored, having checked that each cell is of its column's type."""
    restored = {name: value if name in _TEXT_COLUMNS else as_number(value) for name, value in row.items()}
    require_types(restored, **{name: _COLUMN_TYPES.get(name, Real) for name in restored})
    for name, value in restored.items():
        if name.endswith(("stderr", "margin", "ridge", *_SHARES)) and (
            value < 0 or (name in _SHARES and value > 1)
        ):
            raise ValueError(f"its {name!r} is {value}, which is out of range")
    return restored


def require_types(saved: Mapping[str, Any], /, **types: Any) -> None:
    """Check the values of some keys. A type may also be `list[T]` or `dict[str, T]`, and an `int` is a count."""
    for key, kind in types.items():
        if not _is_a(saved[key], kind):
            raise ValueError(f"its {key!r} is {reprlib.repr(saved[key])}, which is of the wrong type or sign")


def _is_a(value: Any, kind: Any) -> bool:
    if kind in (int, Real):
        return isinstance(value, kind) and not isinstance(value, bool) and (kind is Real or value >= 0)
    if (container := get_origin(kind)) not in (list, dict, Sequence):
        return isinstance(value, kind)
    if not isinstance(value, container):
        return False
    return all(_is_a(item, get_args(kind)[-1]) for item in (value.values() if container is dict else value))


def saved_rows(saved: Document) -> list[dict[str, Any]]:
    if not saved["rows"]:
        raise ValueError("it has no rows")
    require_types(saved, rows=list[dict[str, object]])
    if odd := set().union(*(row.keys() ^ saved["rows"][0].keys() for row in saved["rows"])):
        raise ValueError(f"some of its rows lack {min(odd)!r}")
    return list(map(with_numbers, saved["rows"]))


def require_full_grid(rows: Sequence[Any], groups: Collection[str], sizes: Collection[int]) -> None:
    """Check that there is one row for each group at each sample size."""
    if sorted((row.group, row.n) for row in rows) != sorted(product(groups, sizes)):
        raise ValueError(f"its {len(rows)} rows are not one for each of its groups and sample sizes")


def write_document(path: PathLike, content: Document) -> None:
    """Write JSON with one key on each line, so that a person can read the head of the file."""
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
        saved_format = whole_number(saved["format"], "its format")
    require_known_format(path, saved_format)
    return saved


def require_known_format(path: PathLike, saved_format: int) -> None:
    if saved_format > FORMAT:
        raise ValueError(
            f"{path} has format {saved_format}, and this version reads up to {FORMAT}; upgrade symtheory."
        )


@contextmanager
def reporting_damage(path: PathLike, what: str) -> Iterator[None]:
    """Turn the many errors of a file that lacks the expected structure into one message."""
    try:
        yield
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, BadZipFile, zlib.error) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is not {what}: {reason}.") from None


def _versions() -> dict[str, str]:
    installed = {"symtheory": __version__, "python": platform.python_version()}
    for name in ("numpy", "scipy", "cupy", "cupy-cuda12x", "cupy-cuda13x"):
        with suppress(metadata.PackageNotFoundError):
            installed[name] = metadata.version(name)
    return installed

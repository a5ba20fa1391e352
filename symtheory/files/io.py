"""Reading that fails with one clear message, and writing that is all or nothing."""

import csv
import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# A spreadsheet takes such a cell for a formula. Leading apostrophes count, so that escaping can be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def read_bytes(path: PathLike) -> bytes:
    try:
        content = Path(path).read_bytes()
        return gzip.decompress(content) if Path(path).suffix == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def read_text(path: PathLike) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not UTF-8 text; save it as UTF-8 ('CSV UTF-8' in a spreadsheet)."
        ) from None


def suffix_of(path: PathLike) -> str:
    return Path(str(path).removesuffix(".gz")).suffix.lower()


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only once it is complete."""
    target = Path(path)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def write_csv(path: PathLike, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in (header, *rows):
            writer.writerow([escaped(cell) if isinstance(cell, str) else cell for cell in row])


def escaped(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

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
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# A spreadsheet takes such a cell for a formula. Leading apostrophes count, so that escaping can be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def read_bytes(path: PathLike) -> bytes:
    with _opened(path) as file:
        return file.read()


@contextmanager
def _opened(path: PathLike) -> Iterator[IO[bytes]]:
    opener: Any = gzip.open if Path(path).suffix == ".gz" else open
    try:
        with opener(path, "rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def read_text(path: PathLike, encoding: str | None = None, lines: int | None = None) -> str:
    """Return a file's text, or its first `lines`. It is UTF-8, unless the file's reader takes an `encoding`."""
    try:
        with _opened(path) as file, io.TextIOWrapper(file, encoding or "utf-8") as text:
            content = text.read() if lines is None else "".join(islice(text, lines))
            return content.removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}; give one such as cp1252 or utf-16.") from None
    except UnicodeError:
        name = (encoding or "utf-8").upper()
        other = ", or name its encoding, as in --encoding cp1252" if encoding else ""
        raise ValueError(
            f"{path} is not {name} text; save it as UTF-8 ('CSV UTF-8' in a spreadsheet){other}."
        ) from None


def suffix_of(path: PathLike) -> str:
    return Path(str(path).removesuffix(".gz")).suffix.lower()


@contextmanager
def about(path: PathLike) -> Iterator[None]:
    """Put a file's name before the message of an error in its contents."""
    try:
        yield
    except ValueError as error:
        raise type(error)(f"{path}: {error}.") from None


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

"""What a command prints and saves."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from symtheory.cli.options import Output

_UNLIMITED_WIDTH = 10_000


class Report:
    """With --json, remarks go to standard error and tables nowhere, so that standard output is pure JSON."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def say(self, text: str) -> None:
        print(text, file=sys.stderr if self.as_json else sys.stdout, flush=True)

    def text(self, text: str) -> None:
        """Part of the result itself, which the JSON output holds in its own way."""
        if not self.as_json:
            print(text, flush=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], text: Sequence[str]) -> None:
        """Cells are never cut short or read as markup. The columns that `text` names are set to the left."""
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        columns = (Column(title, justify="left" if title in text else "right") for title in header)
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*map(Text, row))
        console = Console(width=_UNLIMITED_WIDTH)
        with console.capture() as captured:
            console.print(table)
        self.text("\n".join(line.rstrip() for line in captured.get().splitlines()))

    def finish(self, content: dict[str, Any], saved: Sequence[Path] = ()) -> None:
        if saved:
            self.say(f"Saved in {saved[0].parent}: {', '.join(path.name for path in saved)}")
            content = content | {"files": list(map(str, saved))}
        if self.as_json:
            print(json.dumps(content, allow_nan=False))


class Folder:
    """It is checked before the work starts. By default each run gets a new one, so no result is replaced."""

    def __init__(self, output: Output, command: str) -> None:
        if output.figures not in ("png", "svg", "pdf"):
            raise ValueError(f"--figures is {output.figures!r}; choose png, svg or pdf.")
        self.saved: list[Path] = []
        self._output, self._command = output, command
        self._parent = output.out or Path("symtheory-results")
        whole = self._parent.absolute()
        existing = next(path for path in (whole, *whole.parents) if os.path.exists(path))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise ValueError(f"cannot write to {self._parent}; give another folder with --out.")

    @cached_property
    def _path(self) -> Path:
        """A new folder is made for its first file, so that a refusal leaves no empty one behind."""
        if self._output.out:
            return self._parent
        for run in count(1):
            path = self._parent / f"{self._command}-{run}"
            with suppress(FileExistsError):
                path.mkdir(parents=True)
                break
        return path

    def file(self, name: str) -> Path:
        self.saved.append(self._path / name)
        return self.saved[-1]

    def result(self, result: Any) -> None:
        """The numbers, under the command's name."""
        for ending in ("json", "csv"):
            result.save(self.file(f"{self._command}.{ending}"))

    def figure(self, stem: str, draw: Callable[[], Any]) -> None:
        from symtheory import plots

        with plots.maths(self._output.maths):
            drawn = draw()  # first, so that a figure that is refused is not listed as saved
            plots.save_figure(drawn, self.file(f"{stem}.{self._output.figures}"))


def blank_figure(width: float, height: float) -> Any:
    """One that needs no screen."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.5g}"


def digits(order: int) -> str:
    """`str` refuses integers of over 4,300 digits."""
    return str(Decimal(order))


def rounded(order: int) -> str:
    if order < 10**15:
        return f"{order:,}"
    exponent, fraction = divmod(math.log10(order), 1)
    return f"about {10**fraction:.3f}e{exponent:.0f}"

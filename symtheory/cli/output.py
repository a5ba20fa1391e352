"""What a command prints."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

_UNLIMITED_WIDTH = 10_000


class Report:
    """A command's output. With --json, remarks go to standard error and tables nowhere, to leave pure JSON."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def say(self, text: str) -> None:
        print(text, file=sys.stderr if self.as_json else sys.stdout, flush=True)

    def text(self, text: str) -> None:
        """Print part of the result itself, unless the JSON output holds it."""
        if not self.as_json:
            print(text, flush=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], text: Sequence[str]) -> None:
        """Print a table whose cells are never cut short or read as markup. The `text` columns are set to the left."""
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


def blank_axes(width: float = 7.5, height: float = 5, count: int = 1) -> Any:
    """Return the axes, one or several abreast, of a figure that needs no screen."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained").subplots(1, count)


def number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.5g}"


def digits(order: int) -> str:
    """Return all the digits of an integer. `str` refuses one of over 4,300."""
    return str(Decimal(order))


def rounded(order: int) -> str:
    if order < 10**15:
        return f"{order:,}"
    exponent, fraction = divmod(math.log10(order), 1)
    return f"about {10**fraction:.3f}e{exponent:.0f}"

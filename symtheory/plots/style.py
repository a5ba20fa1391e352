"""What all figures share: colours, safe labels, and saving."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from symtheory._core.checks import one_of
from symtheory.files.io import PathLike, replacing

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8c8c8c"

_UNDATED: dict[str, Any] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_MOST_TICKS = 24
_LONGEST_LABEL = 32


def colours(count: int) -> list[Any]:
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [mpl.colormaps["viridis"](0.92 * index / (count - 1)) for index in range(count)]


def axes(ax: Axes | None, size: tuple[float, float] = (6.0, 4.0)) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: Text, content: str) -> Text:
    """Show a user's words as they are, and never as mathematics or TeX."""
    if len(content) > _LONGEST_LABEL:
        content = f"{content[: _LONGEST_LABEL // 2]}…{content[-_LONGEST_LABEL // 2 + 1 :]}"
    text.set(text=content, parse_math=False, usetex=False)
    return text


def legend(ax: Axes, entries: Iterable[tuple[Artist, str]], **options: Any) -> None:
    """The labels are set afterwards, since Matplotlib drops those that start with an underscore."""
    handles, labels = zip(*entries, strict=True)
    box = ax.legend(handles, ["label"] * len(labels), **{"frameon": False, "fontsize": "small", **options})
    for text, label in zip(box.get_texts(), labels, strict=True):
        literal(text, label)


def name_ticks(axis: Any, names: Sequence[str], **options: Any) -> None:
    places = range(0, len(names), 1 + (len(names) - 1) // _MOST_TICKS)
    texts = [literal(Text(), names[place]).get_text() for place in places]
    axis.set_ticks(places, texts, parse_math=False, usetex=False, **options)


def save_figure(drawn: Axes | Figure, path: PathLike) -> Path:
    """Write a PNG, SVG or PDF file. The same figure gives the same bytes."""
    figure: Any = drawn.figure.figure
    suffix = one_of(Path(path).suffix.lower(), "the figure's ending", _UNDATED)
    # Journals refuse Matplotlib's default Type 3 fonts.
    with replacing(path) as scratch, mpl.rc_context({"svg.hashsalt": "symtheory", "pdf.fonttype": 42}):
        figure.savefig(scratch, dpi=160, metadata=_UNDATED[suffix])
    return Path(path)

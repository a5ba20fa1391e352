"""What all figures share: colours, safe labels, and saving."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from symtheory._core.checks import one_of
from symtheory._core.display import MATHS
from symtheory.files.io import PathLike, replacing

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY, FAINT = "#8c8c8c", "#d0d0d0"
# Paul Tol's muted palette, made with the same care, for a few more.
MORE_COLOURS = (
    "#000000", "#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#CC6677", "#882255", "#AA4499",
)  # fmt: skip
SIMULATED: dict[str, Any] = {"label": "simulated, ± 2 SE", "marker": "o", "markersize": 4, "linestyle": ""}
LETTER, LINE = 0.6, 1.25  # the width of a letter and the height of a line, in font sizes

_UNDATED: dict[str, Any] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# A line may end after a space or a joining mark, but not within $...$.
_WORD = re.compile(r"(?:\$[^$]*\$|[^\s_/-]){1,32}[_/-]*\s*|[\s_/-]+")


def colours(count: int) -> list[Any]:
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    if count <= len(MORE_COLOURS):
        return list(MORE_COLOURS[:count])
    return [mpl.colormaps["viridis"](0.92 * index / (count - 1)) for index in range(count)]


def ink_on(colour: Any) -> str:
    return "black" if np.dot(colour[:3], [0.3, 0.6, 0.1]) > 0.5 else "white"


def axes(ax: Axes | None, size: tuple[float, float] = (6.0, 4.0)) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@contextmanager
def maths(is_on: bool = True) -> Iterator[None]:
    """Typeset `$...$` in names as mathematics, in the figures and tables made within. Otherwise names stay text."""
    token = MATHS.set(is_on)
    try:
        yield
    finally:
        MATHS.reset(token)


def literal() -> dict[str, Any]:
    """Return the text properties that show a user's words as they are: as mathematics only within `maths()`."""
    return {"parse_math": MATHS.get(), "usetex": False}


def letters(text: str) -> int:
    """Estimate the width of a text's longest line, in letters."""
    if MATHS.get() and "$" in text:
        text = re.sub(r"\\[a-zA-Z]+\{|[$_^{}]", "", re.sub(r"\\[a-zA-Z]+\b(?!\{)", "x", text))
    return max(map(len, text.split("\n")))


def wrapped(name: str, length: float, most_lines: int = 5) -> str:
    """Break a name into lines between words, and leave out the middle of what is still too long."""
    lines = []
    for paragraph in name.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            if lines[-1] and letters(lines[-1] + word.rstrip()) > length:
                lines.append("")
            lines[-1] += word
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = ["".join(lines[most_lines - 1 :])]
    return for_backend("\n".join(_elided(line.rstrip(), length) for line in lines))


def for_backend(text: str) -> str:
    """The backend pgf hands even plain text to LaTeX, which stops at some characters."""
    escaped = re.sub(r"(?<!\\)([&#])", r"\\\1", text).replace("≈", r"$\approx$").replace("∞", r"$\infty$")
    # rcParams[...] would choose a backend. Matplotlib documents _get, and keeps it stable.
    return escaped if mpl.rcParams._get("backend") == "pgf" else text  # noqa: SLF001


def _elided(line: str, length: float) -> str:
    parts = re.findall(r"\$[^$]*\$|." if MATHS.get() else ".", line)
    while len(parts) > 3 and letters(line) > length + 1:
        del parts[len(parts) // 2]
        line = "".join([*parts[: -(len(parts) // 2)], "…", *parts[-(len(parts) // 2) :]])
    return line


def figures(value: float) -> str:
    """Return three significant figures, or a whole number."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:#.3g}"
    return text.removesuffix(".").replace("inf", "∞")


def plain_ticks(axis: Any) -> None:
    """On a short logarithmic axis, write out ticks at 1, 2, 5, 10, ..., or fewer. Set the limits before."""
    low, high = sorted(axis.get_view_interval())
    if 0 < high < 1500 * low:
        per_decade = axis.get_tick_space() / np.log10(high / low)
        if axis.axis_name == "x":  # Matplotlib allows for about four letters
            per_decade *= 4 / max(len(f"{high:,.0f}"), len(f"{low:.1g}"), 3)
        subs = (1, 2, 5) if per_decade >= 3 else (1, 3) if per_decade >= 1.9 else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=10))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())


def save_figure(drawn: Axes | Figure, path: PathLike) -> Path:
    """Write the figure of `drawn` as PNG, SVG or PDF, and return the path. One figure gives the same bytes."""
    figure: Any = drawn.figure.figure
    suffix = one_of(Path(path).suffix.lower(), "the figure's ending", _UNDATED)
    # Journals refuse Matplotlib's default Type 3 fonts.
    with replacing(path) as scratch, mpl.rc_context({"svg.hashsalt": "symtheory", "pdf.fonttype": 42}):
        figure.savefig(scratch, dpi=160, metadata=_UNDATED[suffix])
    return Path(path)

"""Character tables as text and as LaTeX."""

from collections.abc import Callable, Iterable, Sequence

import sympy

from symtheory._core.types import Array
from symtheory.groups.permutations.conjugacy import ConjugacyClasses, lettered
from symtheory.reps.cyclotomic import Cyclotomic, Number, to_sympy


def text_table(
    classes: ConjugacyClasses, values: Array, margins: dict[str, Sequence[object]], width: int
) -> str:
    """Format a table as text. Irrational entries get letters, and columns that do not fit follow as a block."""
    irrational = list(dict.fromkeys(value for value in values.flat if isinstance(value, Cyclotomic)))
    letters = iter(lettered([""] * len(irrational), always=True))
    names: dict[Number, str] = {}
    legend = []
    for value in irrational:
        if value not in names:
            letter = next(letters).upper()
            legend.append(f"{letter} = {value.expression}")
            for relative, name in ((value, letter), (value.conjugate(), f"{letter}*")):
                names.setdefault(relative, name)
                names.setdefault(relative * -1, f"-{name}")
    if any(name.endswith("*") for name in names.values()):
        legend.append("* is the complex conjugate")

    left = [["", "", "", *(f"χ{i + 1}" for i in range(len(values)))]]
    left += [["", "", title, *map(str, column)] for title, column in margins.items()]
    left[-1][:2] = ["class", "size"]
    margin = [_padded(left[0], str.ljust, 3), *(_padded(column, str.rjust) for column in left[1:])]
    blocks, used = [list(margin)], sum(len(column[0]) + 2 for column in margin)
    room = width - used
    for name, size, entries in zip(classes.names, classes.sizes, values.T, strict=True):
        column = _padded([name, str(size), "", *(names.get(v) or str(v) for v in entries)], str.rjust)
        if room < len(column[0]) and len(blocks[-1]) > len(margin):
            blocks.append(list(margin))
            room = width - used
        blocks[-1].append(column)
        room -= len(column[0]) + 2
    texts = ["\n".join("  ".join(row).rstrip() for row in zip(*block, strict=True)) for block in blocks]
    if legend:
        texts.append("\n".join(legend))
    return "\n\n".join(texts)


def _padded(cells: list[str], align: Callable[[str, int], str], least: int = 0) -> list[str]:
    width = max(least, *map(len, cells))
    return [align(cell, width) for cell in cells]


def latex_characters(
    classes: ConjugacyClasses, rows: Sequence[tuple[str, Iterable[Number]]], indicators: Sequence[int] = ()
) -> str:
    margin = [[str(indicator)] for indicator in indicators] or [[]] * len(rows)
    head = [
        [r"\text{class}", *[""] * len(margin[0]), *(rf"\mathrm{{{name}}}" for name in classes.names)],
        [r"\text{size}", *[r"\nu"] * len(margin[0]), *map(str, classes.sizes)],
    ]
    body = [
        [name, *extra, *(sympy.latex(to_sympy(v)) for v in row)]
        for (name, row), extra in zip(rows, margin, strict=True)
    ]
    lines = [" & ".join(row) + r" \\" + "[3pt]" * (r"\frac" in "".join(row)) for row in head + body]
    lines.insert(len(head), r"\hline")
    alignment = f"l{'r' * len(margin[0])}|{'r' * len(classes)}"
    return "\n".join([rf"\begin{{array}}{{{alignment}}}", *lines, r"\end{array}"])

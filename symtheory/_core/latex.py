"""Tables for papers, which plain pdflatex compiles with the package booktabs alone."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {'"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "\n": " ", "\r": " "}
)
_SYMBOLS = (
    {"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "⊗": r"\otimes", "⊕": r"\oplus", "≀": r"\wr"}
    | {"≈": r"\approx", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≅": r"\cong", "⊥": r"\perp", "‖": r"\|"}
    | {"∞": r"\infty", "√": r"\surd", "′": r"{}^\prime", "⟨": r"\langle", "⟩": r"\rangle", "λ": r"\lambda"}
    | {"Λ": r"\Lambda", "⋊": r"\times\mkern-4mu\rule{0.4pt}{1.1ex}\,", "⊠": r"{\fboxsep=0pt\fbox{$\times$}}"}
    | {"ς": r"\varsigma", "ϕ": r"\phi", "ϵ": r"\epsilon", "ℓ": r"\ell"}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
)
_FORMULA = re.compile(r"((?<!\\)\$(?:\\.|[^$\\])+\$)")
# Unlike \textbf, this series has digits of the usual width, which keeps the decimal points in line.
_BOLD = r"\fontseries{b}\selectfont "
_PLAIN_POWERS = range(-4, 6)
_NEGLIGIBLE = 1e-6  # a smaller part of `mean ± error` gets a power of ten of its own
_CHARACTER, _GAP, _NARROWEST_NOTES = 0.42, 1.2, 16  # widths in em, from which that of the notes is estimated


@dataclass(frozen=True)
class Column:
    """A `heading`, in which a newline starts a second line and `$...$` is mathematics.

    `error` names the column of its standard errors, and `beside` one that it is compared with, digit by digit.
    `zero` is shown in place of a 0 that can only come from underflow.
    """

    heading: str
    error: str = ""
    beside: str = ""
    zero: str = ""


def latex_table(
    table: pd.DataFrame,
    columns: Mapping[str, Column],
    *,
    are_bold: Sequence[bool],
    remarks: Sequence[Sequence[str]],
    legend: Sequence[str],
    digits: int,
    maths: bool,
) -> str:
    """Return a `tabular` of these columns. Each row's `remarks` become lettered notes, below the `legend`."""
    pairs = {name: _pairs(table, name, column.error) for name, column in columns.items()}
    decimals = {name: _decimals(values, digits) for name, values in pairs.items() if values}
    headings, cells, alignment = [column.heading for column in columns.values()], [], ""
    for name, column in columns.items():
        if pairs[name]:
            places = max(decimals[name], decimals.get(column.beside, 0))
            cells.append(_aligned(pairs[name], places, digits, column.zero))
        else:
            cells.append([_text(value, maths) for value in table[name].tolist()])
        alignment += "r" if pairs[name] else "l"

    distinct = dict.fromkeys(remark for row in remarks for remark in row)
    letters = {remark: chr(ord("a") + i % 26) * (i // 26 + 1) for i, remark in enumerate(distinct)}
    if letters:
        headings.append("note")
        cells.append([", ".join(sorted(map(letters.__getitem__, row))) for row in remarks])
        alignment += "l"

    height = max(heading.count("\n") for heading in headings)
    stacks = [("\n" * (height - heading.count("\n")) + heading).split("\n") for heading in headings]
    stacks = [[_text(line, maths=True) for line in stack] for stack in stacks]
    lines = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule"]
    lines += [" & ".join(row) + r" \\" for row in zip(*stacks, strict=True)]
    lines.append(r"\midrule")
    sizes = table["n"].tolist() if "n" in table and table["n"].duplicated().any() else []
    for index, row in enumerate(zip(*cells, strict=True)):
        if index and sizes and sizes[index] != sizes[index - 1]:
            lines.append(r"\addlinespace")
        lines.append(" & ".join(map(_bold, row, alignment) if are_bold[index] else row) + r" \\")
    lines.append(r"\bottomrule")

    notes = [" ".join(legend), *(f"({letter}) {remark}." for remark, letter in letters.items())]
    if paragraphs := [_text(note, maths) for note in notes if note]:
        characters = sum(max(map(_length, stack + own)) for stack, own in zip(stacks, cells, strict=True))
        width = _CHARACTER * characters + _GAP * (len(cells) - 1)
        shape = f"@{{}}p{{{max(width, _NARROWEST_NOTES):.0f}em}}@{{}}"
        text = "\\par\n".join(paragraphs)
        lines.append(rf"\multicolumn{{{len(cells)}}}{{{shape}}}{{\footnotesize\raggedright {text}}}")
    return "\n".join([*lines, r"\end{tabular}"])


def _text(value: object, maths: bool) -> str:
    """Escape text. With `maths`, `$...$` is kept unless a dollar sign is unpaired, as in Matplotlib."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = unicodedata.normalize("NFC", str(value))
    parts = [text]
    if maths and len(re.findall(r"(?<!\\)\$", text)) % 2 == 0:
        parts = _FORMULA.split(text)
        parts[::2] = [part.replace(r"\$", "$") for part in parts[::2]]
    parts[::2] = [re.sub("-(?=-)", "-{}", part.translate(_ESCAPES)) for part in parts[::2]]
    return "".join(map(_character, "".join(parts)))


def _character(character: str) -> str:
    """Return the command for a symbol, a Greek letter or a raised or lowered one; any other character as it is."""
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    script = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0])
    if character in _SYMBOLS:
        command = _SYMBOLS[character]
    elif greek:
        command = "\\" + (greek[2].lower() if greek[1] == "SMALL" else greek[2].title())
    elif script:
        command = f"{{}}{script}{{{_text(unicodedata.normalize('NFKC', character), maths=False)}}}"
    else:
        return character
    return rf"\ensuremath{{{command}}}"


def _bold(cell: str, alignment: str) -> str:
    has_formula = alignment == "l" and (bool(_FORMULA.search(cell)) or r"\ensuremath" in cell)
    return cell and _BOLD + r"\boldmath " * has_formula + cell


def _length(source: str) -> int:
    """Return about how many characters LaTeX prints for this source."""
    visible = re.sub(r"\\rlap.*\\hphantom|\\hphantom|\\ensuremath|[${}^_]", "", source)
    return len(re.sub(r"\\[a-zA-Z]+", "x", visible).replace("\\", ""))


def _pairs(table: pd.DataFrame, name: str, error: str) -> list[tuple[Any, float]]:
    """Return the numbers of a column, each with its error or NaN; none if it holds text or flags."""
    values = table[name].tolist()
    if any(isinstance(value, str | bool) for value in values):
        return []
    if not all(isinstance(value, Integral) for value in values):
        values = table[name].astype(float).tolist()
    errors = table[error].astype(float).tolist() if error else [math.nan] * len(values)
    return list(zip(values, errors, strict=True))


def _exponent(value: float) -> int:
    return Decimal(value).adjusted() if math.isfinite(value) else 0


def _scaled(mean: float, error: float) -> tuple[float, float, int]:
    """Take out of a mean and its error the power of ten of the larger, if that is far from 1."""
    power = _exponent(max((abs(x) for x in (mean, error) if math.isfinite(x)), default=0))
    if power in _PLAIN_POWERS:
        return mean, error, 0
    return float(Decimal(mean).scaleb(-power)), float(Decimal(error).scaleb(-power)), power


def _decimals(pairs: Sequence[tuple[Any, float]], digits: int) -> int:
    """Return the fewest decimals that give each value so many significant digits, or its error one fewer."""
    return max([0, *(_own_decimals(*pair, digits) for pair in pairs)])


def _own_decimals(mean: Any, error: float, digits: int) -> int:
    if isinstance(mean, Integral):
        return 0
    mean, error, _ = _scaled(mean, error)
    value, count = (error, max(digits - 1, 1)) if _has_error(mean, error) else (abs(mean), digits)
    return count - 1 - (_exponent(value) if value >= _NEGLIGIBLE else 0) if 0 < value < math.inf else 0


def _has_error(mean: float, error: float) -> bool:
    return _NEGLIGIBLE <= error < math.inf and math.isfinite(mean)


def _number(value: float, places: int) -> tuple[str, str]:
    """Return a number's digits, and its power of ten if it is negligible."""
    sign, size = "$-$" * (value < 0), abs(value)
    if not math.isfinite(value):
        return "--" if math.isnan(value) else rf"{sign}$\infty$", ""
    if 0 < size < _NEGLIGIBLE:
        mantissa, _, power = f"{size:.{places}e}".partition("e")
        return sign + mantissa, _times(int(power))
    return f"{sign}{size:.{places}f}", ""


def _times(power: int) -> str:
    return rf"${{}}\times10^{{{power}}}$" if power else ""


def _cell(mean: Any, error: float, places: int, digits: int, zero: str) -> tuple[str, str]:
    """Return a cell in two parts, of which the first ends with the last decimal of the mean."""
    if isinstance(mean, Integral):
        return str(mean).replace("-", "$-$"), ""
    if zero and mean == 0:
        return zero, ""
    own, (mean, error, power), blank = _own_decimals(mean, error, digits), _scaled(mean, error), ""
    if _has_error(mean, error) and own < places + (own < 0):  # digits below the error's would be noise
        mean, error, own = round(mean, own), round(error, own), max(own, 0)
        places, blank = own, "." * (own == 0 < places) + "0" * (places - own)
    head, tail = _number(mean, places)
    head += blank and rf"\hphantom{{{blank}}}"
    if math.isnan(error) or math.isnan(mean):
        return head, tail + _times(power)
    tail += r"${}\pm{}$" + "".join(_number(error, places))
    return (f"({head}", f"{tail}){_times(power)}") if power else (head, tail)


def _aligned(pairs: Sequence[tuple[Any, float]], places: int, digits: int, zero: str) -> list[str]:
    """Return cells whose decimal points line up when set flush right: what follows the mean has one width."""
    parts = [_cell(mean, error, places, digits, zero) for mean, error in pairs]
    widest = re.sub(r"\d", "0", max((tail for _, tail in parts), key=_length))
    return [
        head + (tail if re.sub(r"\d", "0", tail) == widest else rf"\rlap{{{tail}}}\hphantom{{{widest}}}")
        for head, tail in parts
    ]

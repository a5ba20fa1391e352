"""Formulas as one would write them: n − N − 1, where SymPy puts −N + n − 1."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from symtheory._core.types import Scalar


class _PositiveFirst(Printer):  # type: ignore[misc]
    def _as_ordered_terms(self, expression: Any, order: Any = None) -> list[Any]:
        terms = super()._as_ordered_terms(expression, order)
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), term.is_number))


class _Text(_PositiveFirst, StrPrinter):  # type: ignore[misc]
    pass


class _Latex(_PositiveFirst, LatexPrinter):  # type: ignore[misc]
    pass


def partial_fractions(terms: Iterable[tuple[Scalar, Scalar]], n: Scalar) -> Scalar:
    """The sum of sizes times rational functions of n, with one fraction for each denominator."""
    numerators: dict[Scalar, Scalar] = defaultdict(int)
    for size, function in terms:
        for fraction in sympy.Add.make_args(sympy.apart(function, n)):
            constant, rest = sympy.factor(fraction).as_independent(n, as_Add=False)
            numerators[rest] += size * constant
    return sympy.Add(*(sympy.factor(numerator) * rest for rest, numerator in numerators.items()))


def text(value: Scalar) -> str:
    return str(_Text().doprint(value))


def latex(value: Scalar) -> str:
    if isinstance(value, np.ndarray):
        return rf"\left({', '.join(map(latex, value))}\right)"
    is_float = isinstance(value, float) and math.isfinite(value)
    return str(_Latex().doprint(sympy.Float(value, 6) if is_float else sympy.S(value)))

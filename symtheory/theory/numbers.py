"""The numbers of a model, which are floats or SymPy values."""

import math
import reprlib
from numbers import Real

from symtheory._core.checks import is_instance
from symtheory._core.types import Scalar
from symtheory.reps.matrices import is_exact

LARGEST_SCALE = 1e30  # third moments of squares must neither overflow nor underflow


def to_exact(value: Scalar) -> Scalar:
    """Convert to a SymPy number. Floats such as 1.0 and 0.5 are exact; one such as 0.1 stays visibly a float."""
    import sympy

    if isinstance(value, float) and abs(value) < 2**32 and (1024 * value).is_integer():
        return sympy.Rational(value)
    return sympy.sympify(value, strict=True)


def scale(value: Scalar, name: str, *, may_be_zero: bool) -> Scalar:
    """Check a standard deviation or a like quantity."""
    if is_instance(value, "sympy", "Expr") and value.free_symbols and not value.is_negative:
        return value
    if isinstance(value, bool) or not (isinstance(value, Real) or is_exact(value)):
        raise TypeError(f"{name} is {reprlib.repr(value)}; pass a number or a SymPy symbol.")
    try:
        number = float(value)
    except TypeError:
        number = math.nan
    if not (0 < number < math.inf or (number == 0 and may_be_zero)):
        raise ValueError(
            f"{name} is {value}; it must be finite and {'0 or more' if may_be_zero else 'positive'}."
        )
    if number and not 1 / LARGEST_SCALE <= number <= LARGEST_SCALE:
        raise ValueError(f"{name} is {value}; rescale the model so that it lies between 1e-30 and 1e30.")
    return value if is_exact(value) else number

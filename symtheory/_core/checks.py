"""Checks of arguments, and the size limits past which the package refuses to start."""

import inspect
import math
import operator
import os
import reprlib
import sys
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats

_Function = TypeVar("_Function", bound=Callable[..., Any])

MAX_DEGREE = 10**7
MAX_ENTRIES = 2**26
MAX_ORDER_DIGITS = 500_000


class TooLargeError(ValueError):
    """The input is valid, but past a documented limit."""

    @property
    def reason(self) -> str:
        """The message without its advice, which follows a semicolon."""
        return str(self).split(";")[0].rstrip(".")


def require_entries(count: int, what: str, remedy: str) -> None:
    if count > MAX_ENTRIES:
        needed = f"{count:,}" if count < 10**18 else "over 10^18"
        raise TooLargeError(f"{what} needs {needed} entries, and the limit is {MAX_ENTRIES:,}; {remedy}.")


def require_degree(degree: int) -> int:
    if degree > MAX_DEGREE:
        raise TooLargeError(f"a group on {degree:,} nodes is past the limit of {MAX_DEGREE:,} nodes.")
    return degree


def require_digits(digits: float) -> None:
    if digits > MAX_ORDER_DIGITS:
        raise TooLargeError(
            f"the order has about {digits:,.0f} digits, and the limit is {MAX_ORDER_DIGITS:,}."
        )


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def whole_number(value: Any, name: str, minimum: int = 1) -> int:
    if isinstance(value, bool) or not hasattr(type(value), "__index__") or np.ndim(value):
        raise TypeError(f"{name} is {reprlib.repr(value)}; pass a whole number.")
    if value < minimum:
        raise ValueError(f"{name} is {value}; it must be at least {minimum}.")
    return operator.index(value)


def one_of(value: str, name: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; choose from {', '.join(map(repr, choices))}.")
    return value


def as_items(given: Any) -> tuple[str, ...]:
    """Take a list as a sequence, as one item, or as text with commas between its items."""
    items = given.split(",") if isinstance(given, str) else np.ravel(() if given is None else given).tolist()
    return tuple(str(item).strip() for item in items)


def real_array(value: Any, name: str) -> Floats:
    """A finite float64 copy of `value`."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        array = np.array(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}.") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name}{place or ''} is {array[tuple(place)]}; every entry must be finite.")
    return array


def is_instance(value: object, module: str, class_name: str) -> bool:
    """Test `isinstance` without importing the module: no value comes from a library that was never loaded."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def are_several(n: Any) -> bool:
    return isinstance(n, Iterable) and not isinstance(n, str) and getattr(n, "ndim", 1) > 0


def each_size(n: Iterable[Any]) -> list[Any]:
    """Return the entries of an array of sample sizes. Floats, as `numpy.geomspace` gives, must be whole numbers."""
    sizes = [size.item() if isinstance(size, np.generic) else size for size in n]
    if not sizes:
        raise ValueError("n is empty; give at least one sample size.")
    for index, size in enumerate(sizes):
        if isinstance(size, float) and math.isfinite(size):
            if not math.isclose(size, round(size), rel_tol=ROUNDING):
                raise TypeError(
                    f"n holds {size:g}; pass whole numbers, such as those that numpy.round gives."
                )
            sizes[index] = round(size)
    return sizes


def sample_sizes(n: Any) -> tuple[int, ...]:
    """Return one sample size or several, without repeats."""
    sizes = each_size(n) if are_several(n) else [n]
    if math.inf in sizes:
        raise TypeError("n holds infinity, which only predict takes; pass whole numbers here.")
    return tuple(dict.fromkeys(whole_number(size, "n") for size in sizes))


def for_each_n(join: Callable[[list[Any]], Any]) -> Callable[[_Function], _Function]:
    """Let a function of one sample size `n` take several too, and `join` its results."""

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        place = list(signature.parameters).index("n")

        @wraps(function)
        def for_each(*arguments: Any, **options: Any) -> Any:
            if not are_several(arguments[place] if place < len(arguments) else options.get("n")):
                return function(*arguments, **options)
            given = signature.bind(*arguments, **options).arguments
            return join([function(**given | {"n": n}) for n in each_size(given["n"])])

        return for_each  # type: ignore[return-value]

    return decorate

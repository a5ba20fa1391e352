"""Results that are kept as long as the object that they belong to."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar, cast

T = TypeVar("T")
_Function = TypeVar("_Function", bound=Callable[..., Any])


class cached_property(functools.cached_property[T]):
    """Python 3.11's own holds one lock for all instances, so threads would wait for each other, or deadlock."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def cached_on_owner(function: _Function) -> _Function:
    """Keep a function's results on its first argument. The others must be hashable, and given by position."""

    @functools.wraps(function)
    def cached(owner: Any, *arguments: Any) -> Any:
        results, key = vars(owner).setdefault("_cached", {}), (cached, *arguments)
        if key not in results:
            results[key] = function(owner, *arguments)
        return results[key]

    return cast(_Function, cached)

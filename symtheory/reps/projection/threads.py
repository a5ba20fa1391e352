"""A large NumPy stack is projected in batches that stay in the cache, shared among the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from symtheory._core.checks import available_cores
from symtheory._core.types import Floats

_BATCH = 1 << 17  # entries handled at a time
_THREADED = 1 << 22  # from this many entries on, a stack is shared among the cores


def in_batches(project_into: Callable[[Floats, Floats], None], maps: Floats) -> Floats:
    out, step = np.empty(maps.shape), max(1, _BATCH // maps[0].size)

    def run(starts: range) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            for start in starts:
                project_into(maps[start : start + step], out[start : start + step])

    starts = range(0, len(maps), step)
    threads = min(available_cores(), len(starts), 1 + maps.size // _THREADED)
    if threads <= 1:
        run(starts)
        return out
    shares = [starts[len(starts) * i // threads : len(starts) * (i + 1) // threads] for i in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, shares))
    return out

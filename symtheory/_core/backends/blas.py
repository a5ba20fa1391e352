"""One BLAS thread for each worker, since BLAS rounds differently with other thread counts.

Some libraries keep the setting for each thread and others for the whole process, and threadpoolctl lets
only the thread that changed the latter change it back. So every worker sets its own, and a thread that
does nothing else holds the process's from the first worker's start to the last one's end.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from symtheory._core.types import Floats

T = TypeVar("T")

_FEW_COLUMNS = (
    4  # so many are multiplied one by one, since a product of matrices first copies the other factor
)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _ProcessLimit:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._held = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users and any(library["num_threads"] != 1 for library in _libraries().info()):
                self._hold()
            self._users += 1

    def _hold(self) -> None:
        holder = self._held.enter_context(ThreadPoolExecutor(1))
        limit = ExitStack()
        self._held.callback(lambda: holder.submit(limit.close).result())
        holder.submit(lambda: limit.enter_context(_libraries().limit(limits=1))).result()

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._held.close()


_PROCESS_LIMIT = _ProcessLimit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _PROCESS_LIMIT, _libraries().limit(limits=1):
        yield


def in_threads(work: Callable[[int], Iterable[T]], count: int, most: int) -> Generator[T, None, None]:
    """Yield from work(0), work(1), ... on at most so many threads, in the place of those that BLAS may use.

    Matrices of a few hundred rows gain little from BLAS's own threads.
    """
    workers = min(count, most, max((library["num_threads"] for library in _libraries().info()), default=1))
    if workers < 2:
        yield from chain.from_iterable(map(work, range(count)))
        return

    def alone(index: int) -> list[T]:
        with one_blas_thread():
            return list(work(index))

    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        for found in pool.map(alone, range(count)):
            yield from found


def product(A: Floats, B: Floats) -> Floats:
    """Return A @ B by SciPy's BLAS, for work that also factorises with SciPy.

    NumPy may bring a BLAS of its own, whose idle threads keep spinning, and would halve the speed of the other's.
    Stacks are multiplied by their own library, which unlike SciPy lets other threads run meanwhile.
    """
    if A.ndim > 2 or B.ndim > 2:
        if type(A) is not np.ndarray or min(A.shape[-2], B.shape[-1]) > _FEW_COLUMNS:
            return A @ B
        if A.shape[-2] < B.shape[-1]:
            return product(B.mT, A.mT).mT
        return (A[..., None, :, :] @ B.mT[..., None])[..., 0].mT
    from scipy.linalg import get_blas_funcs

    flips = [not each.flags.c_contiguous for each in (B, A)]
    left, right = (each if flip else each.T for each, flip in zip((B, A), flips, strict=True))
    gemm, gemv = get_blas_funcs(("gemm", "gemv"), (A, B))
    if B.shape[1] == 1 and A.size:
        return np.asarray(gemv(1, right, B[:, 0], trans=not flips[1])[:, None])
    return np.asarray(gemm(1, left, right, trans_a=flips[0], trans_b=flips[1]).T)

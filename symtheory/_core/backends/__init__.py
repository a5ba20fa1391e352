"""Where arrays live. Kernels are written once, for stacks whose first axis counts the trials."""

from symtheory._core.backends.base import Backend, BackendError
from symtheory._core.backends.cpu import Cpu
from symtheory._core.checks import one_of

__all__ = ["Backend", "BackendError", "get_backend"]


def get_backend(name: str) -> Backend:
    if one_of(name, "backend", ("cpu", "cuda")) == "cpu":
        return Cpu()
    from symtheory._core.backends.cuda import Cuda

    return Cuda()

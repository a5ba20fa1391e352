"""Where arrays live. Kernels are written once, for stacks whose first axis counts the trials."""

from symtheory._core.backends.backend import Backend, BackendError
from symtheory._core.backends.cpu import Cpu
from symtheory._core.backends.cuda import Cuda
from symtheory._core.checks import is_instance, one_of
from symtheory._core.types import Array

__all__ = ["BACKENDS", "Backend", "BackendError", "backend_of", "get_backend"]

BACKENDS: dict[str, type[Backend]] = {"cpu": Cpu, "cuda": Cuda}


def get_backend(name: str) -> Backend:
    """The backend of this name. "cuda" is the caller's current device and stream."""
    return BACKENDS[one_of(name, "backend", BACKENDS)]()


def backend_of(array: Array) -> Backend:
    """The backend of the device that holds a CuPy array, and the CPU's for anything else."""
    if is_instance(array, "cupy", "ndarray"):
        with array.device:
            return Cuda()
    return Cpu()

"""A strict stand-in for CuPy, backed by NumPy.

It offers only names that CuPy has, refuses host arrays, and keeps CuPy's own restrictions on batches and
on its generator's arguments. `test_cuda.py` checks the names and the calls against an installed CuPy.
"""

import contextlib
import operator
import sys
import threading
from types import SimpleNamespace

import numpy as np
import scipy.sparse

WIDEST_PRODUCT = 1_048_560
"""As in CuPy 14.0, a sparse product has zeros past this many columns."""

calls = {}
"""For each function that was called: the number of positional arguments and the keywords, per call."""
transfers = []
"""The size of each array that was copied to the host."""
uploads = []
"""The size of each array that was copied to a device."""
free_bytes = total_bytes = 80 * 2**30


class _Current(threading.local):
    """Every new thread starts on device 0 and its default stream, and ignores failed factorisations."""

    device = 0
    stream = None
    raises = False


current = _Current()


class Device:
    def __init__(self, device=None):
        self.id = current.device if device is None else device

    mem_info = property(lambda self: (free_bytes, total_bytes))

    def __enter__(self):
        self._before, current.device = current.device, self.id

    def __exit__(self, *exception):
        current.device = self._before


class Stream:
    def __enter__(self):
        vars(current).setdefault("streams", []).append(current.stream)
        current.stream = self

    def __exit__(self, *exception):
        current.stream = current.streams.pop()


def _unwrapped(value):
    if isinstance(value, ndarray):
        if value.device.id != current.device:
            raise ValueError(f"the array is on device {value.device.id}, but {current.device} is current")
        return value._data
    if isinstance(value, np.ndarray):
        raise TypeError("a host array was mixed with device arrays")
    return type(value)(map(_unwrapped, value)) if isinstance(value, tuple | list) else value


def _recorded(name, function):
    def call(*arguments, **keywords):
        calls.setdefault(name, set()).add((len(arguments), tuple(keywords)))
        return function(*arguments, **keywords)

    return call


def _on_device(function):
    def call(*arguments, **keywords):
        result = function(*_unwrapped(arguments), **{k: _unwrapped(v) for k, v in keywords.items()})
        return tuple(map(ndarray, result)) if isinstance(result, tuple) else ndarray(result)

    return call


class ndarray:
    __array_ufunc__ = None

    def __init__(self, data):
        self._data, self._device = np.asarray(data), current.device

    device = property(lambda self: Device(self._device))
    shape = property(lambda self: self._data.shape)
    size = property(lambda self: self._data.size)
    ndim = property(lambda self: self._data.ndim)
    dtype = property(lambda self: self._data.dtype)
    T = property(_on_device(np.transpose))
    real, imag = property(_on_device(np.real)), property(_on_device(np.imag))
    mT = property(_on_device(np.matrix_transpose))

    def __array__(self, *arguments, **keywords):
        raise TypeError("implicit conversion to a NumPy array is not allowed")

    def __bool__(self):
        raise TypeError("testing a device value would wait for the device")

    def __len__(self):
        return len(self._data)

    def __setitem__(self, key, value):
        _unwrapped(self)[_unwrapped(key)] = _unwrapped(value)


_METHODS = """reshape transpose swapaxes ravel diagonal trace take copy conj astype sum mean max min all any
    __getitem__ __neg__ __abs__ __invert__ __lt__ __le__ __gt__ __ge__ __eq__ __ne__ __and__ __or__"""
for _name in _METHODS.split():
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name)))
for _name in ("add", "sub", "mul", "truediv", "matmul", "pow"):
    _plain = getattr(operator, _name)
    setattr(ndarray, f"__{_name}__", _on_device(_plain))
    setattr(ndarray, f"__r{_name}__", _on_device(lambda a, b, plain=_plain: plain(b, a)))
    setattr(ndarray, f"__i{_name}__", _on_device(getattr(operator, f"i{_name}")))


def _require_stacks(*arrays):
    if not all(isinstance(a, ndarray) and a.ndim == 3 and a.dtype == np.float64 for a in arrays):
        raise ValueError("expected float64 stacks on the device")
    if len({len(a) for a in arrays}) > 1:
        raise ValueError("batch axes do not broadcast")


def _cholesky(a):
    _require_stacks(a)
    if not current.raises:
        raise RuntimeError("outside errstate(linalg='raise'), a failure would go unnoticed")
    return ndarray(np.linalg.cholesky(a._data))


def _solve(a, b):
    _require_stacks(a, b)
    return ndarray(np.linalg.solve(a._data, b._data))


def _solve_triangular(a, b, trans=0, lower=False):
    _require_stacks(a, b)
    triangle = np.tril(a._data) if lower else np.triu(a._data)
    return ndarray(np.linalg.solve(triangle.mT if trans == "T" else triangle, b._data))


@contextlib.contextmanager
def _errstate(*, linalg):
    before, current.raises = current.raises, linalg == "raise"
    try:
        yield
    finally:
        current.raises = before


def _asarray(a, dtype=None):
    if isinstance(a, ndarray):
        return ndarray(np.asarray(a._data, dtype))
    uploads.append(np.size(a))
    return ndarray(np.array(a, dtype))


def _asnumpy(a):
    transfers.append(a._data.size)
    return a._data.copy()


class Generator:
    def __init__(self, bit_generator):
        self._rng = np.random.Generator(bit_generator)

    def standard_normal(self, size):
        return ndarray(self._rng.standard_normal(size))

    def random(self, size):
        return ndarray(self._rng.random(size))

    def integers(self, low, high, size):
        return ndarray(self._rng.integers(low, high, size))

    def chisquare(self, df, size):
        if type(df) not in (ndarray, int, float) or not isinstance(size, int | tuple):
            raise TypeError("df must be a device array or a Python number, and size an int or a tuple")
        return ndarray(self._rng.chisquare(_unwrapped(df), size))


class csr_matrix:
    def __init__(self, arg1, shape):
        if not all(shape):
            raise ValueError("cuSPARSE is not relied on for empty matrices")
        self._parts, self._shape = arg1, shape

    def __matmul__(self, other):
        if other.ndim > 2:
            raise ValueError("could not interpret dimensions")
        product = scipy.sparse.csr_array(_unwrapped(self._parts), shape=self._shape) @ _unwrapped(other)
        if product.ndim == 2:
            product[:, WIDEST_PRODUCT:] = 0
        return ndarray(np.asfortranarray(product))


_AS_IN_NUMPY = """zeros zeros_like ones empty empty_like eye arange subtract sqrt abs maximum minimum where isfinite
    concatenate stack exp arccos clip ascontiguousarray broadcast_to moveaxis take einsum tensordot matmul"""
FUNCTIONS = {
    **{f"cupy.{name}": _on_device(getattr(np, name)) for name in _AS_IN_NUMPY.split()},
    "cupy.asarray": _asarray,
    "cupy.cuda.Device": Device,
    "cupy.cuda.Stream": Stream,
    "cupy.cuda.get_current_stream": lambda: current.stream or Stream(),
    "cupy.get_default_memory_pool": lambda: SimpleNamespace(free_bytes=lambda: 0),
    "cupy.fft.fftn": _on_device(np.fft.fftn),
    "cupy.linalg.eigh": _on_device(np.linalg.eigh),
    "cupy.linalg.inv": _on_device(np.linalg.inv),
    "cupy.asnumpy": _asnumpy,
    "cupy.cuda.is_available": lambda: True,
    "cupy.linalg.cholesky": _cholesky,
    "cupy.linalg.solve": _solve,
    "cupy.random.Generator": Generator,
    "cupy.random.Philox4x3210": lambda seed: np.random.Philox(int(seed.generate_state(1, np.uint32)[0])),
    "cupyx.errstate": _errstate,
    "cupyx.scipy.linalg.solve_triangular": _solve_triangular,
    "cupyx.scipy.sparse.csr_matrix": csr_matrix,
}


def modules():
    """The entries for `sys.modules`."""
    found = {"cupy": SimpleNamespace(ndarray=ndarray, __version__="14.1.0"), "cupyx": SimpleNamespace()}
    for name, function in FUNCTIONS.items():
        home, *inner, last = name.split(".")
        for part in inner:
            parent, home = found[home], f"{home}.{part}"
            setattr(parent, part, found.setdefault(home, SimpleNamespace()))
        setattr(found[home], last, _recorded(name, function))
    return found


def install(monkeypatch):
    """Stand in for CuPy until the end of a test."""
    for name, module in modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    transfers.clear()
    uploads.clear()

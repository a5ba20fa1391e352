"""A PyTorch device for the kernels. It is imported only when a tensor arrives, so PyTorch is already loaded."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy import sparse

from symtheory._core.types import Array, Sparse

if TYPE_CHECKING:
    from symtheory.reps.projection.projection import Projection


@dataclass(frozen=True)
class _SparseFactor:
    """A sparse left factor that, unlike PyTorch's sparse tensors, works on every device and under `vmap`."""

    height: int
    rows: torch.Tensor
    columns: torch.Tensor
    values: torch.Tensor

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        terms = self.values[:, None] * dense[self.columns]
        return dense.new_zeros(self.height, dense.shape[1]).index_add(0, self.rows, terms)


@dataclass(frozen=True)
class _TorchDevice:
    device: torch.device

    @property
    def dtype(self) -> torch.dtype:
        """The type for sums.

        A large orbital's mean needs more digits than its entries, but Apple's GPUs lack float64.
        """
        return torch.float32 if self.device.type == "mps" else torch.float64

    def array(self, host: Array) -> torch.Tensor:
        dtype = self.dtype if host.dtype.kind == "f" else torch.int64
        return torch.tensor(np.ascontiguousarray(host), dtype=dtype, device=self.device)

    def sparse(self, matrix: Sparse) -> _SparseFactor:
        entries = sparse.coo_array(matrix)
        return _SparseFactor(matrix.shape[0], *map(self.array, (entries.row, entries.col, entries.data)))


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _upload(Q: Projection, device: torch.device) -> None:
    """Make the kernel's constants as real tensors, even while PyTorch traces the caller.

    The decorator has `torch.compile` run this instead of tracing it. The fake tensors of `torch.export` and the
    inference mode both belong to the calling thread, and constants made under either would spoil later calls.
    """
    if not Q.method.has_kernel(_TorchDevice(device)):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(Q.method.kernel, _TorchDevice(device)).result()


def project_tensor(Q: Projection, W: torch.Tensor) -> torch.Tensor:
    """Project a tensor, keeping its device and floating type. As in PyTorch's own operations, NaN spreads."""
    if W.is_complex():
        raise ValueError(f"W has dtype {W.dtype}; pass real numbers.")
    _upload(Q, W.device)
    device = _TorchDevice(W.device)
    maps = W.to(device.dtype).reshape(-1, *Q.shape)
    projected: torch.Tensor = Q.method.kernel(device)(maps) if maps.shape[0] else maps
    return projected.reshape(W.shape).to(W.dtype if W.is_floating_point() else torch.get_default_dtype())

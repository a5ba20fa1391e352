"""A PyTorch device for the kernels. It is imported only when a tensor arrives, so PyTorch is already loaded."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from symtheory._core.types import Array, Sparse
from symtheory.reps.projection.method import Method


@dataclass(frozen=True)
class _SparseFactor:
    """Unlike PyTorch's sparse tensors, this works on every device and under `vmap`."""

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
        """The mean of a large orbital needs more digits than its entries. Apple's GPUs have no float64."""
        return torch.float32 if self.device.type == "mps" else torch.float64

    def array(self, host: Array) -> torch.Tensor:
        dtype = self.dtype if host.dtype.kind == "f" else torch.int64
        # A constant made in inference mode could never again be used with gradients.
        with torch.inference_mode(False):
            return torch.tensor(np.ascontiguousarray(host), dtype=dtype, device=self.device)

    def sparse(self, matrix: Sparse) -> _SparseFactor:
        entries = sparse.coo_array(matrix)
        return _SparseFactor(matrix.shape[0], *map(self.array, (entries.row, entries.col, entries.data)))


def project_tensor(method: Method, W: torch.Tensor) -> torch.Tensor:
    """The result has W's device and floating type. As in PyTorch's own operations, NaN spreads."""
    if W.is_complex():
        raise ValueError(f"W has dtype {W.dtype}; pass real numbers.")
    device = _TorchDevice(W.device)
    maps = W.to(device.dtype).reshape(-1, *method.shape)
    projected: torch.Tensor = method.kernel(device)(maps) if len(maps) else maps
    return projected.reshape(W.shape).to(W.dtype if W.is_floating_point() else torch.get_default_dtype())

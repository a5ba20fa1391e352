"""Modules with tensors that come from the symmetry, and are not learnt."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from symtheory._core.types import Sparse

_DENSE_FROM = 1 / 32  # the share of nonzero entries from which a dense product beats gathering them


class WithConstants(nn.Module):
    """Keeps each constant in NumPy, and fills its buffer from there whenever the module is moved or cast.

    So `.double()` regains the digits that float32 dropped, and `to_empty` leaves no garbage. No buffer is
    sparse, which DistributedDataParallel, autocast and torch.compile could not handle.

    Constants are not saved, except the `records`. PyTorch's distributed checkpoints take only keys that name a
    parameter or a buffer, so each record has an empty buffer, and its module saves and checks the real entry.
    """

    records: tuple[str, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        self.originals: dict[str, np.ndarray] = {}
        self.keep(**dict.fromkeys(self.records, np.arange(0)))

    def keep(self, **constants: np.ndarray) -> None:
        for name, values in constants.items():
            dtype = np.float64 if values.dtype.kind == "f" else np.int64
            self.originals[name] = np.array(values, dtype=dtype)
            self._fill(name, torch.empty(0))

    def follow(self, weight: Tensor) -> None:
        """Move this module's constants to where a weight is."""
        for name, buffer in list(self.named_buffers(recurse=False)):
            is_other_type = buffer.is_floating_point() and buffer.dtype != wide(weight.dtype)
            if is_other_type or buffer.device != weight.device:
                self._fill(name, weight)

    def _fill(self, name: str, like: Tensor) -> None:
        values = self.originals[name]
        dtype = wide(like.dtype) if values.dtype.kind == "f" else torch.int64
        buffer = torch.tensor(values, dtype=dtype, device=like.device)
        self.register_buffer(name, buffer, persistent=name in self.records)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        before = dict(self._buffers)
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        for name in self.originals:
            if self._buffers[name] is not before[name]:
                self._fill(name, self.get_buffer(name))
        return self


def wide(dtype: torch.dtype) -> torch.dtype:
    """The type for sums and small factors, which half precision would round away or overflow."""
    return torch.promote_types(dtype, torch.float32)


class FixedMatrix(WithConstants):
    """A constant matrix, which multiplies the first axis of a tensor."""

    dense: Tensor
    rows: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, matrix: Any) -> None:
        super().__init__()
        self.matrix: Sparse = sparse.coo_array(matrix, dtype=np.float64)
        self.height, width = map(int, self.matrix.shape)
        self.is_dense = bool(self.matrix.nnz >= _DENSE_FROM * self.height * width)
        if self.is_dense:
            self.keep(dense=self.matrix.toarray())
        else:
            self.keep(rows=self.matrix.row, columns=self.matrix.col, values=self.matrix.data)

    @property
    def dtype(self) -> torch.dtype:
        return (self.dense if self.is_dense else self.values).dtype

    def forward(self, x: Tensor) -> Tensor:
        flat = x.flatten(1)
        if self.is_dense:
            product = self.dense.to(x.dtype) @ flat
        else:
            terms = flat.index_select(0, self.columns) * self.values[:, None]
            product = terms.new_zeros(self.height, flat.shape[1]).index_add(0, self.rows, terms).to(x.dtype)
        return product.reshape(self.height, *x.shape[1:])

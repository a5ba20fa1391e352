"""Normal and χ² numbers by the two methods of Marsaglia and Tsang (2000), on whole arrays.

Drawing normals is most of a trial's cost. NumPy uses the same exact method one number at a time, and
takes longer, since the branch for the sign cannot be predicted.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from symtheory._core.types import Floats

_LAYERS = 1024
_PIECE = 1 << 17


class Generator(np.random.Generator):
    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if size is None or dtype is not np.float64 or out is not None:
            return super().standard_normal(size, dtype, out)
        edges, steps = _layers()
        normals = np.empty(size)
        flat = normals.reshape(-1)
        doubtful, their_layers = [], []
        for start in range(0, len(flat), _PIECE):
            # The low ten bits choose a layer under the bell curve, and the rest a signed place across it.
            bits = self.bit_generator.random_raw(min(_PIECE, len(flat) - start)).view(np.int64)
            layers = bits & (_LAYERS - 1)
            x = np.multiply(bits, steps.take(layers, mode="wrap"), out=flat[start : start + _PIECE])
            outside = np.flatnonzero(np.abs(x) >= edges[1:].take(layers, mode="wrap"))
            doubtful.append(start + outside)
            their_layers.append(layers[outside])
        if doubtful:
            places = np.concatenate(doubtful)
            flat[places] = self._settled(flat[places], np.concatenate(their_layers))
        return normals

    def chisquare(self, df: Any, size: Any = None) -> Any:
        """Take 2 d (1 + x / √(9d))³ for a normal x and d = df/2 − 1/3, and reject a few to make its law exact."""
        if size is None or np.min(df) < 2:
            return super().chisquare(df, size)
        d, x, u = np.divide(df, 2) - 1 / 3, self.standard_normal(size), self.random(size)
        v = x * (9 * d) ** -0.5
        v += 1
        v *= v * v
        x *= x
        # The chance to be kept is over 1 − x⁴ / (54 d) as long as x² < 9d/4, so few draws need the logarithm.
        bound = x * np.maximum(1 / (54 * d), (4 / (9 * d)) ** 2)
        bound *= x
        bound += u
        doubtful = np.flatnonzero(bound >= 1)
        own_d = np.broadcast_to(d, v.shape)[np.unravel_index(doubtful, v.shape)]
        own_v = np.maximum(v.take(doubtful), 1e-300)
        is_rejected = u.take(doubtful) >= np.exp(x.take(doubtful) / 2 + own_d * (1 - own_v + np.log(own_v)))
        v *= 2 * d
        v.put(doubtful[is_rejected], super().chisquare(2 * own_d[is_rejected] + 2 / 3))
        return v

    def _settled(self, x: Floats, layers: Any) -> Floats:
        """Finish the draws beyond the layer above: keep those under the curve, and draw the others afresh."""
        from scipy.special import ndtr, ndtri

        edges, _ = _layers()
        u = 1 - self.random(len(x))
        floor, ceiling = _bell(edges[layers]), _bell(edges[layers + 1])
        kept = np.where(floor + u * (ceiling - floor) < _bell(x), x, super().standard_normal(len(x)))
        in_tail = layers == 0  # the base layer's overhang stands for the tail
        kept[in_tail] = np.copysign(ndtri(u[in_tail] * ndtr(-edges[1])), x[in_tail])
        return kept


def _bell(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x)


@cache
def _layers() -> tuple[Floats, Floats]:
    """The half-widths of layers of equal area, the base first, with a last 0; and each over 2⁶³."""

    def stacked(tail: float) -> list[float]:
        height = math.exp(-0.5 * tail**2)
        area = tail * height + math.sqrt(math.pi / 2) * math.erfc(tail / math.sqrt(2))
        edges = [area / height, tail]
        while len(edges) <= _LAYERS and (height := height + area / edges[-1]) < 1:
            edges.append(math.sqrt(-2 * math.log(height)))
        return edges

    low, high = 3.0, 5.0  # where the tail starts, so that the last layer ends at the top
    while low < (middle := (low + high) / 2) < high:
        if len(stacked(middle)) > _LAYERS:
            high = middle
        else:
            low = middle
    edges = np.array([*stacked(low), 0.0])
    return edges, edges[:-1] * 2.0**-63

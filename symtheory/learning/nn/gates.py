"""The nonlinearity for representations that pointwise functions would break."""

from collections.abc import Callable

import torch
from torch import Tensor

from symtheory.groups.permutations.partition import membership
from symtheory.learning.nn.constants import FixedMatrix, WithConstants, wide
from symtheory.learning.nn.derived import OnLengths
from symtheory.learning.nn.layers import require_shape
from symtheory.learning.nn.spaces import vectors_of
from symtheory.reps.representation import Representation, as_representation


class Gate(WithConstants):
    """Scale each vector v of a representation by a function of its length and of a scalar s of its own.

    With t = s + √(1 + ‖v‖²) − 1, it gives 2 v · sigmoid(t) and activation(t). The vectors are the smallest sets of
    coordinates that the group moves as wholes, such as points in space. The gate takes and gives tensors
    (..., coordinates, channels) of the representation `space`: the given one, and then the scalars.

    >>> from symtheory import O
    >>> Gate(O(3)).space.dimension
    4
    """

    vector: Tensor

    def __init__(
        self, representation: Representation, activation: Callable[[Tensor], Tensor] = torch.relu
    ) -> None:
        super().__init__()
        phi = as_representation(representation, "representation")
        labels = vectors_of(phi)
        scalars = Representation(phi.group, OnLengths(phi.group, phi, labels))
        self.space = phi + scalars
        self.sizes = [phi.dimension, scalars.dimension]
        self.activation = activation
        self.sums = FixedMatrix(membership(labels).T)
        self.keep(vector=labels)

    def forward(self, x: Tensor) -> Tensor:
        require_shape(x, (self.space.dimension, x.shape[-1]))
        vectors, scalars = x.movedim(-2, 0).split_with_sizes(self.sizes)
        device = "cpu" if x.is_meta else x.device.type  # the meta device has no autocast to turn off
        with torch.autocast(device, enabled=False):  # in half precision, 256² overflows
            widened = vectors.to(wide(x.dtype))
            lengths = (self.sums(widened * widened) + 1).sqrt() - 1
        t = scalars + lengths.to(x.dtype)
        gates = (2 * t.sigmoid()).index_select(0, self.vector)
        return torch.cat([vectors * gates, self.activation(t)]).movedim(0, -2)

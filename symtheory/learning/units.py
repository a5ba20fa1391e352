"""The order and the units in which columns are fitted. One penalty cannot serve channels of unlike sizes."""

from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.columns.layout import Layout
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.completion import measured_means
from symtheory.least_squares.outliers import without_outliers
from symtheory.reps import Representation
from symtheory.reps.binding import Binding
from symtheory.reps.facts import coordinate_blocks


def standard_units(data: Dataset, binding: Binding) -> tuple[Floats, Floats]:
    """Return, for each of a symmetry's inputs and outputs, its channel's spread beside that of the largest channel."""
    units = []
    for side, phi in enumerate((binding.Q.phi, binding.Q.psi)):
        variances = _channel_variances(data, binding.layouts[side], side)[list(binding.columns[side])]
        if binding.channels[side] != data.channels[side]:
            variances = shared_within_blocks(phi, variances)
        units.append(np.sqrt(variances / variances.max()))
    return units[0], units[1]


def with_scales(data: Dataset, binding: Binding) -> Dataset:
    """Return the data with the `scales` that make the errors of the output channels count alike."""
    variances = _channel_variances(data, binding.layouts[1], 1)
    return data.with_folds(scales=np.sqrt(variances / variances.mean()))


@cached_on_owner
def _channel_variances(data: Dataset, layout: Layout, side: int) -> Floats:
    """Return for each column of X (side 0) or Y the variance of its channel, on which no far row has a say."""
    if (channels := data.channels[side]) == 1:
        return np.ones(layout.width)
    values = layout.apply((data.X, data.Y)[side])
    variances = np.array([_variance(values[:, each::channels], data.weights) for each in range(channels)])
    variances[variances == 0] = variances.max() or 1.0
    return layout.restore(np.tile(variances, layout.width // channels))


def _variance(channel: Floats, weights: Floats) -> float:
    """Return the variance of a channel's columns, averaged over the nodes."""
    channel = np.ascontiguousarray(channel)
    weights = without_outliers(channel, weights)
    means = measured_means(channel, weights)
    variance, square = measured_means((channel - means) ** 2, weights).mean(), (means**2).mean()
    # A channel that is constant in time can still differ from node to node.
    return float(variance if variance > ROUNDING**2 * square else square)


def shared_within_blocks(phi: Representation, variances: Floats) -> Floats:
    """Each column's variance, averaged over the columns of its channel that the group mixes with it."""
    labels = coordinate_blocks(phi)
    by_node = variances.reshape(len(labels), -1)
    sums = np.zeros((labels.max() + 1, by_node.shape[1]))
    np.add.at(sums, labels, by_node)
    return np.ravel((sums / np.bincount(labels)[:, None])[labels])


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Some columns in a symmetry's order, each divided by its unit."""

    columns: tuple[int, ...]
    units: Floats

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Arrangement):
            return False
        return self.columns == other.columns and np.array_equal(self.units, other.units)

    def __hash__(self) -> int:
        return hash(self.columns)

    @cached_property
    def _changes(self) -> tuple[bool, bool]:
        return list(self.columns) != sorted(self.columns), bool((self.units != 1).any())

    def apply(self, values: Floats) -> Floats:
        reorders, scales = self._changes
        values = values[..., list(self.columns)] if reorders else values
        return values / self.units if scales else values

    def restore(self, values: Floats) -> Floats:
        reorders, scales = self._changes
        values = values * self.units if scales else values
        return values[..., np.argsort(self.columns)] if reorders else values

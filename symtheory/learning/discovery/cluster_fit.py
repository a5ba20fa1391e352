"""The tied fit under all permutations within clusters, and what it says of single nodes.

It has two parts. The clusters' mean outputs are a free regression on their mean inputs. Within a cluster,
a node's deviation from the mean output is one shared multiple of its deviation from the mean input.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.learning.discovery.node_data import NodeData, flat


@dataclass(frozen=True)
class NodeRows:
    """Data by node: `inputs` is (N, a, n) and `outputs` (N, b, n). `constant` is the intercept's input, or 0.

    The n rows may be any that have the data's sums of products.
    """

    inputs: Floats
    outputs: Floats
    constant: Floats

    @staticmethod
    def of(data: NodeData) -> NodeRows:
        X, Y = data.X, data.Y
        if data.fit_intercept:
            axes = 0 if data.fit_intercept == "free" else (0, 1)
            X, Y = X - X.mean(axis=axes), Y - Y.mean(axis=axes)
        scales = np.sqrt((X**2).mean(axis=(0, 1)))
        X = X / np.where(scales > 0, scales, 1)
        constant = np.full((len(X), 1), float(data.fit_intercept is True))
        table = np.hstack([constant, flat(X), flat(Y)])
        if len(table) > table.shape[1]:
            table = np.asarray(np.linalg.qr(table, mode="r"))
        constant, inputs, outputs = np.split(np.ascontiguousarray(table.T), [1, 1 + X[0].size])
        # An invariant output is the same output at every node.
        outputs = np.broadcast_to(outputs.reshape(*Y.shape[1:], -1), (data.size, Y.shape[2], len(table)))
        return NodeRows(inputs.reshape(*X.shape[1:], -1), np.ascontiguousarray(outputs), constant)

    @cached_property
    def grams(self) -> Floats:
        return np.asarray(self.inputs @ self.inputs.mT)

    @cached_property
    def products(self) -> Floats:
        return np.asarray(self.inputs @ self.outputs.mT)

    @cached_property
    def total(self) -> float:
        return float((self.outputs**2).sum())


class ClusterFit:
    """The tied fit for some clusters.

    `labels` count from 0 without gaps, and `error` is the residual sum of squares.
    """

    def __init__(self, series: NodeRows, labels: Ints) -> None:
        self.series, self.labels, self.sizes = series, labels, np.bincount(labels)
        members = 1.0 * (labels == np.arange(len(self.sizes))[:, None])
        sizes = self.sizes[:, None, None]
        self._mean_inputs = np.tensordot(members, series.inputs, 1) / sizes
        self._mean_outputs = np.tensordot(members, series.outputs, 1) / sizes

        features = np.vstack([_rows(self._mean_inputs), series.constant])
        values, vectors = np.linalg.eigh(features @ features.T)
        is_real = values > ROUNDING * values[-1]
        self._whitening = vectors[:, is_real] / np.sqrt(values[is_real])
        self._basis = self._whitening.T @ features
        self._coordinates = self._mean_outputs @ self._basis.T

        uncentred = np.tensordot(members, series.grams, 1)
        grams = uncentred - sizes * self._mean_inputs @ self._mean_inputs.mT
        products = np.tensordot(members, series.products, 1)
        products -= sizes * self._mean_inputs @ self._mean_outputs.mT
        self._slopes = np.linalg.solve(_invertible(grams, uncentred), products) * (sizes > 1)
        explained = (sizes * self._coordinates**2).sum() + (self._slopes * products).sum()
        self.error = max(0.0, series.total - float(explained))

    @property
    def count(self) -> int:
        return len(self.sizes)

    @cached_property
    def _shared(self) -> Floats:
        """Each cluster's common term. A node's prediction is its own input times its cluster's slope, plus this."""
        return np.asarray(self._coordinates @ self._basis - self._slopes.mT @ self._mean_inputs)

    @cached_property
    def residuals(self) -> Floats:
        own = self._slopes[self.labels].mT @ self.series.inputs
        return np.asarray(self.series.outputs - own - self._shared[self.labels])

    @cached_property
    def output_costs(self) -> Floats:
        """(N, K): how the error changes if a node is predicted with the weights of another cluster."""
        series, slopes, shared = self.series, self._slopes, self._shared
        size, a, _ = series.inputs.shape
        crossed = (_rows(series.inputs) @ _rows(shared).T).reshape(size, a, self.count, -1)
        errors = flat(series.grams) @ flat(slopes @ slopes.mT).T + (shared**2).sum(axis=(1, 2))
        errors -= 2 * (flat(series.products) @ flat(slopes).T + flat(series.outputs) @ flat(shared).T)
        errors += 2 * np.einsum("jacb,cab->jc", crossed, slopes)
        return np.asarray(errors - errors[np.arange(size), self.labels, None])

    @cached_property
    def input_costs(self) -> Floats:
        """(N, K): about how the error changes if a node's input gets the weights of another cluster's."""
        count, a, b = self._slopes.shape
        weights = (self._whitening[:-1] @ _rows(self._coordinates).T).reshape(count, a, count, b)
        weights[np.arange(count), :, np.arange(count)] -= self._slopes
        weights *= np.sqrt(self.sizes)[:, None] / self.sizes[:, None, None, None]
        weights = weights.reshape(count, a, -1)
        pairs = np.einsum("cax,ebx->ceab", weights, weights, optimize=True)
        gradients, curvatures = self._input_derivatives
        costs = flat(curvatures) @ flat(weights @ weights.mT).T - 2 * flat(gradients) @ flat(weights).T
        costs -= 2 * np.einsum("jab,jcab->jc", curvatures, pairs[self.labels])
        return np.asarray(costs - costs[np.arange(len(costs)), self.labels, None])

    @cached_property
    def _input_derivatives(self) -> tuple[Floats, Floats]:
        """The error's gradients and curvatures in each node's input weights, less what refitting the means absorbs."""
        inputs = self.series.inputs
        misses = (self._mean_outputs - self._coordinates @ self._basis) * np.sqrt(self.sizes)[:, None, None]
        spanned = (_rows(inputs) @ self._basis.T).reshape(*inputs.shape[:2], -1)
        gradients = (_rows(inputs) @ _rows(misses).T).reshape(*inputs.shape[:2], -1)
        return gradients, self.series.grams - spanned @ spanned.mT

    def misfits(self) -> Floats:
        """Return, for each node, its whitened gradient: how far it would move each of its weights if it could."""
        series, (gradients, curvatures) = self.series, self._input_derivatives
        parts = [
            _rows(self.residuals) @ self._basis.T,
            _whitened(series.inputs @ self.residuals.mT, series.grams, series.grams),
            _whitened(gradients, curvatures, series.grams),
        ]
        return np.hstack([part.reshape(len(self.labels), -1) for part in parts])


def _invertible(grams: Floats, uncentred: Floats) -> Floats:
    """Add to Gram matrices a ridge at the level of the rounding that centring left in them."""
    scale = np.trace(uncentred, axis1=1, axis2=2)[:, None, None]
    return np.asarray(grams + ROUNDING * np.maximum(scale, 1) * np.eye(grams.shape[1]))


def _whitened(gradients: Floats, grams: Floats, uncentred: Floats) -> Floats:
    # Where the means span a node's inputs, its curvature is a difference that can round below 0.
    deficits = np.maximum(-np.linalg.eigvalsh(grams)[:, :1, None], 0)
    grams = grams + 2 * deficits * np.eye(grams.shape[1])
    return np.asarray(np.linalg.solve(np.linalg.cholesky(_invertible(grams, uncentred)), gradients))


def _rows(stack: Floats) -> Floats:
    return stack.reshape(-1, stack.shape[-1])

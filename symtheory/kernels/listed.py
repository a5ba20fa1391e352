"""K_G as a sum over the elements of a small group. It has a block for each irreducible of the outputs."""

import numpy as np

from symtheory._core.backends.blas import product
from symtheory._core.caching import cached_property
from symtheory._core.types import Floats
from symtheory.kernels.functions import Kernel
from symtheory.kernels.gram import Gram, Inverse, Regression, block_inverse, require_rows, submatrix, tiles
from symtheory.reps.decomposition.components import Component
from symtheory.reps.elements import ElementMatrices, output_components

_FEWEST_IMAGES = 128  # in a tile, so that its product of matrices runs at full speed


class ListedGram(Gram):
    @cached_property
    def _blocks(self) -> list[Floats]:
        """For each irreducible ρ, the (n, D, n, D) mean of k(xᵢ, φ(g) xⱼ) ρ(g). All its copies share that block."""
        n, listed = len(self.X), ElementMatrices.of(self.Q)
        sizes = [part.dimension for part in output_components(self.Q)]
        require_rows(n, sum(D**2 for D in sizes))
        order = len(listed.inputs)
        entries = np.hstack([rho.reshape(order, -1) for rho in listed.irreducibles]).T / order
        blocks: list[Floats] = [np.empty((n, D, n, D)) for D in sizes]
        for tile in tiles(n, order * n, least=-(-_FEWEST_IMAGES // order)):
            images, later = listed.inputs.images(self.X[tile]), slice(tile.start, n)  # a block is symmetric
            values = self.kernel.matrix(images.reshape(-1, images.shape[2]), self.X[later])
            means = np.split(product(entries, values.reshape(order, -1)), np.cumsum(np.square(sizes))[:-1])
            for block, D, mean in zip(blocks, sizes, means, strict=True):
                part = mean.reshape(D, D, images.shape[1], -1)
                block[tile, :, later] = part.transpose(2, 1, 3, 0)
                block[later, :, tile] = part.transpose(3, 0, 2, 1)
        return blocks

    def at(self, X: Floats, coefficients: Floats) -> Floats:
        listed, values = ElementMatrices.of(self.Q), np.zeros((len(X), coefficients.shape[1]))
        for elements in tiles(len(listed.inputs), len(self.X) * max(_FEWEST_IMAGES, *self.Q.shape), least=1):
            centres = listed.inputs[elements].images(self.X).reshape(-1, self.Q.shape[0])
            moved = listed.outputs[elements].images(coefficients).reshape(-1, self.Q.shape[1])
            values += combination(self.kernel, X, centres, moved)
        return values / len(listed.inputs)

    def _tied_at_rows(self, coefficients: Floats) -> Floats:
        parts = zip(output_components(self.Q), self._blocks, strict=True)
        values = (
            _table(
                part, product(block.reshape(len(self.X) * part.dimension, -1), _equations(part, coefficients))
            )
            for part, block in parts
        )
        return np.asarray(sum(values))

    def _inverse(self, regression: Regression) -> Inverse:
        rows, share, inverses = regression.rows, regression.share, []
        for part, whole in zip(output_components(self.Q), self._blocks, strict=True):
            block = submatrix(whole, rows)
            if share:
                block *= 1 - share
                np.einsum("iaja->aij", block)[:] += (
                    share * submatrix(self.plain[:, None, :, None], rows)[:, 0, :, 0]
                )
            is_centred = regression.intercept == "free" or (
                regression.intercept == "invariant" and part.is_trivial
            )
            inverses.append(
                (part, block_inverse(block, regression, self.trace(regression), is_centred=is_centred))
            )
        return lambda Y: np.asarray(sum(_table(part, solve(_equations(part, Y))) for part, solve in inverses))


def combination(kernel: Kernel, X: Floats, centres: Floats, coefficients: Floats) -> Floats:
    """Return Σ k(x, xᵢ) αᵢ for each row x."""
    values = np.zeros((len(X), coefficients.shape[1]))
    for some in tiles(len(centres), _FEWEST_IMAGES):
        for tile in tiles(len(X), some.stop - some.start):
            values[tile] += product(kernel.matrix(X[tile], centres[some]), coefficients[some])
    return values


def _equations(part: Component, Y: Floats) -> Floats:
    """Return a table's coordinates in an irreducible, with D rows for each of its own and a column for each copy."""
    return part.coordinates(Y).mT.reshape(-1, part.multiplicity)


def _table(part: Component, equations: Floats) -> Floats:
    return part.vectors(equations.reshape(-1, part.dimension, part.multiplicity).mT)

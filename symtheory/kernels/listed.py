"""K_G as a sum over the elements of a small group. It has a block for each irreducible of the outputs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symtheory._core.backends import Backend, backend_of, get_backend
from symtheory._core.backends.blas import product
from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Floats
from symtheory.kernels.functions import Kernel
from symtheory.kernels.gram import (
    Gram,
    Inverse,
    Regression,
    block_inverse,
    require_rows,
    submatrix,
    tiles,
)
from symtheory.reps.decomposition.components import Component
from symtheory.reps.elements import ElementMatrices, output_components

_FEWEST_IMAGES = 128  # in a tile, so that its product of matrices runs at full speed


class ListedGram(Gram):
    @cached_property
    def _blocks(self) -> list[Floats]:
        """For each irreducible ρ, the (n, D, n, D) mean of k(xᵢ, φ(g) xⱼ) ρ(g). All its copies share that block."""
        listed, parts = ElementMatrices.of(self.Q), output_components(self.Q)
        require_rows(len(self.X), sum(part.dimension**2 for part in parts))
        matrices = [
            rho[:, :1, :1] + 1j * rho[:, :1, 1:] if _is_complex(part) else rho
            for part, rho in zip(parts, listed.irreducibles, strict=True)
        ]
        weights = BlockWeights.of([rho / len(rho) for rho in matrices], get_backend("cpu"))
        return weights.blocks(
            self.kernel, lambda rows: listed.inputs.images(rows).reshape(-1, rows.shape[1]), self.X
        )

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
                part, product(block.reshape(len(block) * block.shape[1], -1), _equations(part, coefficients))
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


@dataclass(frozen=True, eq=False)
class BlockWeights:
    """A D x D matrix for each block and element. A row of the `table` holds one real number of all the elements'."""

    table: Array
    kinds: list[tuple[int, bool]]
    """Each block's D, and whether it is complex."""

    @staticmethod
    def of(matrices: list[Array], backend: Backend) -> "BlockWeights":
        table = np.hstack([each.reshape(len(each), -1).copy().view(float) for each in matrices]).T
        return BlockWeights(
            backend.array(table), [(each.shape[1], np.iscomplexobj(each)) for each in matrices]
        )

    def blocks(self, kernel: Kernel, images: Callable[[Array], Array], X: Array) -> list[Array]:
        """Return the (n, D, n, D) blocks of some rows, or of a stack of them. `images` go element by element."""
        (*stack, n, _), order, xp = X.shape, self.table.shape[1], backend_of(X).xp
        blocks = [
            xp.empty((math.prod(stack), n, D, n, D), complex if is_complex else float)
            for D, is_complex in self.kinds
        ]
        for tile in tiles(n, order * n, -(-_FEWEST_IMAGES // order)):
            rows, start = tile.stop - tile.start, 0  # a block is Hermitian, so the earlier columns are known
            values = kernel.matrix(images(X[..., tile, :]), X[..., tile.start :, :])
            means = product(self.table, values.reshape(*stack, order, -1))
            for block, (D, is_complex) in zip(blocks, self.kinds, strict=True):
                part = means[..., start : (start := start + D * D * (1 + is_complex)), :]
                if is_complex:
                    part = part[..., ::2, :] + 1j * part[..., 1::2, :]
                part = part.reshape(len(block), D, D, rows, -1)
                for a in range(D):  # all at once, the innermost loop would have the length D
                    block[:, tile, :, tile.start :, a] = part[:, a].swapaxes(1, 2)
                block[:, tile.stop :, :, tile] = part[..., rows:].transpose(0, 4, 1, 3, 2).conj()
        return blocks if stack else [block[0] for block in blocks]


def combination(kernel: Kernel, X: Array, centres: Array, coefficients: Array) -> Array:
    """Return Σ k(x, xᵢ) αᵢ for each row x. All three may be stacks."""
    m, values = X.shape[-2], backend_of(X).xp.zeros((*X.shape[:-1], coefficients.shape[-1]))
    for some in tiles(centres.shape[-2], _FEWEST_IMAGES):
        for tile in tiles(m, some.stop - some.start):
            values[..., tile, :] += product(
                kernel.matrix(X[..., tile, :], centres[..., some, :]), coefficients[..., some, :]
            )
    return values


def _is_complex(part: Component) -> bool:
    """Rotations of a plane are complex numbers. As such their block takes half the memory and half the time."""
    return part.dimension == 2 and part.type == "complex"


def _equations(part: Component, Y: Floats) -> Array:
    """Return a table's coordinates in an irreducible, with D rows for each of its own and a column for each copy."""
    coordinates = part.coordinates(Y)
    if _is_complex(part):
        return coordinates[..., 0] + 1j * coordinates[..., 1]
    return coordinates.mT.reshape(-1, part.multiplicity)


def _table(part: Component, equations: Array) -> Floats:
    if _is_complex(part):
        return part.vectors(np.stack([equations.real, equations.imag], axis=2))
    return part.vectors(equations.reshape(-1, part.dimension, part.multiplicity).mT)

"""K_G for a polynomial in x·x′ and any group: Σ b(x) b(x′)ᵀ over a basis of the equivariant polynomial maps."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.checks import TooLargeError
from symtheory._core.progress import tracked
from symtheory._core.types import Floats, Sparse
from symtheory.kernels.gram import MAX_ENTRIES, WEAKEST, Gram, Inverse, Regression
from symtheory.least_squares.spectrum import Spectrum
from symtheory.reps import Projection
from symtheory.reps.polynomial_basis import PolynomialBasis, monomials, one_channel

_BATCH = 32  # rows whose monomials are formed at a time
_SMALL_BATCH = 1 << 18  # or more rows, up to so many monomials
_ROUNDING = 1e-14  # the relative error of the features


@dataclass(frozen=True, eq=False)
class FeatureGram(Gram):
    powers: tuple[float, ...]
    """The coefficients of (x·x′)^j. Negative ones come from a kernel's harmonics, and hold on one sphere alone."""

    def _by_degree_of(self, X: Floats) -> list[Floats]:
        """Return the values of each degree's p basis maps, as (rows, outputs of one channel, p)."""
        n, k = len(X), one_channel(self.Q)[0].dimension
        maps = [_evaluator(self.Q, j) for j in range(len(self.powers))]
        if (entries := n * sum(each.shape[0] for each in maps)) > MAX_ENTRIES // 4:
            raise TooLargeError(
                f"the equivariant polynomials take {entries:,} values on {n:,} rows, and the limit is "
                f"{MAX_ENTRIES // 4:,}; fit fewer rows, or use a lower degree."
            )
        return [_values(each, X, j).reshape(n, k, -1) for j, each in enumerate(maps)]

    def _weighted(self, by_degree: list[Floats]) -> Floats:
        return np.dstack([math.sqrt(abs(w)) * each for w, each in zip(self.powers, by_degree, strict=True)])

    @cached_property
    def _signs(self) -> Floats:
        counts = [PolynomialBasis.of(self.Q, j).columns.shape[1] for j in range(len(self.powers))]
        return np.repeat(np.sign(self.powers), counts)

    @cached_property
    def _root(self) -> Floats:
        """Features whose products give K_G among the rows without any signs."""
        n, k, p = self._features.shape
        if (self._signs >= 0).all():
            return self._features
        basis, triangle = np.linalg.qr(self._features.reshape(n * k, p))
        values, vectors = np.linalg.eigh(triangle * self._signs @ triangle.T)
        return np.reshape(basis @ (vectors * np.sqrt(values.clip(0))), (n, k, -1))

    @cached_property
    def _by_degree(self) -> list[Floats]:
        return self._by_degree_of(self.X)

    @cached_property
    def _features(self) -> Floats:
        return self._weighted(self._by_degree)

    def after(self, previous: Gram | None = None) -> Gram:
        # A length only weights the degrees, so all the lengths that tuning tries share their values.
        if isinstance(previous, FeatureGram) and len(previous.powers) == len(self.powers):
            vars(self).update(_by_degree=vars(previous).get("_by_degree") or self._by_degree)
        return self

    def _weights(self, coefficients: Floats) -> Floats:
        n, k, _ = self._features.shape
        sums = np.tensordot(self._features, coefficients.reshape(n, k, -1), ((0, 1), (0, 1)))
        return np.asarray(self._signs[:, None] * sums)

    def at(self, X: Floats, coefficients: Floats) -> Floats:
        weights, step = self._weights(coefficients), max(len(self.X), _BATCH)
        values = [
            self._weighted(self._by_degree_of(X[i : i + step])) @ weights for i in range(0, len(X), step)
        ]
        return np.concatenate(values).reshape(len(X), -1)

    def _tied_at_rows(self, coefficients: Floats) -> Floats:
        return (self._features @ self._weights(coefficients)).reshape(len(self.X), -1)

    def _inverse(self, regression: Regression) -> Inverse:
        """Whiten the rows by the free part, share k + ridge. What is left is a ridge regression on the features."""
        rows, roots, ridge, share = regression.rows, regression.roots, regression.ridge, regression.share
        (_, k, p), n, trace = self._root.shape, len(rows), self.trace(regression)
        if share:
            free = share * roots[:, None] * self.plain[np.ix_(rows, rows)] * roots
            factor = linalg.cholesky(free + max(ridge, WEAKEST * share * trace) * np.eye(n), lower=True)
            ridge = 1

        def whitened(table: Floats, trans: str = "N") -> Floats:
            if not share:
                return table
            return np.reshape(
                linalg.solve_triangular(factor, table.reshape(n, -1), trans, lower=True), table.shape
            )

        constant = whitened(roots) / np.linalg.norm(whitened(roots))

        def centred(table: Floats) -> Floats:
            if regression.intercept == "none":
                return table
            mean = np.tensordot(constant, table, 1)
            if regression.intercept == "invariant":
                invariants = PolynomialBasis.of(self.Q, 0).columns
                mean = invariants @ (invariants.T @ mean)
            return table - constant[:, None, None] * mean

        design = whitened(math.sqrt(1 - share) * roots[:, None, None] * self._root[rows])
        rounding = _ROUNDING * float(np.linalg.norm(design))
        design = centred(design).reshape(1, n * k, p)
        spectrum = Spectrum.of(design, design[:, :, :0], rounding) if p else None
        U = spectrum.basis(design)[0] if spectrum else design[0]
        squares = spectrum.singular[0, :, None] ** 2 if spectrum else np.empty((0, 1))
        gains = np.divide(1, squares + ridge, out=np.zeros_like(squares), where=squares > 0)
        is_invertible = share or ridge >= WEAKEST * trace

        def coefficients(Y: Floats) -> Floats:
            targets = centred(whitened(Y.reshape(n, k, -1))).reshape(n * k, -1)
            found = U @ (gains * (reached := U.T @ targets))
            if is_invertible:  # this changes no prediction of the tied part, which makes no use of it
                found += (targets - U @ reached) / ridge
            return whitened(found.reshape(n, -1), "T")

        return coefficients


def _values(evaluator: Sparse, X: Floats, degree: int) -> Floats:
    step = max(_BATCH, _SMALL_BATCH // evaluator.shape[1])
    batches = np.split(X, range(step, len(X), step))
    return np.hstack([evaluator @ monomials(rows, degree) for rows in tracked(batches, "batches of rows")]).T


@cached_on_owner
def _evaluator(Q: Projection, degree: int) -> Sparse:
    """Return the matrix from the monomials of a degree to each output of each basis map."""
    basis, k = PolynomialBasis.of(Q, degree).columns, one_channel(Q)[0].dimension
    size, p = basis.shape
    return sparse.csr_array(basis.reshape((size // k, k * p))).T if p else sparse.csr_array((0, size // k))

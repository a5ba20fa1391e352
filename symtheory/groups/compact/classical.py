"""SO(n), O(n), SU(n) and U(n), as real matrices."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, whole_number
from symtheory._core.types import Array, Floats, Sparse
from symtheory.groups.compact_group import TYPED_DEFECT, CompactGroup, orthogonality_defect

MAX_SIZE = 32
"""The largest n. The algebra has about n² generators, and each is an equation on every map."""

_TIMES_I = np.array([[0.0, -1.0], [1.0, 0.0]])


@dataclass(frozen=True, repr=False)
class Classical(CompactGroup):
    """A family of groups with one member for each n. Its algebra starts with that of a maximal torus."""

    n: int
    _has_labels = True

    def __post_init__(self) -> None:
        if whole_number(self.n, "n") > MAX_SIZE:
            raise TooLargeError(f"{self} is past the limit of n = {MAX_SIZE}.")

    @property
    @abstractmethod
    def _torus(self) -> list[Floats]:
        """Commuting generators, whose eigenvalues are the weights."""

    @property
    @abstractmethod
    def _others(self) -> list[Floats]: ...

    @cached_property
    def algebra(self) -> tuple[Sparse, ...]:
        return tuple(map(sparse.csc_array, self._torus + self._others))

    @property
    def generating_elements(self) -> list[Floats]:
        return []

    @property
    def order(self) -> int | float:
        return math.inf if self.algebra else 1 + len(self.generating_elements)

    def elements(self) -> Any:
        return super().elements() if self.algebra else [self.identity, *self.generating_elements]

    def _highest_weight(self, algebra: Floats) -> tuple[list[int], Array]:
        """The highest weight of an irreducible, and its vector: the top of a generic dominant element."""
        count = len(self._torus)
        hermitian = -1j * algebra[:count]
        flat = np.reshape(self._torus, (count, self.degree**2))
        dominant = np.linalg.solve(flat @ flat.T, np.exp(-np.arange(count) / 2))
        vector = np.linalg.eigh(np.tensordot(dominant, hermitian, 1))[1][:, -1]
        return [round((vector.conj() @ H @ vector).real) for H in hermitian], vector

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.n})"


class _Orthogonal(Classical):
    @property
    def degree(self) -> int:
        return self.n

    @property
    def _torus(self) -> list[Floats]:
        return [_plane_rotation(self.n, i, i + 1) for i in range(0, self.n - 1, 2)]

    @property
    def _others(self) -> list[Floats]:
        return [_plane_rotation(self.n, i, j) for i, j in combinations(range(self.n), 2) if i // 2 != j // 2]

    def haar(self, rng: np.random.Generator) -> Floats:
        return np.asarray(_orthonormalised(rng.standard_normal((self.n, self.n))))

    def has(self, g: Floats) -> bool:
        return orthogonality_defect(g) <= TYPED_DEFECT

    def _name(self, weight: list[int]) -> str:
        if self.n == 2:
            return f"m={weight[0]}"
        return f"l={weight[0]}" if self.n == 3 else _listed(weight)


class SO(_Orthogonal):
    """The rotations of Rⁿ.

    Irreducibles are labelled by the frequency m for n = 2, the degree l for n = 3, and else the highest weight.

    >>> SO(3).random_element(rng=0) in SO(3), np.diag([1, 1, -1]) in SO(3)
    (True, False)
    """

    def haar(self, rng: np.random.Generator) -> Floats:
        g = super().haar(rng)
        g[:, 0] *= np.sign(np.linalg.det(g))
        return g

    def has(self, g: Floats) -> bool:
        return super().has(g) and self._determinant(g) == 1

    def _label(self, elements: Floats, algebra: Floats) -> str:
        return self._name(self._highest_weight(algebra)[0])


class O(_Orthogonal):  # noqa: E742
    """The rotations and reflections of Rⁿ.

    Labels are those of SO(n) with a parity: under −I for odd n, and under a reflection for even n.
    """

    @property
    def generating_elements(self) -> list[Floats]:
        return [np.diag([1.0] * (self.n - 1) + [-1.0])]

    def _label(self, elements: Floats, algebra: Floats) -> str:
        weight, vector = self._highest_weight(algebra)
        parity = round((vector.conj() @ elements[0] @ vector).real)
        if self.n % 2:  # −I is the reflection times a half turn in each plane of the torus
            parity *= (-1) ** sum(weight)
        if parity == 0:  # the reflection joins two irreducibles of SO(n)
            return self._name(weight)
        return f"{self._name(weight)} {'even' if parity == 1 else 'odd'}"


class _Unitary(Classical):
    """A group that acts on Cⁿ = R²ⁿ, in the order Re z₁, Im z₁, Re z₂, ... of NumPy's `z.view(float)`."""

    @property
    def degree(self) -> int:
        return 2 * self.n

    @property
    def _others(self) -> list[Floats]:
        rotations = [_plane_rotation(self.n, i, j) for i, j in combinations(range(self.n), 2)]
        return [_as_real(matrix) for real in rotations for matrix in (real, 1j * np.abs(real))]

    def haar(self, rng: np.random.Generator) -> Floats:
        return _as_real(_orthonormalised(rng.standard_normal((self.n, 2 * self.n)).view(complex)))

    def _read(self, value: Any) -> Any:
        return super()._read(_as_real(np.asarray(value)) if np.shape(value) == (self.n, self.n) else value)

    def has(self, g: Floats) -> bool:
        is_complex_linear = np.abs(g - _as_real(_as_complex(g))).max() <= TYPED_DEFECT
        return bool(is_complex_linear and orthogonality_defect(g) <= TYPED_DEFECT)


class U(_Unitary):
    """The unitary matrices, on R²ⁿ in the order Re z₁, Im z₁, Re z₂, ...

    Irreducibles are labelled by the charge q for n = 1, and else the highest weight.
    """

    @property
    def _torus(self) -> list[Floats]:
        return [_as_real(1j * np.diag(unit)) for unit in np.eye(self.n)]

    def _label(self, elements: Floats, algebra: Floats) -> str:
        weight, _ = self._highest_weight(algebra)
        return f"q={weight[0]}" if self.n == 1 else _listed(weight)


class SU(_Unitary):
    """The unitary matrices of determinant 1, on R²ⁿ in the order Re z₁, Im z₁, Re z₂, ...

    Irreducibles are labelled by the spin j for n = 2, and else the Dynkin labels.
    """

    @property
    def _torus(self) -> list[Floats]:
        units = np.eye(self.n)
        return [_as_real(1j * np.diag(units[i] - units[i + 1])) for i in range(self.n - 1)]

    def haar(self, rng: np.random.Generator) -> Floats:
        g = _as_complex(super().haar(rng))
        g[:, 0] /= np.linalg.det(g)
        return _as_real(g)

    def has(self, g: Floats) -> bool:
        return super().has(g) and bool(abs(np.linalg.det(_as_complex(g)) - 1) <= self.n * TYPED_DEFECT)

    def _label(self, elements: Floats, algebra: Floats) -> str:
        weight, _ = self._highest_weight(algebra)
        return f"j={Fraction(weight[0], 2)}" if self.n == 2 else _listed(weight)


def _plane_rotation(n: int, i: int, j: int) -> Floats:
    """Return the generator that rotates e_i toward e_j."""
    generator = np.zeros((n, n))
    generator[j, i], generator[i, j] = 1, -1
    return generator


def _orthonormalised(gaussian: Array) -> Array:
    """Orthonormalise Gaussian columns by QR with its phases undone, which gives the Haar measure."""
    q, r = np.linalg.qr(gaussian)
    return q * (r.diagonal() / np.abs(r.diagonal()))


def _as_real(matrix: Array) -> Floats:
    return np.kron(matrix.real, np.eye(2)) + np.kron(matrix.imag, _TIMES_I)


def _as_complex(matrix: Floats) -> Array:
    return matrix[::2, ::2] + 1j * matrix[1::2, ::2]


def _listed(weight: list[int]) -> str:
    return f"({','.join(map(str, weight or [0]))})"

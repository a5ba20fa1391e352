"""The seven ways to impose a symmetry, and the choice of an engine. W is the plain, minimum-norm fit."""

from __future__ import annotations

import math
import reprlib
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.checks import one_of, whole_number
from symtheory._core.types import Floats, Scalar, Seed
from symtheory.estimators.engines.custom import Custom
from symtheory.estimators.engines.engine import Engine, LinearEngine
from symtheory.estimators.engines.kernel import KernelEngine
from symtheory.estimators.engines.optimal import Optimal
from symtheory.estimators.engines.projected import ProjectedEngine
from symtheory.estimators.engines.relaxed import RelaxedEngine
from symtheory.estimators.engines.sampled import AugmentedEngine, AveragedEngine
from symtheory.estimators.engines.shared import RegressorEngine
from symtheory.estimators.engines.shared_kernel import LANDMARKS, SharedKernelEngine
from symtheory.estimators.engines.soft import SoftEngine
from symtheory.estimators.engines.tied import TiedEngine
from symtheory.estimators.estimator import Estimator, changes_the_fit, inherited_solver, own_methods
from symtheory.kernels.functions import USUAL, Kernel
from symtheory.kernels.wrapped import Wrapped, as_kernel
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.solver import Solver
from symtheory.reps import Projection
from symtheory.theory.numbers import scale
from symtheory.theory.prediction import Prediction
from symtheory.theory.target import Target

OPTIMAL = "optimal"


class _Penalised(Estimator):
    """An estimator with a ridge and perhaps a kernel, whose methods are those of its engine."""

    ridge: Any
    kernel: Kernel | None

    def __post_init__(self) -> None:
        ridge = (
            one_of(self.ridge, "ridge", [OPTIMAL]) if isinstance(self.ridge, str) else as_penalty(self.ridge)
        )
        vars(self).update(ridge=ridge, kernel=as_kernel(self.kernel))

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        return self._engine("solver").solver(Q, backend)

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        return self._engine("risk").risk(target, n, few_samples)

    def _engine(self, method: str) -> Engine:
        # A subclass that overrides this method has come here through super().
        return engine_for(self, as_parent=getattr(type(self), method) is not getattr(_Penalised, method))

    def _label(self) -> str:
        return self.name

    def __str__(self) -> str:
        ridge = "optimal ridge" if self.ridge == OPTIMAL else self.ridge and f"ridge {self.ridge:g}"
        parts = self._label(), ridge, self.kernel
        return ", ".join(str(part) for part in parts if part)


class _LeastSquares(_Penalised):
    """One whose penalties the data can choose."""

    _linear: ClassVar[type[LinearEngine]]

    def fit(self, Q: Projection, X: Floats, Y: Floats) -> Any:
        if inherited_solver(type(self)):
            return super().fit(Q, X, Y)
        return engine_for(self, as_parent=True).fit(Q, X, Y)

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None = None) -> Self:
        return cls(*vars(cls._linear.tuned(problem, ridge)).values())

    @classmethod
    def path(cls, problem: Problem) -> list[Estimator]:
        return [cls(*vars(each).values()) for each in cls._linear.path(problem)]


@dataclass(frozen=True, repr=False)
class Projected(_LeastSquares):
    """Q(W): fit freely, with the penalty `ridge` ‖W‖², and then project. The theorem is about this one.

    `ridge` and `kernel` are as for `Tied`.
    """

    _linear = ProjectedEngine

    ridge: Any = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)


@dataclass(frozen=True, repr=False)
class Tied(_LeastSquares):
    """Least squares among the equivariant maps, with the penalty `ridge` ‖W‖²: what weight sharing trains.

    For a known model, the ridge "optimal" is that of least predicted risk, for each symmetry and n. A `kernel` is one
    of `symtheory.kernels`, the name "ntk" or "polynomial", or any invariant function k(A, B) that gives a matrix.
    """

    _linear = TiedEngine

    ridge: Any = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)


@dataclass(frozen=True, repr=False)
class Soft(_LeastSquares):
    """Q(W) + t (W − Q(W)): the projected fit at t = 0, and the free one at t = 1. W may have a ridge."""

    _linear = SoftEngine
    is_equivariant = False

    t: Scalar
    ridge: Any = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        t = scale(self.t, "t", may_be_zero=True)
        if not getattr(t, "free_symbols", None) and t > 1:
            raise ValueError(f"t is {t}; it must lie between 0 and 1.")
        object.__setattr__(self, "t", t)
        super().__post_init__()

    def _label(self) -> str:
        return f"{self.name}, t = {f'{self.t:g}' if isinstance(self.t, float) else self.t}"


@dataclass(frozen=True, repr=False)
class Relaxed(_LeastSquares):
    """The W that minimises ‖Y − XW‖² + `ridge` ‖W‖² + `stiffness` ‖W − Q(W)‖².

    It shrinks toward the equivariant maps: a stiffness of 0 gives plain ridge, and `math.inf` the tied fit.

    >>> import numpy as np
    >>> from symtheory import Projection, group
    >>> Relaxed(stiffness=1).fit(Projection(group("S2")), np.eye(2), np.diag([4.0, 0.0])).round(6) + 0
    array([[3., 0.],
           [0., 1.]])
    """

    _linear = RelaxedEngine
    is_equivariant = False

    stiffness: float
    ridge: Any = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        stiffness = math.inf if self.stiffness == math.inf else as_penalty(self.stiffness, "stiffness")
        object.__setattr__(self, "stiffness", stiffness)
        super().__post_init__()
        if self.kernel and not self.ridge and 0 < stiffness < math.inf:
            raise ValueError(
                "with a kernel the relaxed fit needs a ridge besides its stiffness; pass ridge=."
            )

    def _label(self) -> str:
        return f"{self.name}, stiffness {self.stiffness:g}"


@dataclass(frozen=True, repr=False)
class _Sampled(_Penalised):
    """One that draws random elements in place of averaging over the group."""

    is_equivariant = False

    copies: Scalar
    ridge: Any = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: Seed = None) -> Any:
        if inherited_solver(type(self)):
            return super().fit(Q, X, Y)
        return engine_for(self, as_parent=True).fit(Q, X, Y, np.random.default_rng(rng))


class Averaged(_Sampled):
    """The mean of ψ(g) f(φ(g)⁻¹ x) over so many `copies` g from the Haar measure, for the free fit f.

    It takes any group and any kernel, and tends to the projected fit. `copies` may be a symbol in a formula.
    """

    def __post_init__(self) -> None:
        if not getattr(self.copies, "free_symbols", None):
            object.__setattr__(self, "copies", whole_number(self.copies, "copies"))
        super().__post_init__()

    def _label(self) -> str:
        return f"averaged over {self.copies}"


class Augmented(_Sampled):
    """The free fit to so many `copies` of each row, each moved by a Haar element of its own.

    It takes any group and any kernel. A row's copies share its weight, so the fit tends to `Tied(ridge)`.
    """

    def __post_init__(self) -> None:
        object.__setattr__(self, "copies", whole_number(self.copies, "copies"))
        super().__post_init__()

    def _label(self) -> str:
        return f"augmented {self.copies} times"


@dataclass(frozen=True, repr=False)
class Shared(_Penalised):
    """One learner for each orbit of the outputs. It is exactly equivariant under a permutation group of any order.

    A node is described by the inputs' mean on each orbital that reaches it, for each channel. Under permutations
    within clusters, those are its own channels, the mean of the rest of its cluster, and the other clusters' means.
    The `regressor` is any of scikit-learn's, and is cloned for each orbit and output channel.

    With a `kernel` in its place, the learner is kernel regression with this `ridge`, on at most so many `landmarks`
    for each orbit. The descriptions are scaled to a mean squared norm of 1, in which a node's own channels are
    `weight` times as large as the rest. The name "shared" has the data choose the length, the ridge and the weight.

    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from symtheory import group
    >>> X = np.array([[0.0, 1, 2], [2, 2, 0]])
    >>> Shared(DecisionTreeRegressor()).fit(group("S3"), X, X**2).predict(X[:1, ::-1])
    array([[4., 1., 0.]])
    """

    regressor: Any = None
    _: KW_ONLY
    kernel: Kernel | None = None
    ridge: Any = 0.0
    weight: float = 1.0
    landmarks: int = LANDMARKS

    def __post_init__(self) -> None:
        regressor = self.regressor
        kernel = USUAL.get(self.kernel, self.kernel) if isinstance(self.kernel, str) else self.kernel
        vars(self).update(
            kernel=as_kernel(kernel),
            ridge=as_penalty(self.ridge),
            weight=as_penalty(self.weight, "weight"),
            landmarks=whole_number(self.landmarks, "landmarks"),
        )
        if isinstance(self.kernel, Wrapped):
            raise TypeError(
                "the shared fit takes only our own kernels; pass Shared(KernelRidge(kernel=...))."
            )
        if regressor is None and kernel:
            return
        if isinstance(regressor, type) or not all(
            hasattr(regressor, name) for name in ("get_params", "predict")
        ):
            raise TypeError(
                f"regressor is {reprlib.repr(regressor)}; pass one of scikit-learn's, such as Ridge(), or kernel=."
            )
        if (self.kernel, self.ridge, self.weight, self.landmarks) != (None, 0, 1, LANDMARKS):
            raise ValueError("kernel, ridge, weight and landmarks are for a shared fit without a regressor.")

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: Seed = None) -> Any:
        return engine_for(self, as_parent=True).fit(Q, X, Y, np.random.default_rng(rng))

    def _label(self) -> str:
        if self.kernel:
            return f"{self.name}, weight {self.weight:g}"
        return " ".join([self.name, *repr(self.regressor).split()])


def engine_for(estimator: Estimator, *, as_parent: bool = False) -> Engine:
    """Choose how to compute with an estimator. `as_parent` ignores what a subclass of a built-in one has changed."""
    cls = type(estimator)
    if not isinstance(estimator, _Penalised) or (changes_the_fit(cls) and not as_parent):
        parent = engine_for(estimator, as_parent=True) if isinstance(estimator, _Penalised) else None
        return Custom(estimator, "solver" in own_methods(cls), parent)
    ridge, kernel = estimator.ridge, estimator.kernel
    if ridge == OPTIMAL:
        return Optimal(estimator, _as_parent)
    match estimator:
        case Projected():
            return KernelEngine(kernel, ridge, 1, 0) if kernel else ProjectedEngine(ridge)
        case Tied():
            return KernelEngine(kernel, ridge, 0, 0) if kernel else TiedEngine(ridge)
        case Soft(t):
            return KernelEngine(kernel, ridge, 1, float(t)) if kernel else SoftEngine(t, ridge)
        case Relaxed(stiffness):
            linear = RelaxedEngine(stiffness, ridge)
            return KernelEngine(kernel, ridge, linear.share, linear.share) if kernel else linear
        case Shared(regressor, weight=weight, landmarks=landmarks):
            return (
                SharedKernelEngine(kernel, ridge, weight, landmarks) if kernel else RegressorEngine(regressor)
            )
    assert isinstance(estimator, _Sampled)
    return (AveragedEngine if isinstance(estimator, Averaged) else AugmentedEngine)(
        estimator.copies, ridge, kernel
    )


_as_parent = partial(engine_for, as_parent=True)


def with_kernel(cls: type[Estimator], kernel: Kernel, ridge: float, share: float) -> Estimator:
    """Return the least-squares estimator of this class that predicts with the kernel (1 − share) K_G + share k I.

    For the shared one, the share is its weight.
    """
    if issubclass(cls, Relaxed):
        return cls(ridge * (1 / share - 1) if share else math.inf, ridge, kernel=kernel)
    if issubclass(cls, Shared):
        return cls(kernel=kernel, ridge=ridge, weight=share)
    if issubclass(cls, Soft):
        return cls(share, ridge, kernel=kernel)
    assert issubclass(cls, Projected | Tied)
    return cls(ridge, kernel=kernel)


def with_scaled_penalties(estimator: Estimator, factor: float) -> Estimator:
    """Return a least-squares estimator with every penalty multiplied by `factor`, and any other as it is."""
    if not isinstance(estimator, Projected | Tied | Soft | Relaxed) or changes_the_fit(type(estimator)):
        return estimator
    scaled = replace(estimator, ridge=estimator.ridge * factor)
    return replace(scaled, stiffness=scaled.stiffness * factor) if isinstance(scaled, Relaxed) else scaled


def as_penalty(value: float, name: str = "ridge") -> float:
    if isinstance(value, float) and 0 <= value < math.inf:
        return float(value)  # of the size of the data's squares, which may be past a model's limits
    return float(scale(value, name, may_be_zero=True))

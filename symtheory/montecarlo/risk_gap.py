"""The risk-gap lemma, term by term."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from symtheory._core.checks import whole_number
from symtheory._core.types import Floats, Seed
from symtheory.montecarlo.invariance import ranked
from symtheory.montecarlo.statistics import Estimate, Moments
from symtheory.reps import Projection, Representation, Symmetry
from symtheory.reps.functions import Function, evaluate, moved_at_random, rows_and_projection, symmetrise

_BATCH = 1 << 20  # entries of X handled at a time
_CHOICES = 9999  # an invariant law is refused once in 10,000 calls


@dataclass(frozen=True)
class RiskGap:
    """risk(f) − risk(Qf) = −2 ⟨f*, f⊥⟩ + ‖f⊥‖², term by term.

    `gap` is measured from the two risks, not from the sum. `residual` is `gap − mismatch − constraint`,
    which is 0 within its error if the law of the inputs is invariant, as the lemma requires.
    """

    gap: Estimate
    mismatch: Estimate
    constraint: Estimate
    residual: Estimate


def risk_gap(
    f: Function, target: Function, symmetry: Symmetry | None, X: Any, *, rng: Seed = None
) -> RiskGap:
    """The risk that f loses by being projected, for Y = target(X) + noise, from independent rows X.

    Rows whose law is clearly not invariant, by `invariance_test`, are refused.
    For an infinite group or one of order over 2,000, each row gets two random elements of its own. Every square is then
    the product of the two, which is unbiased, and the error bars include this sampling.
    """
    X, Q = rows_and_projection(f, symmetry, X)
    generator = np.random.default_rng(rng)
    whole_number(len(X), "the number of rows of X", 2)
    _require_invariant(X, Q, generator)
    exact = symmetrise(f, Q) if Q.group.is_listable else None

    def moments(rows: Floats) -> Moments:
        values, truth = evaluate(f, rows, Q.shape[1]), evaluate(target, rows, Q.shape[1], "target")
        if exact:
            first = second = exact(rows)
        else:
            first = moved_at_random(f, rows, Q, generator)
            second = moved_at_random(f, rows, Q, generator)
        gap = _dot(values - truth, values - truth) - _dot(first - truth, second - truth)
        mismatch = -_dot(truth, 2 * values - first - second)
        constraint = _dot(values - first, values - second)
        return Moments.of(np.array([gap, mismatch, constraint, gap - mismatch - constraint]))

    batches = np.array_split(X, min(len(X), 1 + X.size // _BATCH))
    total = reduce(operator.add, map(moments, batches))
    return RiskGap(*map(total.estimate, range(4)))


def _require_invariant(X: Floats, Q: Projection, rng: np.random.Generator) -> None:
    on_inputs = Projection(Q.phi, Representation.trivial(Q.group))
    test = ranked(on_inputs, X, np.zeros((len(X), 1)), np.arange(len(X)), _CHOICES, rng)
    if test.pvalue < 1 / _CHOICES:
        raise ValueError(
            f"the rows of X clearly have no invariant law (p = {test.pvalue:.1g}), which the lemma needs; move each "
            "row by a random element, or compare the risks of f and symmetrise(f) on them."
        )


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))

"""The best subgroup of each conjugacy class. Conjugates have equal dimensions, but not equal biases."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from symtheory._core.checks import sample_sizes
from symtheory._core.types import Ints
from symtheory.columns.names import unnamed
from symtheory.estimators import Estimator, as_estimator
from symtheory.groups import Group
from symtheory.reps import Symmetry
from symtheory.reps.subgroups import lattice_of, restricted_to
from symtheory.studies.risk_curves import RiskCurves
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.model import LinearModel
from symtheory.theory.target import Target


def best_conjugates(
    model: Model,
    group: Symmetry,
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
    *,
    approximate: bool = False,
) -> dict[str, Any]:
    """For each class of the group's subgroups, those of least risk at some n, and the one of least bias.

    So a `tradeoff` over them finds the best of all subgroups at each n, however the nodes are numbered.
    For a group Θ is N x N, or N x 1 for an invariant output. A representation or a projection gives its restrictions.
    Further subgroups of one class get a number after its name.

    >>> from symtheory import LinearModel, group, tradeoff
    >>> model = LinearModel(np.diag([1, 2, 1, 2]))
    >>> groups = best_conjugates(model, group("S4"), n=20)
    >>> [groups[name].orbits for name in tradeoff(model, groups, n=20).best[20]]
    [[[0, 2], [1, 3]]]
    """
    model, estimator, sizes = require_model(model).numeric(), as_estimator(estimator), sample_sizes(n)
    lattice, found = lattice_of(group), {}
    if isinstance(group, Group) and isinstance(model, LinearModel):
        if model.shape not in [(group.degree, group.degree), (group.degree, 1)]:
            raise ValueError(
                f"theta has shape {model.shape}, but the subgroups act on {group.degree} nodes; pass a theta with one "
                "row for each node, or a representation of the group on all the columns."
            )
        model = relabelled(model, np.array(model.rows_of(group.nodes)))
    for index, (name, H) in enumerate(zip(lattice.names, lattice.representatives, strict=True)):
        conjugates = [restricted_to(each, group) for each in lattice.conjugates(index)]
        if isinstance(group, Group) and isinstance(model, LinearModel):
            # Relabelling the model instead lets all conjugates share one projection.
            Q = model.projection(H.named(unnamed(H.degree)))
            targets = [Target(relabelled(model, g), Q) for g in lattice.conjugators(index)]
        else:
            targets = [model.target(each) for each in conjugates]
        for count, place in enumerate(_winners(targets, estimator, sizes, approximate), 1):
            found[name if count == 1 else f"{name} ({count})"] = conjugates[place]
    return found


def _winners(
    targets: list[Target], estimator: Estimator, sizes: tuple[int, ...], approximate: bool
) -> list[int]:
    """Return the indices of the target of least bias and of those that win at some n. Less bias wins a tie."""
    by_bias = sorted(range(len(targets)), key=lambda place: targets[place].lost)
    curves = RiskCurves({str(place): targets[place] for place in by_bias}, estimator, approximate)
    winners = [by_bias[0]]
    for n in sizes:
        best = [int(name) for name in curves.best(n)]
        if best and set(best).isdisjoint(winners):
            winners.append(best[0])
    return winners


def relabelled(model: LinearModel, g: Ints) -> LinearModel:
    """Return the model with its nodes permuted by g, so that its risk under H is this one's under g H g⁻¹."""
    outputs = g if model.shape[1] > 1 else np.zeros(1, dtype=int)
    places = {
        "theta": np.ix_(g, outputs),
        "input_covariance": np.ix_(g, g),
        "test_covariance": np.ix_(g, g),
        "noise_covariance": np.ix_(outputs, outputs),
    }
    arguments = model.arguments
    return LinearModel(
        **arguments | {name: arguments[name][places[name]] for name in places if name in arguments}
    )

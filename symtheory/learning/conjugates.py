"""The best conjugate of a subgroup, from data. Conjugates have equal dimensions, but not equal biases."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints
from symtheory.columns.names import unnamed
from symtheory.groups import Group, SubgroupLattice
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, completed
from symtheory.learning.units import standard_units
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.spectrum import Spectrum
from symtheory.least_squares.training_set import TrainingSet

_RIDGE = 1e-6  # relative to the inputs' sum of squares; it separates conjugates that all fit exactly
_BATCH = 1 << 20  # entries of relabelled data at a time


@dataclass(frozen=True)
class BestConjugates:
    """A search for `SymmetrySelector`: each subgroup's conjugate in `group` whose tied fit has the least error.

    So the choice does not depend on how the nodes are numbered. `fit_intercept` should be the selector's.

    >>> from symtheory import SymmetrySelector, group
    >>> X, noise = np.random.default_rng(0).normal(size=(2, 40, 4))
    >>> search = BestConjugates({"two swaps": group("S2 x S2")}, group("S4"))
    >>> selector = SymmetrySelector(searches=[search]).fit(X, X * [1, 2, 1, 2] + noise / 4)
    >>> selector.symmetries_[selector.best_].orbits
    [[0, 2], [1, 3]]
    """

    subgroups: Mapping[str, Group]
    group: Group
    fit_intercept: bool | str = True
    _candidates: dict[object, Candidate] = field(default_factory=dict, init=False, repr=False, compare=False)

    @staticmethod
    def of_all_subgroups(
        group: Group, taken: Collection[str], fit_intercept: bool | str = True
    ) -> BestConjugates:
        """Search every class of subgroups but the trivial one, under names that are not `taken`."""
        lattice = SubgroupLattice(group)
        named = zip(lattice.names, lattice.representatives, strict=True)
        subgroups = {f"{name} (subgroup)" if name in taken else name: H for name, H in named if H.order > 1}
        return BestConjugates(subgroups, group, fit_intercept)

    @property
    def nodes(self) -> Sequence[str] | None:
        return self.group.nodes

    @cached_property
    def _classes(self) -> dict[str, tuple[list[Group], Ints]]:
        """For each name the conjugates, and the permutations that turn the first into each."""
        lattice = SubgroupLattice(self.group)
        indices = {name: lattice.index(H) for name, H in self.subgroups.items()}
        return {name: (lattice.conjugates(i), lattice.conjugators(i)) for name, i in indices.items()}

    def __call__(
        self, X: Floats, Y: Floats, *, groups: Ints | None, in_channels: int, out_channels: int
    ) -> dict[str, Group]:
        data, found, summary = completed(Dataset.of(X, Y, in_channels, out_channels)), {}, None
        for name, (conjugates, conjugators) in self._classes.items():
            if (key := (name, data.shape, data.channels)) not in self._candidates:
                first = conjugates[0].named(unnamed(self.group.degree))
                self._candidates[key] = Candidate.of(first, data, self.fit_intercept)
            constraint = self._candidates[key].constraint
            if summary is None:
                units = standard_units(data, self._candidates[key].binding)[0]
                has_intercept = constraint.intercept != "none"
                summary = _Summary(TrainingSet(data.X / units, data.Y, data.weights, (), has_intercept))
            batch_size = max(1, _BATCH // summary.size)
            batches = np.array_split(conjugators, math.ceil(len(conjugators) / batch_size))
            errors = np.concatenate([summary.errors(constraint, batch) for batch in batches])
            best = conjugates[int(errors.argmin())]
            found[name] = best if self.nodes is None else best.named(self.nodes)
        return found


class _Summary:
    """Sufficient statistics: the R factor of the centred [X Y], with √n times the column means as a last row."""

    def __init__(self, data: TrainingSet) -> None:
        (mean_x, mean_y), d = data.centre(), data.X.shape[1]
        triangle = np.asarray(np.linalg.qr(np.hstack([data.X - mean_x, data.Y - mean_y]), mode="r"))
        both = np.vstack([triangle, math.sqrt(len(data.X)) * np.append(mean_x, mean_y)])
        self._X, self._Y, self.size = both[:, :d], both[:, d:], both.size
        self._ridge, self._rounding = _RIDGE * float((triangle[:, :d] ** 2).sum()), data.rounding

    def errors(self, constraint: Constraint, conjugators: Ints) -> Floats:
        """Return each conjugate's error. Permuting the data instead of the group lets all share one set of blocks."""
        X, Y = _relabelled(self._X, conjugators), _relabelled(self._Y, conjugators)
        X[:, -1] -= constraint.absorbed_input(X[:, -1])
        Y[:, -1] -= constraint.absorbed_output(Y[:, -1])
        errors = (Y**2).sum(axis=(1, 2))
        for blocks in constraint.blocks:
            spectrum = Spectrum.of(blocks.inputs.equations(X), blocks.outputs.equations(Y), self._rounding)
            shares = spectrum.shrinkages(self._ridge)
            explained = (shares * (spectrum.targets**2).sum(axis=2)).sum(axis=1)
            errors -= explained.reshape(-1, len(conjugators)).sum(axis=0)
        return np.asarray(errors)


def _relabelled(rows: Floats, conjugators: Ints) -> Floats:
    """Permute the nodes by each g, so that the fit of H is that of g H g⁻¹. One invariant output stays as it is."""
    count, nodes = conjugators.shape
    if rows.shape[1] == 1:
        return np.tile(rows, (count, 1, 1))
    by_node = rows.reshape(len(rows), nodes, -1)
    return by_node[:, conjugators].transpose(1, 0, 2, 3).reshape(count, *rows.shape)

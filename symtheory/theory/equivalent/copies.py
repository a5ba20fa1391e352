"""A penalised fit splits exactly into one problem for each copy of an irreducible in the outputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from symtheory._core.types import Floats
from symtheory.reps.decomposition.components import SharedComponent
from symtheory.theory.model import LinearModel


@dataclass(frozen=True)
class OutputCopy:
    """c irreducibles of one kind. A map to one copy is d x D, with the inputs along Σ's eigenvectors."""

    spectrum: Floats
    """Σ's eigenvalues."""
    equivariant: Floats
    """(c, e m, d, D): an orthonormal basis of the equivariant maps to one copy."""
    theta: Floats
    """(c, m′, d, D): the true map to each copy."""
    noise: Floats
    """(c, D, D): the noise's covariance, summed over the copies."""
    units: int
    """e: 1, 2 or 4 for real, complex or quaternionic type."""


@lru_cache(maxsize=2)
def input_spectrum(model: LinearModel) -> tuple[Floats, Floats]:
    """Σ's eigenvalues and eigenvectors."""
    if model.input_covariance is None:
        return np.full(model.shape[0], model.sigma_x**2), np.eye(model.shape[0])
    return np.linalg.eigh(model.input_covariance)


def noise_matrix(model: LinearModel) -> Floats:
    covariance = model.noise_covariance
    return np.asarray(model.sigma_noise**2 * np.eye(model.shape[1]) if covariance is None else covariance)


def split(model: LinearModel, components: Sequence[SharedComponent]) -> list[OutputCopy]:
    """Split the fit by output copy. Outputs that no component covers have no equivariant map, and go one by one."""
    from scipy.linalg import null_space

    (d, k), (spectrum, axes) = model.shape, input_spectrum(model)
    theta, noise = axes.T @ model.dense_theta, noise_matrix(model)

    def part(equivariant: Floats, outputs: Floats, units: int) -> OutputCopy:
        """Build the copies from their bases `outputs`, of the shape (c, m′, k, D)."""
        summed_noise = (outputs.mT @ noise @ outputs).sum(axis=1)
        return OutputCopy(spectrum, equivariant, theta @ outputs, summed_noise, units)

    by_kind = defaultdict(list)
    for component in components:
        by_kind[component.kind].append(component)
    parts = []
    for (D, e, m, _), same in by_kind.items():
        copies = np.array([np.tensordot(axes, each.inputs, (0, 0)).transpose(1, 0, 2) for each in same])
        maps = copies[:, :, None] @ np.array([each.units for each in same])[:, None] / D**0.5
        outputs = np.array([each.outputs.transpose(1, 0, 2) for each in same])
        parts.append(part(maps.reshape(len(same), e * m, d, D), outputs, e))
    covered = np.hstack([np.empty((k, 0)), *(each.outputs.reshape(k, -1) for each in components)])
    if covered.shape[1] < k:
        rest = null_space(covered.T) if components else np.eye(k)
        parts.append(part(np.empty((1, 0, d, 1)), rest.T[None, :, :, None], 1))
    return parts

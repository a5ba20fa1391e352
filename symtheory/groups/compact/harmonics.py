"""The irreducibles of SO(2), O(2), SO(3) and O(3): circular and spherical harmonics."""

import numpy as np

from symtheory._core.types import Floats


def circular(m: int, g: Floats) -> Floats:
    """How (cos mθ, sin mθ) changes under a rotation or reflection of the plane."""
    angle = m * np.arctan2(g[1, 0], g[0, 0])
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.asarray(rotation * [1, np.sign(np.linalg.det(g))])


def spherical_generators(degree: int) -> Floats:
    """The generators of the rotations about x, y and z, on the real spherical harmonics of one degree.

    The harmonics run from m = −l to l with y as the polar axis, so that those of degree 1 are x, y and z.
    """
    m = np.arange(-degree, degree + 1)
    raising = np.diag(np.sqrt(degree * (degree + 1) - m[:-1] * m[1:]), -1)
    momenta = np.array([(raising - raising.T) / 2j, np.diag(m), (raising + raising.T) / 2])

    # Each column writes a real harmonic in the complex ones, with Condon and Shortley's phase.
    own, opposite = np.diag((-1.0) ** m), np.eye(len(m))[::-1]
    cosines, sines = (own + opposite) / 2**0.5, 1j * (opposite - own)[:, ::-1] / 2**0.5
    real = np.where(m > 0, cosines, sines)
    real[degree, degree] = 1
    return np.asarray((real.conj().T @ (-1j * momenta) @ real).real)


def spherical(generators: Floats, rotation: Floats) -> Floats:
    """The real Wigner matrix of a rotation."""
    from scipy.linalg import expm
    from scipy.spatial.transform import Rotation

    return np.asarray(expm(np.tensordot(Rotation.from_matrix(rotation).as_rotvec(), generators, 1)))

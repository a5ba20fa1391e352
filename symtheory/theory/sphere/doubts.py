"""What the formula leaves out by taking the harmonics for Gaussian features.

The terms below have the form of the next order in 1/n, but are not derived. Their weights were fitted to 1,460
simulations of the kind in experiments/kernel_risk.py, with other seeds than it reports. Those of `alignment` and
`peaks` were set on 400 more under SO(d − 1) with an invariant output, whose harmonics have the heaviest tails,
and that of `mirrors` on 230 under groups of swaps.
"""

from typing import NamedTuple

import numpy as np


class Doubts(NamedTuple):
    """Sizes of some effects, in units of risk."""

    low_dimension: float
    """The variance grows if the degrees that are learnt are high beside d, since their harmonics are then peaked."""
    crowding: float
    """The part of the target that is nearly learnt is learnt less surely if the fit spends most of its equations."""
    heavy_features: float
    """The few equivariant harmonics of a high degree have heavy tails, which raise the variance."""
    heavy_signal: float
    """They also make it less sure how much of the target's part in them is learnt."""
    alignment: float
    """What is missed of that part is large just where those harmonics are."""
    peaks: float
    """A lone equivariant harmonic peaks where few samples fall, and a fit that learns it extrapolates there."""
    mirrors: float
    """All maps to an irreducible may vanish on a mirror. A fit that interpolates a sample near it must be steep."""
    constant: float
    """The other harmonics are skewed, so they imitate more of the constant than Gaussian features would."""
    finite_size: float
    """The Gaussian term of order 1/n, which is included, but is not the sphere's."""


TO_BIAS = np.array(Doubts(0, 0.8, 0, 0.2, 0, 0, 0, 1.4, 0))
TO_VARIANCE = np.array(Doubts(0.16, 0.85, 0.25, 0.2, 0.04, 0, 0, 0.9, 0))
"""The weights with which they are added. Only their sums were fitted; the split was set on a dozen simulations."""

MARGIN = np.array(Doubts(0.9, 1.4, 1.9, 2.2, 0.6, 0.25, 0.35, 1.6, 4))
"""The weights with which they are added to the least margin."""

OF_RISK, OF_EXCESS = 0.03, 0.15
"""That is the lesser of these shares: of the risk, and of its excess over the exact risk at n = ∞."""

"""Running moments, and confidence intervals that allow for skewed trials."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Array, Floats

_LEAST_SQUARES = 1e-200  # below this sum of squares, the cubes have underflowed


@dataclass(frozen=True)
class Moments:
    """The mean, and the sums of squared and of cubed deviations, of several series of `count` values."""

    count: int
    mean: Floats
    squares: Floats
    cubes: Floats

    @staticmethod
    def of(values: Array) -> Moments:
        """Summarise along the last axis. The summary stays on the device that holds `values`."""
        first = values[..., :1]  # measured from here, a constant series has a spread of exactly 0
        deviations = values - first
        shift = deviations.mean(axis=-1)
        deviations -= shift[..., None]
        powers = deviations * deviations
        squares = powers.sum(axis=-1)
        powers *= deviations
        return Moments(values.shape[-1], first[..., 0] + shift, squares, powers.sum(axis=-1))

    def __add__(self, other: Moments) -> Moments:
        """The moments of both samples together (Chan, Golub and LeVeque; Pébay)."""
        a, b = self.count, other.count
        gap = other.mean - self.mean
        count = a + b
        squares = self.squares + other.squares + gap**2 * (a * b / count)
        cross = 3 * gap * (a * other.squares - b * self.squares) / count
        cubes = self.cubes + other.cubes + gap**3 * (a * b * (a - b) / count**2) + cross
        return Moments(count, self.mean + gap * (b / count), squares, cubes)

    def estimate(self, index: int | tuple[int, ...], tail: float = math.inf) -> Estimate:
        """The estimate from one series, whose moments are finite below the order `tail`."""
        mean, squares, cubes = (float(values[index]) for values in (self.mean, self.squares, self.cubes))
        count = self.count
        if tail <= 2 or count < 2:
            return Estimate(mean, math.inf, count, 0.0, tail)
        skewness = cubes / squares / math.sqrt(squares / count) if squares > _LEAST_SQUARES else 0.0
        return Estimate(mean, math.sqrt(squares / (count - 1) / count), count, skewness, tail)


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo mean. A trial's moments are finite below the order `tail`.

    `stderr` is infinite where the variance of a trial is. For `tail` ≤ 1 the true mean is infinite, and
    `mean` estimates nothing. For `tail` ≤ 4 the standard error is itself noisy.
    """

    mean: float
    stderr: float
    trials: int
    skewness: float = 0.0
    tail: float = math.inf

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        return self.interval_at(0.95)

    def interval_at(self, confidence: float) -> tuple[float, float]:
        """Student's interval after Hall's (1992) cubic transformation, which removes the skewness."""
        if not 0 < confidence < 1:
            raise ValueError(f"confidence is {confidence}; it must lie strictly between 0 and 1.")
        if self.stderr == math.inf:
            return -math.inf, math.inf
        t = self.quantile(confidence)
        a = self.skewness / (3 * math.sqrt(self.trials))

        def untransformed(y: float) -> float:
            """Solve x + a x² + a² x³ / 3 + a / 2 = y for x, in a form that is stable as a → 0."""
            root = float(np.cbrt(1 + 3 * a * (y - a / 2)))
            return 3 * (y - a / 2) / (root**2 + root + 1)

        return self.mean - self.stderr * untransformed(t), self.mean - self.stderr * untransformed(-t)

    def quantile(self, confidence: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.trials - 1, (1 + confidence) / 2))

    def __str__(self) -> str:
        if not 0 < self.stderr < math.inf:
            return f"{self.mean:.6g} ± {self.stderr:g}"
        decimals = 1 - math.floor(math.log10(self.stderr))
        if not 0 <= decimals <= 8:
            digits = decimals + 1 + math.floor(math.log10(abs(self.mean) or self.stderr))
            return f"{self.mean:.{min(max(digits, 6), 15)}g} ± {self.stderr:.2g}"
        return f"{self.mean:.{decimals}f} ± {self.stderr:.{decimals}f}"

    def __repr__(self) -> str:
        return f"Estimate({self})"

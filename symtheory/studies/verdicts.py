"""Whether a simulation and a closed form agree."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from symtheory.montecarlo.statistics import Estimate

AGREES, DISAGREES, INCONCLUSIVE = "agrees", "disagrees", "inconclusive"

FALSE_ALARMS = 5e-4
"""The chance of "disagrees" for a true formula, in a whole run: half of the 1 in 1,000 that is promised."""

_FEWEST_TRIALS = 30
_TRIALS_TO_TRUST_STDERR = 1000


@dataclass(frozen=True)
class Comparison:
    """`variance` is one trial's variance if the formula is right, where it is known."""

    predicted: float
    simulated: Estimate
    variance: float | None = None
    rounding: float = 0.0

    def judge(self, comparisons: int) -> tuple[str, str]:
        """The verdict, if this is one of so many in a run (Bonferroni), and the reason if it is inconclusive.

        Trials are skewed, so a sample that lacks the rare large values has both a low mean and a low
        standard error. The predicted variance guards against that, and the sample's own against an
        outlier. Without a predicted one, only a standard error that can be trusted may refute.
        """
        estimate, confidence = self.simulated, 1 - FALSE_ALARMS / comparisons
        if math.isinf(self.predicted) or estimate.tail <= 1:
            return INCONCLUSIVE, "the risk is infinite"
        if math.isnan(self.predicted):
            return INCONCLUSIVE, "no closed form"
        if estimate.tail <= 2:
            return INCONCLUSIVE, "a trial has infinite variance"
        if estimate.trials < _FEWEST_TRIALS:
            return INCONCLUSIVE, f"fewer than {_FEWEST_TRIALS} trials"
        reach = estimate.quantile(confidence) * max(
            estimate.stderr, math.sqrt(max(self.variance or 0, 0) / estimate.trials)
        )
        low, high = estimate.mean - reach, estimate.mean + reach
        if self.variance is None:
            skewed = estimate.interval_at(confidence)
            low, high = min(low, skewed[0]), max(high, skewed[1])
        if low - self.rounding <= self.predicted <= high + self.rounding:
            return AGREES, ""
        if self.variance is None and (estimate.tail <= 4 or estimate.trials < _TRIALS_TO_TRUST_STDERR):
            return INCONCLUSIVE, "outside the error bar, which is unreliable here"
        return DISAGREES, ""


def combined(verdicts: Iterable[str]) -> str:
    """An inconclusive comparison is neither a pass nor a fail."""
    seen = set(verdicts)
    return DISAGREES if DISAGREES in seen else AGREES if AGREES in seen else INCONCLUSIVE

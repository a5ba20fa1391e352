"""Whether a simulation and a closed form agree."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from symtheory.montecarlo.statistics import Estimate

AGREES, DISAGREES, INCONCLUSIVE, APPROXIMATE = "agrees", "disagrees", "inconclusive", "approximate"

FALSE_ALARMS = 5e-4
"""The chance of "disagrees" for a true formula, in a whole run: half of the 1 in 1,000 that is promised."""

_FEWEST_TRIALS = 30

NEEDS_MORE_TRIALS = "trials to trust the error bar"
"""The end of the note beside a mismatch that only more trials can settle. Until then the run does not agree."""


class Judgement(NamedTuple):
    """A verdict, with the `obstacle` that makes it inconclusive, and the `mismatch` that was seen, if any."""

    verdict: str
    obstacle: str = ""
    mismatch: str = ""


@dataclass(frozen=True)
class Claim:
    """A predicted mean beside its simulation. `variance` is one trial's if the formula is right, where known.

    A difference of up to `tolerance` is none. One of up to `rounding` neither confirms nor refutes.
    """

    predicted: float
    simulated: Estimate
    variance: float | None = None
    tolerance: float = 0.0
    rounding: float = 0.0
    trusted: int = 1000
    """The trials from which the sample's own spread is trusted, if `variance` is not known."""

    def judge(self, comparisons: int) -> Judgement:
        """Return the verdict, with Bonferroni's correction for so many comparisons in a run."""
        if obstacle := self._obstacle():
            return Judgement(INCONCLUSIVE, obstacle)
        low, high = self._interval(1 - FALSE_ALARMS / comparisons)
        excess = max(low - self.predicted, self.predicted - high)
        if excess <= self.tolerance:
            return Judgement(AGREES)
        excuse = self._excuse(excess)
        return Judgement(INCONCLUSIVE if excuse else DISAGREES, excuse, self._distance())

    def _obstacle(self) -> str:
        if math.isinf(self.predicted) or self.simulated.tail <= 1:
            return "the risk is infinite"
        if math.isnan(self.predicted):
            return "no closed form"
        if self.simulated.tail <= 2:
            return "a trial has infinite variance"
        if self.simulated.trials < _FEWEST_TRIALS:
            return f"fewer than {_FEWEST_TRIALS} trials"
        return ""

    def _interval(self, confidence: float) -> tuple[float, float]:
        """Return a confidence interval. A sample of skewed trials that lacks the rare large ones has a low spread.

        The predicted variance guards against that, and the sample's own against an outlier.
        """
        estimate = self.simulated
        predicted_stderr = math.sqrt(max(self.variance or 0, 0) / estimate.trials)
        half_width = estimate.quantile(confidence) * max(estimate.stderr, predicted_stderr)
        if self.variance is not None:
            return estimate.mean - half_width, estimate.mean + half_width
        low, high = estimate.interval_at(confidence)
        return min(estimate.mean - half_width, low), max(estimate.mean + half_width, high)

    def _excuse(self, excess: float) -> str:
        """Return the reason why a prediction this far outside the interval is not refuted, or "" if it is."""
        if excess <= self.rounding:
            return "theta is so large that rounding may be the cause"
        if self.variance is not None:
            return ""
        if self.simulated.tail <= 4:
            return "the error bar is unreliable this near a peak"
        if self.simulated.trials < self.trusted:
            return f"it takes {self.trusted:,} {NEEDS_MORE_TRIALS}"
        return ""

    def _distance(self) -> str:
        gap, stderr = self.simulated.mean - self.predicted, self.simulated.stderr
        size = f"{abs(gap) / stderr:,.1f} standard errors" if stderr else f"{abs(gap):.3g}"
        return f"{size} {'above' if gap > 0 else 'below'} the prediction"


def row_verdict(judgements: Mapping[str, Judgement]) -> tuple[str, str]:
    """The verdict on one row, from those on its named quantities, and a note that says what was seen."""
    agreeing = [name for name, judgement in judgements.items() if judgement.verdict == AGREES]
    if len(agreeing) == len(judgements):
        return AGREES, ""
    is_refuted = any(judgement.verdict == DISAGREES for judgement in judgements.values())
    seen = [f"the {name} is {found.mismatch}" for name, found in judgements.items() if found.mismatch]
    if seen:
        seen += [f"the {name} agrees" for name in agreeing]
        seen += dict.fromkeys(found.obstacle for found in judgements.values() if found.obstacle)
        note = "; ".join(seen)
    elif agreeing:  # such as a tied fit near n = d: its own risk is tame, but the plain fit's is not
        note = f"only the {agreeing[0]} could be tested, and it agrees"
    else:
        note = list(judgements.values())[-1].obstacle
    return DISAGREES if is_refuted else INCONCLUSIVE, note


def combined(verdicts: Iterable[str]) -> str:
    """The verdict on a run. An inconclusive row is neither a pass nor a fail."""
    seen = set(verdicts)
    return next((verdict for verdict in (DISAGREES, AGREES, APPROXIMATE) if verdict in seen), INCONCLUSIVE)

"""What the two experiments on approximate risks share: a simulation that can judge a margin, and the table."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

import symtheory as st

HEADINGS = "Cases", "Refused", "Median error", "Median margin", "Covered", "Worst, in margins"


def judged(
    case: tuple, most_trials: Callable[[], int], rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return the error, the margin and the simulation's standard error as shares of the prediction; NaN if refused.

    The trials aim at a standard error of a sixth of the margin.
    """
    try:
        predicted = st.predict(*case, approximate=True)
    except st.NoClosedForm:
        return math.nan, math.nan, math.nan
    options = {"rng": rng, "workers": 1, "progress": False}
    most = most_trials()
    pilot = st.simulate(*case, trials=max(20, most // 30), **options).risk
    needed = pilot.trials * (6 * pilot.stderr / predicted.margin) ** 2
    risk = st.simulate(*case, trials=int(np.clip(needed, 2 * pilot.trials, max(60, most))), **options).risk
    return tuple(np.array([abs(risk.mean - predicted.risk), predicted.margin, risk.stderr]) / predicted.risk)


def print_table(title: str, found: Mapping[str, Iterable[tuple[float, float, float]]]) -> None:
    print(f"| {title} | {' | '.join(HEADINGS)} |\n| --- {'| ---: ' * len(HEADINGS)}|")
    for label, rows in found.items():
        errors, margins, stderrs = np.array(list(rows)).T
        is_known = ~np.isnan(errors)
        ratios = ((errors - stderrs) / margins)[is_known]
        shares = 1 - is_known.mean(), np.nanmedian(errors), np.nanmedian(margins), np.mean(ratios <= 1)
        print(f"| {label} | {len(errors)} | {' | '.join(f'{x:.1%}' for x in shares)} | {ratios.max():.1f} |")
    print("\nThe last two columns take one of the simulation's standard errors off each error.")
    for count in 0, 2:
        ratios = ((errors - count * stderrs) / margins)[is_known]
        print(
            f"With {count} taken off, {np.mean(ratios <= 1):.1%} are covered, and the worst is {ratios.max():.1f}."
        )

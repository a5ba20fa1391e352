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
        ratios = (errors / np.hypot(margins, 2 * stderrs))[is_known]
        shares = 1 - is_known.mean(), np.nanmedian(errors), np.nanmedian(margins), np.mean(ratios <= 1)
        print(f"| {label} | {len(errors)} | {' | '.join(f'{x:.1%}' for x in shares)} | {ratios.max():.1f} |")
    print(
        "\nIn the last two columns, two of the simulation's standard errors are added to the margin in quadrature."
    )
    ratios = (errors / margins)[stderrs < margins / 4]
    print(
        f"Without that, of the {len(ratios)} cases whose standard error is below a quarter of the margin, ",
        end="",
    )
    print(f"{np.mean(ratios <= 1):.1%} are covered, and the worst is off by {ratios.max():.1f} margins.")

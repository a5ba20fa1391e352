"""What select tells about its result."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import symtheory as st
from symtheory.cli.output import Report, number
from symtheory.learning.selection import LAST_VALUE, MEAN
from symtheory.search.findings import Finding

_MEASURED = ("risk", "stderr", "excess", "excess_stderr")
_WHERE_KNOWN = ("scaled_risk", "stability", "bias", "variance", "crossover", "p_value")
_MOST_NAMED_TIES = 5


def show_selection(result: st.Selection, generators: Mapping[str, str], report: Report) -> None:
    """Print the ranking. `generators` tells, for each row of --subgroups, which conjugate it is."""
    from symtheory.estimators import engine_for

    rows = [*result.table.to_dict("records"), *result.baseline_rows]
    known = result.table.dropna(axis=1, how="all")
    numbers = [*_MEASURED, *(name for name in _WHERE_KNOWN if name in known)]
    columns = {"group": [row["group"] for row in rows]}
    if generators:
        columns["generators"] = [generators.get(row["group"], "") for row in rows]
    columns["estimator"] = [row["estimator"] for row in rows]
    if engine_for(result.estimator).is_linear:
        columns["dimension"] = [f"{row['dimension']:,}" for row in rows]
    columns |= {name: [number(row.get(name, math.nan)) for row in rows] for name in numbers}
    remarks = ["tie" if is_tie else "" for is_tie in result.table.is_tie]
    columns[""] = remarks + ["not beaten" if name in result.unbeaten else "" for name in result.baselines]
    report.table(
        list(columns), zip(*columns.values(), strict=True), text=("group", "generators", "estimator", "")
    )
    report.say("Risk is the cross-validated mean squared error per output; excess is over the best's.")
    if "bias" in numbers:
        report.say("Bias, variance and crossover are the theory's for that row's fit, also per output.")
    report.say(f"Best: {result.best} ({result.estimator}).")
    if not result.estimator.is_equivariant:
        report.say(
            "That fit only leans toward the symmetry; --estimator tied gives an exactly equivariant one."
        )
    is_the_same_fit = (result.table.group == result.best) & (result.table.excess == 0)
    ties = result.table[result.table.is_tie & ~is_the_same_fit]
    _show_ties([f"{row.group} ({row.estimator})" for row in ties.itertuples()], report)
    for note in result.notes:
        report.say(f"{note[0].upper()}{note[1:]}.")
    if MEAN not in result.unbeaten:  # a search finds some pattern even in noise
        _show_best_finding(result, report)
    _show_theory(result, report)
    if result.holdout:
        _show_holdout(result.holdout, report)


def _show_ties(ties: list[str], report: Report) -> None:
    if len(ties) > _MOST_NAMED_TIES:
        ties = [*ties[:_MOST_NAMED_TIES], f"and {len(ties) - _MOST_NAMED_TIES} more"]
    if ties:
        report.say(f"It is a tie, within two standard errors, with {', '.join(ties)}.")


def _show_best_finding(result: st.Selection, report: Report) -> None:
    """Print the best symmetry that a search found. The saved result describes the others too."""
    for name, saved in list(result.found.items())[:1]:
        report.say(
            f"{name if name == result.best else f'The best that was found, {name}'}: {Finding.from_dict(saved)}"
        )


def _show_theory(result: st.Selection, report: Report) -> None:
    theory = result.theory
    if theory["choice"] is not None and not result.found:  # it cannot rate what a search found
        line = f"For the {theory['estimator']} fit the theory chooses {theory['choice']}"
        if math.isfinite(theory["next_n"]):
            line += f"; {theory['next_choice']} would take over at n = {theory['next_n']:,.0f}"
        report.say(f"{line}.")
    for note in theory["notes"]:
        report.say(f"Note: {note}.")


def _show_holdout(errors: Mapping[str, Any], report: Report) -> None:
    line = f"On the {errors['rows']:,} held-out rows its error is {number(errors['risk'])}"
    if LAST_VALUE in errors:
        line += f", and that of repeating the last value {number(errors[LAST_VALUE])}"
    report.say(f"{line}. The saved model has not seen them.")

"""What select tells about its result."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import symtheory as st
from symtheory._core.types import Floats
from symtheory.cli.data_files import Dataset
from symtheory.cli.found_symmetries import show_finding
from symtheory.cli.output import Report, number
from symtheory.learning.selection import LAST_VALUE, MEAN

if TYPE_CHECKING:
    from symtheory.search.findings import Finding

_MEASURED = ("risk", "stderr", "excess", "excess_stderr")
_WHERE_KNOWN = ("stability", "bias", "variance", "crossover", "p_value")
_MOST_NAMED_TIES = 5


def found_symmetries(selector: st.SymmetrySelector, data: Dataset) -> dict[str, Finding]:
    """What each search found on all the rows, the best first."""
    searched = [name for name in dict.fromkeys(selector.table_["group"]) if name in selector.found_in_folds_]
    return {
        name: st.describe(
            selector.symmetries_[name],
            data.domain.nodes,
            folds=selector.found_in_folds_[name],
            channels=(data.domain.channels, data.out_channels),
            theta=selector.best_estimator_.theta_,
        )
        for name in searched
    }


def held_out_errors(fit: st.EquivariantRegressor, data: Dataset) -> dict[str, Any] | None:
    """A series has its gap before the held-out rows. That of two tables is known only now, and comes off those rows."""
    shared = max(0, fit.gap_ - 1) if data.window is None else 0
    X, Y = data.held_X[shared:], data.held_Y[shared:]

    def risk(predictions: Floats) -> float:
        return float(np.mean((predictions - Y) ** 2))

    if not len(X):
        return None
    errors = {"rows": len(X), "risk": risk(fit.predict(X))}
    if data.window is not None:
        errors[LAST_VALUE] = risk(data.window.last_values(X))
    return errors


def show_selection(
    result: st.Selection, findings: Mapping[str, Finding], generators: Mapping[str, str], report: Report
) -> None:
    """`generators` tells, for each row of --subgroups, which conjugate it is."""
    rows = [*result.table.to_dict("records"), *result.baseline_rows]
    numbers = [*_MEASURED, *(name for name in _WHERE_KNOWN if result.table[name].notna().any())]
    columns = {"group": [row["group"] for row in rows]}
    if generators:
        columns["generators"] = [generators.get(row["group"], "") for row in rows]
    columns["estimator"] = [row["estimator"] for row in rows]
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
    if rows[0]["estimator"] in ("relaxed", "soft"):
        report.say(
            "That fit only leans toward the symmetry; --estimator tied gives an exactly equivariant one."
        )
    is_the_same_fit = (result.table.group == result.best) & (result.table.excess == 0)
    ties = result.table[result.table.is_tie & ~is_the_same_fit]
    _show_ties([f"{row.group} ({row.estimator})" for row in ties.itertuples()], report)
    for note in result.notes:
        report.say(f"{note[0].upper()}{note[1:]}.")
    if MEAN not in result.unbeaten:  # a search finds some pattern even in noise
        _show_findings(result, findings, report)
    _show_theory(result, report)
    if result.holdout:
        _show_holdout(result.holdout, report)


def _show_ties(ties: list[str], report: Report) -> None:
    if len(ties) > _MOST_NAMED_TIES:
        ties = [*ties[:_MOST_NAMED_TIES], f"and {len(ties) - _MOST_NAMED_TIES} more"]
    if ties:
        report.say(f"It is a tie, within two standard errors, with {', '.join(ties)}.")


def _show_findings(result: st.Selection, findings: Mapping[str, Finding], report: Report) -> None:
    """Only the best: the saved result describes them all."""
    if findings:
        name, finding = next(iter(findings.items()))
        show_finding(name if name == result.best else f"The best that was found, {name}", finding, report)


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

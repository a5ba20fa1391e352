"""The command plot, and the figures of each kind of result."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import symtheory as st
from symtheory.cli.folder import Folder
from symtheory.cli.options import Output
from symtheory.cli.output import Report, blank_axes

_MOST_NODES, _MOST_GROUPS = 256, 100  # past these, the further views are slow and unreadable
_MOST_LABELLED_ROWS = 24


def plot(
    file: Annotated[Path, Argument(metavar="RESULT", help="A .json file that another command saved.")],
    output: Output,
    folder: Folder,
) -> None:
    """Draw a saved result again."""
    result = st.load(file)
    report = Report(output.as_json)
    if isinstance(result, st.Tradeoff):
        if result.baseline != st.Tradeoff.baseline:
            report.say(f"In this result the gain is over {result.baseline}.")
        draw_tradeoff(result, folder, file.stem, report)
    elif isinstance(result, st.Selection):
        draw_selection(result, folder, file.stem)
    elif isinstance(result, st.Diagnosis):
        folder.figure(file.stem, lambda: result.plot(ax=blank_axes()))
    else:
        draw_curves(result, folder, file.stem)
    report.finish({}, folder.save())


def draw_selection(result: st.Selection, folder: Folder, stem: str) -> None:
    height = 1.8 + 0.35 * (min(_MOST_LABELLED_ROWS, len(result.table)) + len(result.baselines))
    folder.figure(stem, lambda: result.plot(ax=blank_axes(7, height)))


def draw_curves(result: st.LearningCurves, folder: Folder, stem: str) -> None:
    folder.figure(stem, lambda: result.plot(ax=blank_axes()))
    folder.figure(f"{stem}-variance", lambda: st.plots.plot_floor_and_variance(result, ax=blank_axes()))


def draw_tradeoff(result: st.Tradeoff, folder: Folder, stem: str, report: Report) -> None:
    def draw(name: str, view: Callable[..., Any], *arguments: Any) -> None:
        try:
            folder.figure(f"{stem}-{name}", lambda: view(*arguments, ax=blank_axes()))
        except ValueError as error:
            report.say(f"No {name} figure: {error}")

    n = result.n[len(result.n) // 2]
    folder.figure(stem, lambda: st.plots.overview(result))
    draw("pareto", st.plots.plot_pareto, result, n)
    if math.prod(result.model.shape) > _MOST_NODES**2 or len(result.symmetries) > _MOST_GROUPS:
        report.say(
            f"The other views are drawn for up to {_MOST_NODES} nodes and {_MOST_GROUPS} groups; "
            "see symtheory.plots."
        )
        return
    strongest = min(result.symmetries, key=lambda name: result.symmetries[name].rank)
    best = next(iter(result.best[n]), strongest)
    is_unpenalised = result.estimator in (st.Projected(), st.Tied())
    draw("lattice", st.plots.plot_lattice, result, n)
    draw("samples", st.plots.plot_samples, result, ["projected", "tied"] if is_unpenalised else None)
    if isinstance(result.model, st.LinearModel):
        draw("map", st.plots.plot_best_groups, result)
    if result.symmetries[best].permutes:
        draw("pattern", st.plots.plot_pattern, result.symmetries[best])

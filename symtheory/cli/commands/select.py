"""The command select."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from typer import Option

import symtheory as st
from symtheory.cli.commands.plot import draw_selection
from symtheory.cli.folder import Folder
from symtheory.cli.options import Candidates, DataFiles, DataReading, Fitting, GraphReading, Output, Subgroups
from symtheory.cli.output import Report, blank_figure

_ESTIMATORS = ("tied", "relaxed", "projected", "soft", "shared")


@dataclass(frozen=True)
class Selecting:
    """What to search for in the data, and what to rank."""

    subgroups: Subgroups = None
    discover: Annotated[
        bool, Option("--discover", help="Add clusters, permutations and mirrors found in the data.")
    ] = False
    estimators: Annotated[
        list[str] | None,
        Option(
            "--estimator",
            metavar="NAME,...",
            help="tied, relaxed, projected, soft or shared. [default: tied,relaxed]",
        ),
    ] = None
    folds: Annotated[int | None, Option(min=2, help="Folds of contiguous rows. [default: 10]")] = None


def select(
    files: DataFiles,
    wanted: Candidates,
    how: Selecting,
    fitting: Fitting,
    table: DataReading,
    reading: GraphReading,
    output: Output,
    folder: Folder,
) -> None:
    """Rank symmetries by their cross-validated error on your data."""
    from symtheory._core.checks import require_entries
    from symtheory.cli.data_files import fit_settings, read_data, with_kernel
    from symtheory.cli.reading import asked_for, generators_by_name
    from symtheory.cli.saving import save_as_files
    from symtheory.cli.selection_report import show_selection
    from symtheory.files.results import summary
    from symtheory.learning.conjugates import BestConjugates
    from symtheory.reps import as_projection

    report = Report(output.as_json)
    estimators = _estimators(how)
    data, domain = read_data(files, table, wanted, reading, report)
    require_entries(
        data.shape[0] * data.shape[1], "the saved model", "fit fewer columns at a time, or use Python"
    )
    settings = fit_settings(fitting, data)
    symmetries = with_kernel(domain, fitting, estimators, report).with_defaults(
        asked_for(domain, wanted, report), has_subgroups=bool(how.subgroups)
    )
    searches = []
    if how.subgroups:
        ambient = domain.ambient_group(how.subgroups)
        searches.append(BestConjugates.of_all_subgroups(ambient, symmetries, settings["fit_intercept"]))
    selector = st.SymmetrySelector(
        symmetries,
        cv=how.folds,
        estimator=estimators,
        in_channels=data.channels[0],
        out_channels=data.channels[1],
        discover=how.discover,
        graph=domain.graph,
        searches=searches,
        progress=True,
        **settings,
    ).fit_dataset(data)
    result, best = selector.result(), selector.best_

    selector.best_estimator_.save(folder.file("model.npz"))
    save_as_files(selector.named_symmetry(best), domain.nodes, folder, "best")
    if how.discover and result.found and best not in result.found:
        save_as_files(selector.named_symmetry(next(iter(result.found))), domain.nodes, folder, "found")
    folder.result(result)

    conjugates = [name for search in searches for name in search.subgroups if name in result.found]
    generators = {name: generators_by_name(selector.symmetries_[name], domain.nodes) for name in conjugates}
    report.say(selector.rows_)
    show_selection(result, generators, report)
    theta = selector.theta_in_order_of(best)
    if theta is None:
        report.say("model.npz holds the training inputs, since a kernel fit needs them to predict.")
    draw_selection(result, folder, "select")
    winner = as_projection(selector.named_symmetry(best))
    if how.discover and winner.permutes and theta is not None:  # rotations give no order to sort by
        ax = blank_figure(7, 6).add_subplot()
        folder.figure(
            "select-weights", lambda: st.plots.plot_weights(theta, winner, domain.nodes, data.channels, ax)
        )
    report.finish(summary(result), folder.save())


def _estimators(how: Selecting) -> list[str]:
    from symtheory._core.checks import one_of

    names = ",".join(how.estimators or ["tied", "relaxed"]).split(",")
    return list(dict.fromkeys(one_of(name.strip(), "--estimator", _ESTIMATORS) for name in names))

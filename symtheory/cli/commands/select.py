"""The command select."""

from __future__ import annotations

from typing import Annotated

from typer import Option

import symtheory as st
from symtheory.cli.commands.plot import draw_selection
from symtheory.cli.folder import Folder
from symtheory.cli.options import Candidates, DataFiles, DataReading, Fitting, GraphReading, Output, Subgroups
from symtheory.cli.output import Report, blank_axes

_ESTIMATORS = ("tied", "relaxed", "projected", "soft", "shared")


def select(
    *,
    files: DataFiles,
    wanted: Candidates,
    subgroups: Subgroups = None,
    discover: Annotated[
        bool, Option("--discover", help="Add clusters, permutations and mirrors found in the data.")
    ] = False,
    estimators: Annotated[
        list[str] | None,
        Option(
            "--estimator",
            metavar="NAME,...",
            help="tied, relaxed, projected, soft or shared. [default: tied,relaxed]",
        ),
    ] = None,
    folds: Annotated[int | None, Option(min=2, help="Folds of contiguous rows. [default: 10]")] = None,
    fitting: Fitting,
    table: DataReading,
    reading: GraphReading,
    output: Output,
    folder: Folder,
) -> None:
    """Rank symmetries by their cross-validated error on your data."""
    from symtheory._core.checks import one_of, require_entries
    from symtheory.cli.data_files import fit_settings, read_data, with_kernel
    from symtheory.cli.reading import asked_for, generators_by_name
    from symtheory.cli.saving import save_as_files
    from symtheory.cli.selection_report import show_selection
    from symtheory.files.results import summary
    from symtheory.learning.conjugates import BestConjugates
    from symtheory.reps import as_projection

    report = Report(output.as_json)
    names = ",".join(estimators or ["tied", "relaxed"]).split(",")
    estimators = list(dict.fromkeys(one_of(name.strip(), "--estimator", _ESTIMATORS) for name in names))
    data, domain = read_data(files, table, wanted, reading, report)
    require_entries(
        data.shape[0] * data.shape[1], "the saved model", "fit fewer columns at a time, or use Python"
    )
    settings = fit_settings(fitting, data)
    domain = with_kernel(domain, fitting, estimators, report)
    symmetries = domain.with_defaults(asked_for(domain, wanted, report), has_subgroups=bool(subgroups))
    searches = []
    if subgroups:
        ambient = domain.ambient_group(subgroups)
        searches.append(BestConjugates.of_all_subgroups(ambient, symmetries, settings["fit_intercept"]))
    selector = st.SymmetrySelector(
        symmetries,
        cv=folds,
        estimator=estimators,
        in_channels=data.channels[0],
        out_channels=data.channels[1],
        discover=discover,
        graph=domain.graph,
        searches=searches,
        progress=True,
        **settings,
    ).fit_dataset(data)
    result, best = selector.result(), selector.best_

    selector.best_estimator_.save(folder.file("model.npz"))
    save_as_files(selector.named_symmetry(best), domain.nodes, folder, "best")
    if discover and result.found and best not in result.found:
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
    if discover and winner.permutes and theta is not None:  # rotations give no order to sort by
        ax = blank_axes(7, 6)
        folder.figure(
            "select-weights", lambda: st.plots.plot_weights(theta, winner, domain.nodes, data.channels, ax)
        )
    report.finish(summary(result), folder.save())

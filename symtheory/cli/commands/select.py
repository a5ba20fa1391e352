"""The command select."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import symtheory as st
from symtheory.cli.commands.plot import draw_selection
from symtheory.cli.folder import Folder
from symtheory.cli.options import Candidates, DataFiles, Fitting, GraphReading, Output, Subgroups
from symtheory.cli.output import Report, blank_figure

if TYPE_CHECKING:
    from symtheory.cli.candidates import Domain
    from symtheory.cli.data_files import Dataset

_ESTIMATORS = ("tied", "relaxed", "projected", "soft")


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
            help="tied, relaxed, projected or soft. [default: tied,relaxed]",
        ),
    ] = None
    folds: Annotated[int | None, Option(min=2, help="Folds of contiguous rows. [default: 10]")] = None


def select(
    files: DataFiles,
    wanted: Candidates,
    how: Selecting,
    fitting: Fitting,
    reading: GraphReading,
    output: Output,
    folder: Folder,
) -> None:
    """Rank symmetries by their cross-validated error on your data."""
    from symtheory.cli.candidates import generators_by_name
    from symtheory.cli.data_files import fit_settings, read_dataset, show_gap
    from symtheory.cli.found_symmetries import save_as_files
    from symtheory.cli.selection_report import found_symmetries, held_out_errors, show_selection
    from symtheory.files.models import FittedModel
    from symtheory.files.results import summary
    from symtheory.learning.selection import LAST_VALUE
    from symtheory.reps import as_projection

    report = Report(output.as_json)
    estimators = _estimators(how)
    data = read_dataset(files, wanted, reading, report)
    domain = data.domain
    settings = {"cv": how.folds, "estimator": estimators, **fit_settings(fitting, data)}
    symmetries = domain.with_defaults(domain.asked_for(wanted, report), has_subgroups=bool(how.subgroups))
    classes = _subgroup_classes(domain.ambient_group(how.subgroups), set(symmetries)) if how.subgroups else {}
    selector = st.SymmetrySelector(
        symmetries,
        searches=_conjugate_searches(how, classes, domain, settings["fit_intercept"]),
        discover=how.discover,
        graph=domain.graph,
        baselines=None if data.window is None else {LAST_VALUE: data.window.last_values},
        progress=True,
        **settings,
    )
    selector.fit(data.X, data.Y)

    fit = selector.best_estimator_
    findings = found_symmetries(selector, data)
    groups = {name: str(symmetry) for name, symmetry in selector.symmetries_.items()}
    result = st.Selection(
        table=selector.table_,
        estimator=fit.estimator_,
        theory={name: value for name, value in vars(selector.theory_).items() if name != "table"},
        found={name: finding.as_dict() for name, finding in findings.items()},
        holdout=held_out_errors(fit, data),
        inputs={**_source(files, data), "groups": groups, **settings},
        gap=selector.gap_,
        baselines=selector.baselines_,
        unbeaten=selector.unbeaten_,
        notes=selector.notes_,
    )
    model = FittedModel(fit.theta_, fit.intercept_, data.inputs, data.outputs, data.window)
    model.save(folder.file("model.npz"))
    save_as_files(selector.symmetries_[selector.best_], domain.nodes, folder, "best", domain.columns)
    if how.discover and findings and selector.best_ not in findings:
        save_as_files(
            selector.symmetries_[next(iter(findings))], domain.nodes, folder, "found", domain.columns
        )
    folder.result(result)
    generators = {
        name: generators_by_name(selector.symmetries_[name], domain.nodes)
        for name in findings
        if name in classes
    }
    show_gap(result.gap, fitting, data, report)
    show_selection(result, findings, generators, report)
    if files.holdout and result.holdout is None:
        report.say("All the held-out rows lie within that gap, so they give no error; hold out more.")
    draw_selection(result, folder, "select")
    winner = selector.symmetries_[selector.best_]
    if how.discover and (
        winner is None or as_projection(winner).permutes
    ):  # rotations give no order to sort by
        folder.figure("select-weights", lambda: _weights_figure(selector, data))
    report.finish(summary(result), folder.save())


def _estimators(how: Selecting) -> list[str]:
    from symtheory._core.checks import one_of

    names = ",".join(how.estimators or ["tied", "relaxed"]).split(",")
    return list(dict.fromkeys(one_of(name.strip(), "--estimator", _ESTIMATORS) for name in names))


def _subgroup_classes(G: st.Group, taken: set[str]) -> dict[str, st.Group]:
    """One subgroup of each class, but for the trivial group, which is always a candidate."""
    lattice = st.SubgroupLattice(G)
    return {
        f"{name} (subgroup)" if name in taken else name: H
        for name, H in zip(lattice.names, lattice.representatives, strict=True)
        if H.order > 1
    }


def _conjugate_searches(
    how: Selecting, classes: dict[str, st.Group], domain: Domain, fit_intercept: bool | str
) -> list[Any]:
    """The search runs again inside each fold, so that the table's risk is that of the whole procedure."""
    from symtheory.learning.conjugates import BestConjugates

    if not how.subgroups:
        return []
    return [BestConjugates(classes, domain.ambient_group(how.subgroups), fit_intercept)]


def _source(files: DataFiles, data: Dataset) -> dict[str, Any]:
    source: dict[str, Any] = {"x": str(files.x_file)}
    if data.window is None:
        source["y"] = str(files.y_file)
    else:
        source |= {"horizon": data.window.horizon, "lags": data.window.lags}
    return source | {"holdout": files.holdout, "nodes": list(data.domain.nodes)}


def _weights_figure(selector: st.SymmetrySelector, data: Dataset) -> Any:
    return st.plots.plot_weights(
        selector.best_estimator_.theta_,
        selector.symmetries_[selector.best_],
        data.domain.nodes,
        channels=(data.domain.channels, data.out_channels),
        ax=blank_figure(7, 6).add_subplot(),
    )

"""The command curves."""

import math
from typing import Annotated, Any

from typer import Option

from symtheory.cli.commands.plot import draw_curves
from symtheory.cli.folder import Folder
from symtheory.cli.options import (
    Candidates,
    DataFiles,
    DataReading,
    Fitting,
    GraphReading,
    Output,
    Sizes,
    whole_numbers,
)
from symtheory.cli.output import Report, number


def curves(
    *,
    files: DataFiles,
    wanted: Candidates,
    n: Sizes = None,
    estimator: Annotated[str, Option(metavar="NAME", help="tied, relaxed, projected or shared.")] = "tied",
    fitting: Fitting,
    table: DataReading,
    reading: GraphReading,
    output: Output,
    folder: Folder,
) -> None:
    """Measure and forecast the error against the number of samples."""
    from symtheory.cli.data_files import fit_settings, read_data, with_kernel
    from symtheory.cli.reading import asked_for
    from symtheory.files.results import summary
    from symtheory.learning.curves.study import curves_of

    report = Report(output.as_json)
    sizes = whole_numbers(n, "--n") if n else None
    data, domain = read_data(files, table, wanted, reading, report)
    domain = with_kernel(domain, fitting, [estimator], report)
    symmetries = domain.with_defaults(asked_for(domain, wanted, report))
    result = curves_of(data, symmetries, sizes, estimator, **fit_settings(fitting, data))
    folder.result(result)
    report.say(" ".join(result.notes))
    report.table(
        ["n", "group", "risk", "95% band", "floor", "variance", ""],
        map(_cells, sorted(result.rows, key=lambda row: row.n)),
        text=("group", ""),
    )
    report.say(
        f"Mean squared errors per output, for the {result.estimator} fit. The floor is squared bias plus noise."
    )
    forecast_sizes = {row.n for row in result.rows if row.is_forecast}
    for size, names in result.best.items():
        if names:
            ties = f", tied with {', '.join(names[1:])}" if names[1:] else ""
            forecast = " (a forecast)" if size in forecast_sizes else ""
            report.say(f"Best at n = {size:,}{forecast}: {names[0]}{ties}")
    for change in result.crossovers():
        report.say(_sentence(change))
    draw_curves(result, folder, "curves")
    report.finish(summary(result), folder.save())


def _cells(row: Any) -> list[str]:
    band = "-" if math.isnan(row.low) else f"{number(row.low)} to {number(row.high)}"
    remark = row.note or ("forecast" if row.is_forecast else "")
    return [f"{row.n:,}", row.group, number(row.risk), band, number(row.floor), number(row.variance), remark]


def _sentence(change: Any) -> str:
    start = f"n = {change.low:,.0f}" if change.low else "the first size"
    end = f"n = {change.high:,.0f}" if math.isfinite(change.high) else "the last size"
    verb = "is forecast to take" if change.is_forecast else "takes"
    return (
        f"Near n = {change.n:,.0f}, {change.after} {verb} over from {change.before}; "
        f"their error leaves that open from {start} to {end}."
    )

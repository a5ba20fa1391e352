"""The command curves."""

import math
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Measuring:
    """Which curves to measure."""

    n: Sizes = None
    estimator: Annotated[str, Option(metavar="NAME", help="tied, relaxed, projected or shared.")] = "tied"


def curves(
    files: DataFiles,
    wanted: Candidates,
    how: Measuring,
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
    sizes = whole_numbers(how.n, "--n") if how.n else None
    data, domain = read_data(files, table, wanted, reading, report)
    symmetries = with_kernel(domain, fitting, [how.estimator], report).with_defaults(
        asked_for(domain, wanted, report)
    )
    result = curves_of(data, symmetries, sizes, how.estimator, **fit_settings(fitting, data))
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
    for n, names in result.best.items():
        if names:
            ties = f", tied with {', '.join(names[1:])}" if names[1:] else ""
            report.say(f"Best at n = {n:,}{' (a forecast)' if n in forecast_sizes else ''}: {names[0]}{ties}")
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

"""The command predict."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from symtheory.cli.folder import Folder
from symtheory.cli.options import DataReading, Json, Out
from symtheory.cli.output import Report

if TYPE_CHECKING:
    from symtheory.files.data_file import DataFile
    from symtheory.learning.series.window import Window


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL_NPZ", help="The model.npz that select saved.")],
    x_file: Annotated[Path, Argument(metavar="X_FILE", help="New inputs, or new rows of the series.")],
    table: DataReading,
    folder: Folder,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Apply a saved model to new rows. They are read with the options of its fit, unless you give others."""
    from symtheory.files.io import write_csv
    from symtheory.files.models import load_model
    from symtheory.files.samples import read_rows
    from symtheory.files.sheets import Reading

    report, model = Report(as_json), load_model(model_file)
    given = {name: value for name, value in vars(table).items() if value is not None}
    reading = Reading.of(**{**model.reading, **given})
    rows = read_rows(
        x_file, model.inputs, reading, model.window, set(reading.columns) - set(Reading.of(**given).columns)
    )
    report.say(str(rows))
    predictions = model.predict_table(rows.values, rows.layout)
    write_csv(folder.file("predictions.csv"), model.output_names, predictions.tolist())
    found = {"rows": len(predictions), "columns": model.output_names}
    if model.window:
        found |= _show_forecasts(rows, model.window, len(predictions), report)
    report.finish(found, folder.save())


def _show_forecasts(rows: "DataFile", window: "Window", count: int, report: Report) -> dict[str, Any]:
    """Say which times the forecasts are for, and return the same for --json."""
    from symtheory.learning.dataset import missing_counts
    from symtheory.learning.series.axis import NO_AXIS, shown

    axis, missing, times = rows.axis, missing_counts(rows.values, rows.layout), rows.frame.index
    report.say(str(axis or NO_AXIS))
    if missing["count"]:
        report.say(
            f"Missing values: {missing['count']:,} of {missing['of']:,}. Each is the last value before it."
        )
    first, last = (
        shown(axis.step.after(times[row], window.horizon)) if axis else f"row {row + 1 + window.horizon:,}"
        for row in (len(times) - count, len(times) - 1)
    )
    why = ", from when each node that the model uses has begun" if count <= len(times) - window.lags else ""
    report.say(
        f"The {count:,} forecasts are for {first} to {last}{why}."
        if count > 1
        else f"The forecast is for {last}."
    )
    data = {"time": axis and axis.as_dict(), "missing": missing}
    return {"horizon": window.horizon, "lags": window.lags, "first": first, "last": last, "data": data}

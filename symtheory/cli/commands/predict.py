"""The command predict."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from symtheory.cli.folder import Folder
from symtheory.cli.options import Json, Out
from symtheory.cli.output import Report


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL_NPZ", help="The model.npz that select saved.")],
    x_file: Annotated[Path, Argument(metavar="X_FILE", help="New inputs, or new rows of the series.")],
    folder: Folder,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Apply a saved model to new rows."""
    from symtheory.files.io import write_csv
    from symtheory.files.models import load_model
    from symtheory.files.samples import read_rows
    from symtheory.files.times import check_times

    report = Report(as_json)
    model = load_model(model_file)
    rows = read_rows(x_file, model.inputs)
    report.say(str(rows))
    if model.window:
        check_times(rows, report.say)
    predictions = model._predict_table(rows.values, rows.layout)
    write_csv(folder.file("predictions.csv"), model.output_names, predictions.tolist())
    found = {"rows": len(predictions), "columns": model.output_names}
    if window := model.window:
        first, last = window.first_target + 1, len(rows.values) + window.horizon
        report.say(
            f"The {len(predictions):,} forecasts are for the rows {first:,} to {last:,} of the series, "
            f"which ends at row {len(rows.values):,}."
        )
        found |= {"horizon": window.horizon, "lags": window.lags}
    report.finish(found, folder.save())

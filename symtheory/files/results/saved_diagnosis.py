"""The saved form of a `Diagnosis`."""

from numbers import Real

import pandas as pd

from symtheory.files.results.documents import Document, as_number, require_types, saved_rows
from symtheory.learning.diagnosis import COLUMNS, Diagnosis


def findings(result: Diagnosis) -> Document:
    found = {name: value for name, value in vars(result).items() if name != "table"}
    return found | {"rows": result.table.reset_index().to_dict("records")}


def inputs(result: Diagnosis) -> Document:
    """Return nothing, since the data are not saved."""
    return {}


def rebuilt(saved: Document) -> Diagnosis:
    table = pd.DataFrame(saved_rows(saved)).set_index("group")[COLUMNS].astype(float)
    require_types(saved, notes=list[str], estimator=str, misfit=dict[str, Real])
    if not {saved["choice"], saved["next_choice"]} <= {None, *table.index}:
        raise ValueError("its choice is none of its groups")
    choices = saved["choice"], saved["next_choice"], as_number(saved["next_n"])
    return Diagnosis(table, *choices, tuple(saved["notes"]), saved["estimator"], saved["misfit"])

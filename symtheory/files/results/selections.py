"""The saved form of a `Selection`."""

from __future__ import annotations

import pandas as pd

from symtheory.files.results.documents import (
    Document,
    as_number,
    packed_estimator,
    saved_estimator,
    saved_rows,
)
from symtheory.learning.selection import Selection


def findings(result: Selection) -> Document:
    found = {
        "kind": "selection",
        "best": result.best,
        "estimator": packed_estimator(result.estimator),
        "ridge": result.ridge,
        "rows": result.table.to_dict("records"),
        "gap": result.gap,
        "baselines": result.baselines,
        "unbeaten": result.unbeaten,
        "notes": result.notes,
        "theory": result.theory,
        "found": result.found,
    }
    return found if result.holdout is None else found | {"holdout": result.holdout}


def inputs(result: Selection) -> Document:
    return dict(result.inputs)


def rebuilt(saved: Document) -> Selection:
    return Selection(
        table=pd.DataFrame(saved_rows(saved)),
        estimator=saved_estimator(saved["estimator"]),
        theory=saved["theory"] | {"next_n": as_number(saved["theory"]["next_n"])},
        found=saved["found"],
        holdout=saved.get("holdout"),
        inputs=saved["inputs"],
        gap=saved["gap"],
        baselines={name: as_number(risk) for name, risk in saved["baselines"].items()},
        unbeaten=saved["unbeaten"],
        notes=saved["notes"],
    )

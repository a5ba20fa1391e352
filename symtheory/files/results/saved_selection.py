"""The saved form of a `Selection`."""

from numbers import Real

import pandas as pd

from symtheory.estimators.saving import packed_estimator, saved_estimator
from symtheory.files.results.documents import Document, as_number, require_types, saved_rows
from symtheory.learning.selection import Selection

_COLUMNS = ("group", "estimator", "dimension", "risk", "stderr", "excess", "excess_stderr")


def findings(result: Selection) -> Document:
    found = {
        "best": result.best,
        "estimator": packed_estimator(result.estimator),
        "ridge": result.ridge,
        "rows": result.table.to_dict("records"),
        "gap": result.gap,
        "baselines": result.baselines,
        "unbeaten": result.unbeaten,
        "notes": result.notes,
        "data": result.data,
        "theory": result.theory,
        "found": result.found,
    }
    return found if result.holdout is None else found | {"holdout": result.holdout}


def inputs(result: Selection) -> Document:
    return dict(result.inputs)


def rebuilt(saved: Document) -> Selection:
    table = pd.DataFrame(saved_rows(saved))
    if missing := [name for name in _COLUMNS if name not in table]:
        raise ValueError(f"its rows lack {missing[0]!r}")
    if saved["best"] != table["group"][0]:
        raise ValueError(f"its first row is not that of its best group, {saved['best']!r}")
    require_types(
        saved, gap=int, baselines=dict[str, Real], unbeaten=list[str], notes=list[str], found=dict, data=dict
    )
    require_types(saved, inputs=dict)
    require_types(saved["theory"], notes=list[str])
    return Selection(
        table=table,
        estimator=saved_estimator(saved["estimator"]),
        theory=saved["theory"] | {"next_n": as_number(saved["theory"]["next_n"])},
        found=saved["found"],
        holdout=saved.get("holdout"),
        inputs=saved["inputs"],
        gap=saved["gap"],
        baselines=saved["baselines"],
        unbeaten=saved["unbeaten"],
        notes=saved["notes"],
        data=saved["data"],
    )

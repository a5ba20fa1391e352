"""Older formats, brought to today's. No number changes; what a number meant is written out."""

from symtheory.files.results.documents import Document

_OLD_UNITS = (
    "bias, variance and crossover are those of the projected fit, summed over the outputs, "
    "whereas risk is per output"
)


def migrated(saved: Document) -> Document:
    if saved["format"] == 1:
        saved = _selection_from_1(saved) if saved["kind"] == "selection" else _tradeoff_from_1(saved)
    # Up to version 0.2.0 no gap was left and no baseline was scored.
    return {"gap": 0, "baselines": {}, "unbeaten": [], "notes": []} | saved


def _tradeoff_from_1(saved: Document) -> Document:
    model = dict(saved["inputs"]["model"])
    for sigma, covariance in (("sigma_x", "input_covariance"), ("sigma_noise", "noise_covariance")):
        if model[covariance] is not None:
            del model[sigma]
    added: Document = {
        "baseline": "plain least squares",
        "approximate": False,
        "inputs": saved["inputs"] | {"model": model},
    }
    if saved["kind"] == "verification":
        added["stopped_by"] = "Ctrl-C" if saved["interrupted"] else None
    return saved | added


def _selection_from_1(saved: Document) -> Document:
    name, theory = saved["inputs"]["estimator"], saved["theory"]
    notes = theory["notes"] if theory["choice"] is None else [*theory["notes"], _OLD_UNITS]
    return saved | {
        "estimator": {"name": name, "ridge": saved["ridge"]},
        "rows": [{"group": row["group"], "estimator": name} | row for row in saved["rows"]],
        "theory": theory | {"estimator": "projected", "notes": notes},
        "found": {},
    }

"""The theory's estimates for a data set."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from symtheory.plots.style import COLOURS, axes, legend, name_ticks, note

if TYPE_CHECKING:  # drawing a formula should not load scikit-learn
    from symtheory.learning.diagnosis import Diagnosis


def plot_diagnosis(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """Draw each group's estimated bias with its variance on top, or its misfit if there are no estimates."""
    table = diagnosis.table.dropna(subset="bias")
    if table.empty and not diagnosis.misfit:
        raise ValueError(f"there is nothing to draw: {'; '.join(diagnosis.notes)}.")
    ax, names = axes(ax), list(diagnosis.misfit if table.empty else table.index)
    if table.empty:
        ax.bar(range(len(names)), list(diagnosis.misfit.values()), width=0.6, color=COLOURS[1])
        ax.set_ylabel("misfit on these rows")
        note(ax, ["the theory does not apply, and the misfit overstates the bias"])
    else:
        bias = table.bias.clip(lower=0)
        below = ax.bar(range(len(names)), bias, width=0.6, color=COLOURS[1])
        above = ax.bar(range(len(names)), table.variance, width=0.6, bottom=bias, color=COLOURS[0])
        ax.set_ylabel(f"estimated excess risk, {diagnosis.estimator} fit")
        legend(ax, [(above[0], "variance"), (below[0], "bias²")], loc="upper left", bbox_to_anchor=(1, 1))
    labels = [f"{name} (best)" if name == diagnosis.choice else name for name in names]
    name_ticks(ax.xaxis, labels, rotation=30, ha="right", rotation_mode="anchor")
    return ax

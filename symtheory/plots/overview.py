"""A whole result on one page."""

from matplotlib.figure import Figure

from symtheory.plots.chains import plot_chain, plot_deviations
from symtheory.plots.sample_sizes import plot_samples
from symtheory.plots.shown import spread_out
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import Verification


def overview(result: Tradeoff, *, legend: bool = True) -> Figure:
    """Return a page with `plot_chain` at up to three sample sizes, `plot_samples` and any `plot_deviations`."""
    has_long_names = max(map(len, result.symmetries)) > 32
    figure = Figure(figsize=(12.0, 9.0 if has_long_names else 7.5), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    sizes = spread_out(result.n, 3)
    for ax, n in zip(top.subplots(1, len(sizes), squeeze=False)[0], sizes, strict=True):
        plot_chain(result, n, ax=ax, legend=legend and n == sizes[0])
        if n != sizes[0]:
            ax.set_ylabel("")
    if isinstance(result, Verification) and result.has_formula:
        bottom, right = bottom.subfigures(1, 2, width_ratios=[8, 5], squeeze=False)[0]
        ax = plot_deviations(result, ax=right.add_subplot(), legend=legend)
        ax.set_title(f"verdict: {result.verdict}", loc="left")
    plot_samples(result, ax=bottom.add_subplot(), legend=legend)
    return figure

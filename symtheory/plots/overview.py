"""A whole result on one page."""

from matplotlib.figure import Figure

from symtheory.plots.curves import plot_chain, plot_deviations, plot_samples, spread_out
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import Verification


def overview(result: Tradeoff) -> Figure:
    """The groups at up to three sample sizes; below, risk against n and how the simulation deviates."""
    figure = Figure(figsize=(11.0, 7.0), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    sizes = spread_out(result.n, 3)
    for index, (ax, n) in enumerate(zip(top.subplots(1, len(sizes), squeeze=False)[0], sizes, strict=True)):
        plot_chain(result, n, ax=ax)
        if index and (repeated := ax.get_legend()):
            repeated.remove()
    if isinstance(result, Verification):
        left, right = bottom.subplots(1, 2, width_ratios=[3, 2])
        plot_samples(result, ax=left)
        plot_deviations(result, ax=right).set_title(f"verdict: {result.verdict}")
    else:
        plot_samples(result, ax=bottom.add_subplot())
    return figure

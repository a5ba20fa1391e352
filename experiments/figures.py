"""Regenerate figures/. With a folder that holds images/, traffic/, pose/ and molecules/, the experiments run too."""

import argparse
import contextlib
import doctest
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import symtheory as st
from paper_checks import check_geometric_graph, check_s2_against_s3, check_shift
from symtheory import plots
from symtheory.studies.best_conjugates import best_conjugates


def page(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def subgroups_of_s5() -> Figure:
    """Θ is nearly equivariant under D5. Each class is shown by its best conjugate."""
    Q, noise = st.Projection(st.dihedral(5)), np.random.default_rng(0).standard_normal((5, 5))
    model = st.LinearModel(0.3 * Q(noise) + 0.04 * noise)
    groups = best_conjugates(model, st.symmetric(5), 40)
    result, figure = st.tradeoff(model, groups, 40), page(12.5, 5.5)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    plots.plot_lattice(result, ax=left)
    plots.plot_pareto(result, ax=right)
    return figure


def input_laws() -> Figure:
    model, G, sizes = st.skeleton.model(), st.skeleton.mirror(), [26, 32, 48, 64, 128, 256]
    ax = plots.style.axes(page(6, 3.8).add_subplot())
    for law, colour in zip(
        ["gaussian", "rademacher", "student-t:10", "student-t:4"], plots.style.COLOURS, strict=False
    ):
        table = st.verify(model, {"mirror": G}, sizes, inputs=law, trials=10_000, rng=0).table
        ax.errorbar(
            sizes,
            table.simulated_risk / table.risk,
            2 * table.risk_stderr / table.risk,
            fmt="o-",
            markersize=4,
            color=colour,
            label=law,
        )
    ax.set(xscale="log", xlabel="samples n", ylabel="simulated risk / Gaussian formula")
    ax.set_xticks(sizes, map(str, sizes))
    ax.minorticks_off()
    ax.legend(frameon=False)
    return ax.figure


def copies() -> Figure:
    """Θ is equivariant under S3 x C4, and there are 15 samples."""
    G, counts = st.group("S3 x C4"), [1, 2, 4, 8, 16, 32]
    model = st.LinearModel(st.Projection(G)(np.random.default_rng(0).standard_normal((7, 7))))
    ax = plots.style.axes(page(7.5, 4).add_subplot())
    pairs = (st.Averaged, "projected"), (st.Augmented, "tied")
    for (kind, limit), colour in zip(pairs, plots.style.COLOURS, strict=False):
        risks = [st.simulate(model, G, 15, kind(count), trials=4000, rng=0).risk for count in counts]
        means, errors = [risk.mean for risk in risks], [2 * risk.stderr for risk in risks]
        ax.errorbar(
            counts, means, errors, fmt="o", markersize=4, color=colour, label=f"{kind.name}, simulated ± 2 SE"
        )
        ax.axhline(st.predict(model, G, 15, limit).risk, color=colour, linestyle=":", label=f"{limit}, exact")
    exact = [st.predict(model, G, 15, st.Averaged(count)).risk for count in range(1, 33)]
    ax.plot(range(1, 33), exact, color=plots.style.COLOURS[0], label="averaged, exact")
    ax.set(xscale="log", xlabel="copies", ylabel="excess risk", ylim=(0, None))
    ax.set_xticks(counts, map(str, counts))
    ax.minorticks_off()
    ax.legend(frameon=False)
    return ax.figure


def kernel() -> Figure:
    """The command of docs/kernels.md draws it."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            "verify",
            "--subgroups",
            "D8",
            "--kernel",
            "ntk",
            "--degree",
            "3",
            "--ridge",
            "0.05",
            "--out",
            scratch,
        ]
        subprocess.run([sys.executable, "-m", "symtheory", *command], check=True, capture_output=True)
        return plots.overview(st.load(Path(scratch) / "verify.json"))


def after_examples(name: str) -> dict[str, Any]:
    """Run the examples of a page of the manual, and return their variables."""
    text = (Path(__file__).parents[1] / "docs" / name).read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples, clear_globs=False)
    return examples.globs


def figures() -> dict[str, Figure]:
    model, chain = st.skeleton.model(), st.skeleton.chain()
    result = st.verify(model, chain, st.skeleton.SAMPLE_SIZES, trials=50_000, rng=0)
    three = st.verify(
        model,
        {name: chain[name] for name in ("trivial", "automorphisms", "S16")},
        [3, 8, 25, 60, 150],
        trials=20_000,
        rng=0,
    )
    patterns = page(10, 5.4)
    for ax, name in zip(patterns.subplots(1, 2), ["automorphisms", "body parts"], strict=True):
        plots.plot_pattern(chain[name], st.skeleton.JOINTS, ax=ax)
    communities = st.Graphon([[0.7, 0.1, 0.3], [0.1, 0.7, 0.3], [0.3, 0.3, 0.05]]).sample(120, rng=0)
    return {
        "skeleton": plots.overview(result),
        "samples": plots.plot_samples(three, ["projected", "tied"], ax=page(8, 4.5).add_subplot()).figure,
        "best_group": plots.plot_best_groups(result, ax=page(8, 4.5).add_subplot()).figure,
        "subgroups": subgroups_of_s5(),
        "patterns": patterns,
        "tutorial": after_examples("tutorial.md")["curves"].plot(ax=page(7.5, 4).add_subplot()).figure,
        "paper": after_examples("figures.md")["figure"],
        "input_laws": input_laws(),
        "copies": copies(),
        "kernel": kernel(),
        "coarsening": plots.plot_coarsening(st.coarsen(communities, 3), ax=page(11, 3.4).subplots(1, 3))[
            0
        ].figure,
        "s2_against_s3": check_s2_against_s3.figure(),
        "shift": check_shift.figure(),
        "geometric_graph": check_geometric_graph.figure(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--out", type=Path, default=Path("figures"))
    options = parser.parse_args()
    for name, figure in figures().items():
        print(plots.save_figure(figure, options.out / f"{name}.png"))
    if options.data:
        for name, folder in [
            ("inpainting", "images"),
            ("traffic", "traffic"),
            ("pose", "pose"),
            ("ethanol", "molecules"),
        ]:
            command = [
                sys.executable,
                "-m",
                f"experiments.{name}",
                options.data / folder,
                "--out",
                options.out,
                *(["--seeds", "20"] if name == "inpainting" else []),
            ]
            subprocess.run(command, check=True)
            if name == "inpainting":
                subprocess.run([*command[:-1], "10", "--shared"], check=True)

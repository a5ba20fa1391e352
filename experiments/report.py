"""The tables and the figure of an experiment, with ties called ties."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from symtheory.plots.style import colours

LEGEND = (
    "Test error: mean ± standard deviation over the seeds. Bold is the least of its column, and all that tie "
    "with it. † is the choice of the validation data."
)


@dataclass(frozen=True)
class Result:
    """One model at one n. `blocks` is (seeds, stretches of the test data), and `rows` each stretch's length."""

    task: str
    panel: str
    model: str
    n: int
    setting: Mapping[str, Any]
    validation: float
    blocks: np.ndarray
    rows: np.ndarray

    @property
    def by_seed(self) -> np.ndarray:
        return np.average(self.blocks, axis=1, weights=self.rows)

    @property
    def test(self) -> float:
        return float(self.by_seed.mean())

    @property
    def spread(self) -> float:
        return float(self.by_seed.std(ddof=1)) if len(self.blocks) > 1 else 0.0

    def ties_with(self, other: "Result") -> bool:
        """Whether the difference is within either one's spread, or two standard errors over the test data.

        The second matters where every seed sees nearly the same training data.
        """
        differences = self.blocks.mean(axis=0) - other.blocks.mean(axis=0)
        stderr = differences.std(ddof=1) / len(differences) ** 0.5
        return bool(abs(self.test - other.test) <= max(self.spread, other.spread, 2 * stderr))


def _by(field: str, results: Iterable[Result]) -> dict[Any, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[getattr(result, field)].append(result)
    return grouped


def _chosen(column: Sequence[Result]) -> Result:
    return min(column, key=lambda result: result.validation)


def _cell(result: Result, column: Sequence[Result]) -> str:
    best = min(column, key=lambda other: other.test)
    decimals = 1 if best.test > 30 else 2 if best.test > 5 else 3
    text = f"{result.test:.{decimals}f} ± {result.spread:.{decimals}f}"
    if result.ties_with(best):
        text = f"**{text}**"
    return f"{text} †" if result is _chosen(column) else text


def _table(panel: Sequence[Result]) -> str:
    """The errors, and for networks the settings that the validation data chose."""
    columns = _by("n", panel)
    lines = [["model", *(f"n = {n:,}" for n in columns)], ["---", *["---:"] * len(columns)]]
    is_tuned = any(result.setting for result in panel)
    if is_tuned:
        lines[0].append(
            "kernel for each n" if "kernel" in panel[0].setting else "rate (and stiffness) for each n"
        )
        lines[1].append("---")
    for model, own in _by("model", panel).items():
        lines.append([model, *(_cell(result, columns[result.n]) for result in own)])
        if is_tuned:
            settings = (", ".join(map(str, result.setting.values())) for result in own if result.setting)
            lines[-1].append("; ".join(settings))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(name: str, results: Sequence[Result]) -> str:
    parts = [f"# {name.capitalize()}", LEGEND]
    for task, own in _by("task", results).items():
        parts.append(f"## {task}")
        for title, panel in _by("panel", own).items():
            parts += [f"### {title}", _table(panel)]
    return "\n\n".join(parts) + "\n"


def figure(results: Sequence[Result]) -> Figure:
    """A row of panels for each task, and in each panel a line for each model."""
    tasks = _by("task", results)
    sizes = list(_by("n", results))
    palette = dict(zip(sizes, colours(len(sizes)), strict=True))
    width = max(len(_by("panel", own)) for own in tasks.values())
    drawn = Figure(figsize=(4.6 * width, 4.3 * len(tasks) + 0.4), layout="constrained")
    for row, (task, own) in zip(drawn.subfigures(len(tasks), squeeze=False).flat, tasks.items(), strict=True):
        row.suptitle(task)
        panels = _by("panel", own)
        plots = row.subplots(1, len(panels), squeeze=False, sharex=True).flat
        for ax, (title, panel) in zip(plots, panels.items(), strict=True):
            models = list(_by("model", panel))
            for place, (n, column) in enumerate(_by("n", panel).items()):
                heights = np.arange(len(column)) + 0.22 * (place - (len(sizes) - 1) / 2)
                tests, spreads = [result.test for result in column], [result.spread for result in column]
                ax.errorbar(tests, heights, xerr=spreads, fmt="o", color=palette[n], markersize=3.5)
                chosen = models.index(_chosen(column).model)
                ax.plot(
                    tests[chosen], heights[chosen], "o", markersize=10, fillstyle="none", color=palette[n]
                )
            for line in range(0, len(models), 2):
                ax.axhspan(line - 0.5, line + 0.5, color="0.95", zorder=0)
            ax.set_yticks(range(len(models)), models, fontsize="small", parse_math=False)
            ax.set(title=title, ylim=(len(models) - 0.5, -0.5), xlabel="test error")
            ax.xaxis.set_major_locator(MaxNLocator(5))
            ax.spines[["top", "right"]].set_visible(False)
    keys = [Line2D([], [], marker="o", markersize=4, color=palette[n], label=f"n = {n:,}") for n in sizes]
    ring = Line2D([], [], marker="o", markersize=10, fillstyle="none", color="0.3", linestyle="")
    ring.set_label("the validation data's choice")
    drawn.legend(handles=[*keys, ring], loc="outside lower center", ncols=len(keys) + 1, frameon=False)
    return drawn

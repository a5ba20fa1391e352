"""The commands verify, tradeoff and plot."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import symtheory as st
from symtheory.cli import options as o
from symtheory.cli.output import Folder, Report, blank_figure, number


def verify(
    graph: o.GraphFile = None,
    clusters: o.Clusters = None,
    groups: o.Groups = None,
    coarsen: o.Coarsen = False,
    levels: o.Levels = None,
    subgroups: o.Subgroups = None,
    theta: o.Theta = None,
    n: o.Sizes = None,
    sigma_x: o.SigmaX = 1.0,
    sigma_noise: o.SigmaNoise = 0.5,
    estimator: o.Estimator = "projected",
    trials: Annotated[int | None, Option(help="For each n. [default: a few seconds' worth]")] = None,
    sampler: Annotated[str, Option(metavar="NAME", help="direct or wishart.")] = "direct",
    inputs: Annotated[str, Option(metavar="LAW", help="gaussian, rademacher or student-t:5.")] = "gaussian",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same result.")] = 0,
    backend: Annotated[str, Option(metavar="NAME", help="cpu or cuda.")] = "cpu",
    workers: Annotated[int | None, Option(help="Threads. [default: all cores]")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    directed: o.Directed = None,
    unweighted: o.Unweighted = False,
    weight: o.Weight = None,
    which: o.Which = None,
    graph_format: o.Format = None,
    tolerance: o.Tolerance = None,
    out: o.Out = None,
    figures: o.Figures = "png",
    as_json: o.Json = False,
) -> None:
    """Check the predicted gain of each symmetry by simulation."""
    from symtheory.cli.inputs import CandidateOptions, GraphOptions, problem
    from symtheory.files.results import summary

    report = Report(as_json)
    reading = GraphOptions(graph, directed, unweighted, weight, which, graph_format, tolerance)
    wanted = CandidateOptions(clusters or (), groups or (), coarsen, levels, subgroups)
    model, symmetries, sizes = problem(reading, wanted, theta, (sigma_x, sigma_noise), report)
    sizes = o.whole_numbers(n, "--n") if n else sizes
    trials = _affordable_trials(model.shape, sizes, len(symmetries)) if trials is None else trials
    folder = Folder(out, "verify", figures)
    with _cluster(scheduler) as (executor, threads), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "interrupted")
        result = st.verify(
            model, symmetries, sizes, estimator, trials=trials, sampler=sampler, inputs=inputs, rng=seed,
            backend=backend, workers=threads if workers is None else workers, executor=executor,
        )  # fmt: skip
    _save_numbers(result, folder, "verify")
    report.say(
        f"σ_x = {sigma_x:g}, σ = {sigma_noise:g}; {estimator} fit; "
        f"{trials:,} {sampler} trials for each n on {backend}; seed {seed}."
    )
    if result.interrupted:
        report.say(
            f"Interrupted: each row holds {min(row.trials for row in result.rows):,} finished trials or more."
        )
    report.table(
        ["n", "group", "dimension", "bias", "variance", "predicted gain", "simulated ± SE", "verdict"],
        (
            [*_cells(row), _simulated(row), row.verdict + f" ({row.note})" * bool(row.note)]
            for row in result.rows
        ),
        left=(1, 7),
    )
    _say_best(result, report)
    open_rows = sum(row.verdict == "inconclusive" for row in result.rows)
    report.say(
        f"Verdict: {result.verdict}"
        + (f" ({open_rows} of {len(result.rows)} rows inconclusive)." if open_rows else ".")
    )
    folder.figure(st.plots.overview(result), "verify")
    report.finish(summary(result), folder.saved)
    raise typer.Exit(130 if result.interrupted else int(result.verdict == "disagrees"))


def tradeoff(
    graph: o.GraphFile = None,
    clusters: o.Clusters = None,
    groups: o.Groups = None,
    coarsen: o.Coarsen = False,
    levels: o.Levels = None,
    subgroups: o.Subgroups = None,
    theta: o.Theta = None,
    n: o.Sizes = None,
    sigma_x: o.SigmaX = 1.0,
    sigma_noise: o.SigmaNoise = 0.5,
    estimator: o.Estimator = "projected",
    directed: o.Directed = None,
    unweighted: o.Unweighted = False,
    weight: o.Weight = None,
    which: o.Which = None,
    graph_format: o.Format = None,
    tolerance: o.Tolerance = None,
    out: o.Out = None,
    figures: o.Figures = "png",
    as_json: o.Json = False,
) -> None:
    """Tabulate and draw the closed forms, without simulating."""
    from symtheory.cli.inputs import CandidateOptions, GraphOptions, problem
    from symtheory.files.results import summary

    report = Report(as_json)
    reading = GraphOptions(graph, directed, unweighted, weight, which, graph_format, tolerance)
    wanted = CandidateOptions(clusters or (), groups or (), coarsen, levels, subgroups)
    model, symmetries, sizes = problem(reading, wanted, theta, (sigma_x, sigma_noise), report)
    folder = Folder(out, "tradeoff", figures)
    result = st.tradeoff(model, symmetries, o.whole_numbers(n, "--n") if n else sizes, estimator)
    _save_numbers(result, folder, "tradeoff")
    report.say(f"σ_x = {sigma_x:g}, σ = {sigma_noise:g}; {estimator} fit.")
    header = ["n", "group", "dimension", "bias", "variance", "gain", "risk", ""]
    report.table(header, ([*_cells(row), number(row.risk), row.note] for row in result.rows), left=(1, 7))
    _say_best(result, report)
    for crossover in result.at().crossovers():
        report.say(f"At n = {crossover.n:.6g}, {crossover.after} takes over from {crossover.before}.")
    _draw(result, folder, "tradeoff", report)
    report.finish(summary(result), folder.saved)


def plot(
    file: Annotated[Path, Argument(metavar="RESULT", help="A .json file saved by verify or tradeoff.")],
    out: o.Out = None,
    figures: o.Figures = "png",
) -> None:
    """Draw a saved result again."""
    result, report = st.load(file), Report(as_json=False)
    folder = Folder(out, "plot", figures)
    _draw(result, folder, file.stem, report)
    report.finish({}, folder.saved)


def _affordable_trials(shape: tuple[int, int], sizes: list[int], groups: int) -> int:
    """From the sizes alone, not from a clock, so that a seed means the same on every machine."""
    d, k = shape
    work = sum(n * (d + k) * (1 + d / 100) + groups * d * k / 4 for n in sizes)
    affordable = max(30, min(100_000, max(4.5e8 / work, min(500, 1.2e9 / work))))
    return int(float(f"{affordable:.1g}"))


@contextmanager
def _cluster(address: str | None) -> Iterator[tuple[Any, int | None]]:
    """An executor and its number of threads."""
    if address is None:
        yield None, None
        return
    try:
        client = import_module("distributed").Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise ValueError("--scheduler needs Dask; install symtheory with the extra dask.") from None
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address}; check the address.") from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise ValueError(f"the Dask cluster at {address} has no workers; start some first.")
        yield client.get_executor(pure=False), threads


def _cells(row: Any) -> list[str]:
    return [str(row.n), row.group, f"{row.dimension:,}", *map(number, (row.bias, row.variance, row.gain))]


def _simulated(row: Any) -> str:
    from symtheory.montecarlo.statistics import Estimate

    return str(Estimate(row.simulated, row.stderr, row.trials)) if math.isfinite(row.simulated) else "-"


def _say_best(result: st.Tradeoff, report: Report) -> None:
    for n, names in result.best.items():
        report.say(f"Best at n = {n}: {' = '.join(names) or 'none, as the risks are infinite or unknown'}")


def _save_numbers(result: st.Tradeoff, folder: Folder, stem: str) -> None:
    result.save(folder.file(f"{stem}.json"))
    result.save(folder.file(f"{stem}.csv"))


def _draw(result: st.Tradeoff, folder: Folder, stem: str, report: Report) -> None:
    folder.figure(st.plots.overview(result), stem)
    n, is_small = result.n[len(result.n) // 2], math.prod(result.model.shape) <= 256**2
    strongest = min(result.symmetries, key=lambda name: result.symmetries[name].rank)
    best = result.symmetries[next(iter(result.best[n]), strongest)]
    views: dict[str, Callable[[Any], Any]] = {
        "pareto": lambda ax: st.plots.plot_pareto(result, n, ax=ax),
        "lattice": lambda ax: st.plots.plot_lattice(result, n, ax=ax),
        "samples": lambda ax: st.plots.plot_samples(result, ["projected", "tied"], ax=ax),
        "map": lambda ax: st.plots.plot_best_groups(result, ax=ax),
        "pattern": lambda ax: st.plots.plot_pattern(best, ax=ax),
    }
    if not is_small or len(result.symmetries) > 100:
        report.say("The other views are drawn for up to 256 nodes and 100 groups; see symtheory.plots.")
    for name, view in list(views.items())[: None if is_small and len(result.symmetries) <= 100 else 1]:
        try:
            folder.figure(view(blank_figure(7.5, 5).add_subplot()), f"{stem}-{name}")
        except ValueError as error:
            report.say(f"No {name} figure: {error}")

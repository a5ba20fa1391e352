"""The command verify."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Annotated, Any

from typer import Option

import symtheory as st
from symtheory.cli.folder import Folder
from symtheory.cli.options import Candidates, GraphReading, KnownModel, Output
from symtheory.cli.output import Report
from symtheory.cli.running import Status
from symtheory.cli.tradeoff_report import formula_cell, risk_cell, show_best, show_rows, show_search


@dataclass(frozen=True)
class Trials:
    """How to simulate."""

    trials: Annotated[int | None, Option(help="For each n. [default: a few seconds' worth]")] = None
    sampler: Annotated[str, Option(metavar="NAME", help="direct or wishart.")] = "direct"
    inputs: Annotated[
        str | None,
        Option(metavar="LAW", help="gaussian, sphere, rademacher or student-t:5. [default: the model's]"),
    ] = None
    test_inputs: Annotated[
        str | None, Option(metavar="LAW", help="Measure the risk on these. [default: --inputs]")
    ] = None
    backend: Annotated[str, Option(metavar="NAME", help="cpu or cuda.")] = "cpu"
    workers: Annotated[int | None, Option(help="Threads. [default: all cores]")] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None


def verify(
    wanted: Candidates, known: KnownModel, run: Trials, reading: GraphReading, output: Output, folder: Folder
) -> Status:
    """Check the predicted gain of each symmetry by simulation."""
    from symtheory.cli.known_model import pose
    from symtheory.estimators import engine_for
    from symtheory.files.results import summary
    from symtheory.montecarlo.plan import affordable_trials

    report = Report(output.as_json)
    problem = pose(wanted, known, reading, report, is_fitted=True)
    trials = run.trials
    is_linear = isinstance(problem.model, st.LinearModel) and engine_for(problem.estimator).is_linear
    if trials is None and is_linear:
        trials = affordable_trials(problem.model.shape, problem.sizes, len(problem.symmetries))
    with _cluster(run.scheduler) as (executor, threads), _warnings_as_remarks(report):
        result = st.verify(
            problem.model,
            problem.symmetries,
            problem.sizes,
            problem.estimator,
            approximate=problem.approximate,
            trials=trials,
            sampler=run.sampler,
            inputs=run.inputs,
            test_inputs=run.test_inputs,
            rng=known.seed,
            backend=run.backend,
            workers=threads if run.workers is None else run.workers,
            executor=executor,
        )
        # Saved before the client closes, which is slow if its cluster is gone.
        folder.result(result, is_partial=result.stopped_by is not None)
    law = f" with {run.inputs} inputs" if run.inputs else ""
    law += f", tested on {run.test_inputs} inputs," if run.test_inputs else ""
    report.say(
        f"{problem}; {result.settings.trials:,} {run.sampler} trials{law} for each n on {run.backend}; "
        f"seed {known.seed}."
    )
    if result.stopped_by:
        fewest = min(row.trials for row in result.rows)
        report.say(f"Interrupted ({result.stopped_by}): each row holds {fewest:,} finished trials or more.")
    # An approximation is tested by its risk, and without a formula the risks rank the groups.
    quantity = "risk" if any(row.is_approximate or math.isnan(row.risk) for row in result.rows) else "gain"
    titles = [f"predicted {quantity}", f"simulated {quantity} ± SE", "verdict"]
    show_rows(result, problem, report, titles, partial(_cells, quantity))
    show_best(result, problem, report)
    found = summary(result) | show_search(problem, report, folder)
    report.say(f"Verdict: {result.verdict}{_untested(result)}.")
    folder.figure("verify", lambda: st.plots.overview(result))
    report.finish(found, folder.save())
    return _status(result)


def _status(result: "st.Verification") -> Status:
    from symtheory.montecarlo.stops import Stop

    if result.stopped_by is None:
        return Status.DISAGREES if result.verdict == "disagrees" else Status.DONE
    return {
        Stop.INTERRUPT: Status.INTERRUPTED,
        Stop.TERMINATE: Status.TERMINATED,
        Stop.LOST_EXECUTOR: Status.CLUSTER_LOST,
    }[result.stopped_by]


def _cells(quantity: str, row: Any) -> list[str]:
    from symtheory.montecarlo.statistics import Estimate

    if quantity == "gain":
        predicted, mean, stderr = formula_cell(row, row.gain), row.simulated, row.stderr
    else:
        predicted, mean, stderr = risk_cell(row), row.simulated_risk, row.risk_stderr
    simulated = str(Estimate(mean, stderr, row.trials)) if math.isfinite(mean) else "-"
    return [predicted, simulated, f"{row.verdict} ({row.note})" if row.note else row.verdict]


def _untested(result: "st.Verification") -> str:
    verdicts = [row.verdict for row in result.rows]
    counts = [
        f"{verdicts.count(verdict)} of {len(verdicts)} rows {verdict}"
        for verdict in ("approximate", "inconclusive")
        if verdict in verdicts
    ]
    return f" ({', '.join(counts)})" if counts else ""


@contextmanager
def _warnings_as_remarks(report: Report) -> Iterator[None]:
    """Print warnings, such as why a cluster was lost, as remarks without their line of code."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "interrupted")
        yield
    for warning in caught:
        report.say(f"Warning: {warning.message}")


@contextmanager
def _cluster(address: str | None) -> Iterator[tuple[Any, int | None]]:
    """Provide the executor of a Dask cluster and its number of threads, or None twice without an address."""
    if address is None:
        yield None, None
        return
    try:
        client = import_module("distributed").Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise ValueError("--scheduler needs Dask; install symtheory with the extra dask.") from None
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address}; check the address.") from None
    # Closing a client whose scheduler is gone logs a long traceback, after we have said what happened.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise ValueError(f"the Dask cluster at {address} has no workers; start some first.")
        yield client.get_executor(pure=False), threads

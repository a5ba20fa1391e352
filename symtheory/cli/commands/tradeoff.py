"""The command tradeoff."""

from dataclasses import asdict

import symtheory as st
from symtheory.cli.commands.plot import draw_tradeoff
from symtheory.cli.folder import Folder
from symtheory.cli.options import Candidates, GraphReading, KnownModel, Output
from symtheory.cli.output import Report
from symtheory.cli.tradeoff_report import (
    APPROXIMATELY,
    formula_cell,
    risk_cell,
    show_best,
    show_rows,
    show_search,
)


def tradeoff(
    wanted: Candidates, known: KnownModel, reading: GraphReading, output: Output, folder: Folder
) -> None:
    """Tabulate and draw the formulas for a known map."""
    from symtheory.cli.known_model import pose
    from symtheory.files.results import summary

    report = Report(output.as_json)
    problem = pose(wanted, known, reading, report)
    result = st.tradeoff(
        problem.model, problem.symmetries, problem.sizes, problem.estimator, approximate=problem.approximate
    )
    folder.result(result)
    report.say(f"{problem}.")
    show_rows(
        result,
        problem,
        report,
        ["gain", "risk", ""],
        lambda row: [formula_cell(row, row.gain), risk_cell(row), row.note],
    )
    show_best(result, problem, report)
    crossovers = result.at().crossovers()
    for crossover in crossovers:
        size = f"{APPROXIMATELY} {crossover.n:,.0f}" if crossover.is_approximate else f"= {crossover.n:.6g}"
        report.say(f"At n {size}, {crossover.after} takes over from {crossover.before}.")
    found = summary(result) | {"crossovers": list(map(asdict, crossovers))}
    found |= show_search(problem, report, folder)
    draw_tradeoff(result, folder, "tradeoff", report)
    report.finish(found, folder.save())

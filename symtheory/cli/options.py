"""The options that several commands share, in groups. A command takes a group as one parameter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

GraphFile = Annotated[Path | None, Option("--graph", metavar="FILE", help="A graph file.")]
ClusterFiles = Annotated[list[Path] | None, Option(metavar="FILE", help="A cluster file; may be repeated.")]
Levels = Annotated[str | None, Option(metavar="M,M,...", help="The numbers of clusters to find.")]
Subgroups = Annotated[
    str | None, Option(metavar="SPEC", help="Add this group's subgroups: the best of each conjugacy class.")
]
Sizes = Annotated[list[str] | None, Option("--n", "-n", metavar="N,N,...", help="Sample sizes.")]
SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
KernelName = Annotated[
    str | None, Option("--kernel", metavar="NAME", help="A nonlinear fit: rbf, matern, polynomial or ntk.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Where to save. [default: a new folder in symtheory-results]")
]

_MOST_DIGITS = 15


@dataclass(frozen=True)
class GraphReading:
    """How to read a graph file."""

    nodes: Annotated[
        Path | None, Option(metavar="FILE", help="The nodes in the data's column order, isolated ones too.")
    ] = None
    directed: Annotated[
        bool | None, Option("--directed/--undirected", help="Override what the graph's file declares.")
    ] = None
    unweighted: Annotated[bool, Option("--unweighted", help="Ignore weights and parallel edges.")] = False
    weight: Annotated[
        str | None, Option(metavar="NAME", help="The column or attribute with the weights.")
    ] = None
    distances: Annotated[
        bool | None,
        Option("--distances/--no-distances", help="Whether a large weight means far. [default: by its name]"),
    ] = None
    which: Annotated[str | None, Option(metavar="INDEX", help="One graph of a file that holds several.")] = (
        None
    )
    format: Annotated[
        str | None, Option(metavar="NAME", help="The graph's format, such as edges or adjacency.")
    ] = None
    tolerance: Annotated[
        float | None, Option(help="Weights this close count as equal. [default: up to rounding]")
    ] = None


@dataclass(frozen=True)
class Candidates:
    """Which symmetries to compare."""

    graph: GraphFile = None
    clusters: ClusterFiles = None
    groups: Annotated[
        list[str] | None,
        Option("--group", metavar="SPEC", help="A group, such as 'S3 x C4' or 'SO(3)'; may be repeated."),
    ] = None
    symmetry_files: Annotated[
        list[Path] | None, Option("--symmetry", metavar="FILE", help="A saved symmetry; may be repeated.")
    ] = None
    coarsen: Annotated[bool, Option("--coarsen", help="Add a chain of clusterings found from the graph.")] = (
        False
    )
    levels: Levels = None


@dataclass(frozen=True)
class KnownModel:
    """A known model, the fit whose risk is wanted, and the candidates that only they can settle."""

    subgroups: Subgroups = None
    search: Annotated[bool, Option("--search", help="Add the permutation group of least risk at each n.")] = (
        False
    )
    theta: Annotated[
        Path | None,
        Option(metavar="FILE", help="The true map, or a model.npz. [default: the graph's diffusion]"),
    ] = None
    n: Sizes = None
    sigma_x: Annotated[float, Option(help="The inputs' standard deviation.")] = 1.0
    sigma_noise: Annotated[float, Option(help="The noise's standard deviation.")] = 0.5
    estimator: Annotated[
        str | None,
        Option(metavar="NAME", help="projected, tied, relaxed or shared. [default: projected, or relaxed]"),
    ] = None
    ridge: Annotated[str, Option(metavar="NUMBER", help="The penalty on the weights, or optimal.")] = "0"
    stiffness: Annotated[
        float | None, Option(help="The relaxed fit's penalty on the part that breaks the symmetry.")
    ] = None
    kernel: KernelName = None
    degree: Annotated[
        int | None,
        Option(
            min=1,
            max=12,
            help="Make the target a polynomial of this degree, on the sphere. [default: 3 with --kernel]",
        ),
    ] = None
    approximate: Annotated[
        bool | None,
        Option(
            "--approximate/--exact",
            help="Use an approximate formula where there is no exact one. [default: with a penalty]",
        ),
    ] = None
    seed: SeedOption = 0


@dataclass(frozen=True)
class DataFiles:
    """The samples: two tables, or one series."""

    x_file: Annotated[
        Path,
        Argument(
            metavar="X_FILE", help="Inputs, or a series: a row for each sample, a column for each node."
        ),
    ]
    y_file: Annotated[
        Path | None, Argument(metavar="[Y_FILE]", help="Targets likewise, or one invariant column.")
    ] = None
    horizon: Annotated[
        int | None, Option(min=1, metavar="H", help="X_FILE is a series: predict it H steps ahead.")
    ] = None
    lags: Annotated[
        int | None, Option(min=1, metavar="L", help="From the series' last L rows. [default: 1]")
    ] = None
    holdout: Annotated[
        float | None, Option(metavar="FRACTION", help="Keep this share of the last rows from every choice.")
    ] = None
    in_channels: Annotated[int, Option(min=1, metavar="C", help="Columns of X_FILE for each node.")] = 1
    out_channels: Annotated[int, Option(min=1, metavar="C", help="Columns of Y_FILE for each node.")] = 1


@dataclass(frozen=True)
class DataReading:
    """How to read a data file. An error names the option that it needs."""

    time: Annotated[
        str | None, Option(metavar="COL,COL", help="The columns of times, the largest unit first.")
    ] = None
    node_column: Annotated[
        str | None, Option(metavar="COL,COL", help="The columns that name each row's node.")
    ] = None
    value_column: Annotated[str | None, Option(metavar="COL", help="The column with that node's value.")] = (
        None
    )
    missing: Annotated[
        str | None,
        Option(metavar="CODE,CODE", help="What stands for a missing value, such as -999; or none."),
    ] = None
    drop: Annotated[str | None, Option(metavar="COL,COL", help="Columns to leave out.")] = None
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as cp1252. [default: utf-8]")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names.")
    ] = None


@dataclass(frozen=True)
class Fitting:
    """How to fit data."""

    ridge: Annotated[float | None, Option(help="The penalty. [default: chosen from the data]")] = None
    kernel: KernelName = None
    rows: Annotated[
        str, Option(metavar="KIND", help="How the rows relate: auto, series, unordered or independent.")
    ] = "auto"
    gap: Annotated[
        str | None,
        Option(
            metavar="ROWS",
            help="Left out on each side of a fold, or auto. [default: horizon + lags - 1, or auto]",
        ),
    ] = None
    intercept: Annotated[str, Option(metavar="KIND", help="invariant, free or none.")] = "invariant"
    seed: SeedOption = 0


@dataclass(frozen=True)
class Output:
    """Where and how results go."""

    out: Out = None
    figures: Annotated[str, Option(metavar="TYPE", help="png, svg or pdf.")] = "png"
    maths: Annotated[bool, Option("--maths", help="In figures, typeset $...$ in names as mathematics.")] = (
        False
    )
    as_json: Json = False


def whole_numbers(texts: list[str], option: str) -> list[int]:
    words = " ".join(texts).replace(",", " ").split()
    if not words or not all(map(_is_whole_number, words)):
        raise ValueError(
            f"{option} is {' '.join(texts)!r}; give whole numbers without separators, such as 20,1000."
        )
    return [int(word) for word in words]


def _is_whole_number(word: str) -> bool:
    """Test for a whole number without a leading zero, which would be the rest of one such as 1,000."""
    return word.isdecimal() and len(word) <= _MOST_DIGITS and word == str(int(word))

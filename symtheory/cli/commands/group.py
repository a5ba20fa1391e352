"""The command group."""

from __future__ import annotations

import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import symtheory as st
from symtheory.cli.options import GraphFile, GraphReading, Json
from symtheory.cli.output import Report, blank_axes, digits, rounded

if TYPE_CHECKING:
    from symtheory.groups.finite import FiniteGroup

_SHOWN_ORBITS, _SHOWN_NODES = 12, 12


def group(
    *,
    spec: Annotated[
        str | None,
        Argument(metavar="[SPEC]", help="Such as S4, 'S4 wr S3', '(0 1 2), (0 1)', 'SO(3)' or 'point(Oh)'."),
    ] = None,
    graph_file: GraphFile = None,
    symmetry: Annotated[Path | None, Option(metavar="FILE", help="A saved symmetry.")] = None,
    table: Annotated[bool, Option("--table", help="Show the character table.")] = False,
    latex: Annotated[bool, Option("--latex", help="Show it as LaTeX.")] = False,
    decompose: Annotated[
        bool, Option("--decompose", help="Split the action into real irreducibles.")
    ] = False,
    subgroups: Annotated[bool, Option("--subgroups", help="List the classes of subgroups.")] = False,
    polynomials: Annotated[
        int | None, Option(metavar="DEGREE", min=0, help="Count the polynomial maps up to this degree.")
    ] = None,
    pattern: Annotated[Path | None, Option(metavar="FILE", help="Draw the weight sharing.")] = None,
    reading: GraphReading,
    as_json: Json = False,
) -> None:
    """Describe a group, a graph's automorphisms or a saved symmetry."""
    from symtheory.cli.reading import graph_and_nodes
    from symtheory.reps.naming import projection_on

    if sum(source is not None for source in (spec, graph_file, symmetry)) != 1:
        raise ValueError("give either a group, as in 'symtheory group S4', --graph FILE or --symmetry FILE.")
    report = Report(as_json)
    graph, nodes = graph_and_nodes(graph_file, reading, report)
    if graph is not None:
        Q = st.Projection(st.automorphisms(graph, tolerance=reading.tolerance))
    elif symmetry is not None:
        Q = projection_on(st.load_symmetry(symmetry), nodes)
        nodes = nodes or Q.nodes
    else:
        Q = st.Projection(st.group(spec or "", len(nodes) if nodes else None))
    # What may be refused comes first, so that a refusal is the only output.
    characters = lattice = counts = None
    if table or latex:
        characters = st.character_table(_finite(Q, "a character table"))
    if subgroups:
        lattice = st.SubgroupLattice(_finite(Q, "--subgroups"))
    if polynomials is not None:
        outputs = {"invariant": st.Representation.trivial(Q.group), "equivariant": Q.psi}
        counts = {name: st.polynomial_dimensions(Q.phi, psi, polynomials) for name, psi in outputs.items()}
    if pattern and not Q.permutes:
        raise ValueError(
            "--pattern needs a finite group of permutations; --decompose shows the irreducibles."
        )

    found: dict[str, Any] = {} if graph is None else {"graph": _graph_facts(graph)}
    if symmetry is not None and Q.permutes:
        report.text(f"{st.describe(Q, nodes)}\n")
    found |= _show_sizes(Q, nodes, report)
    if characters:
        found["table"] = _show_characters(characters, Q.phi, latex, report)
    if decompose:
        found["irreducibles"] = _show_irreducibles(Q.phi, report)
    if lattice:
        found["subgroups"] = _show_subgroups(lattice, nodes, report)
    if counts:
        found["polynomials"] = {name: list(map(digits, row)) for name, row in counts.items()}
        rows = enumerate(zip(*found["polynomials"].values(), strict=True))
        report.table(["degree", *counts], [[str(degree), *row] for degree, row in rows], text=())
    if pattern:
        ax = st.plots.plot_pattern(Q, nodes, ax=blank_axes(6, 6))
        st.plots.save_figure(ax, pattern)
    report.finish(found, [pattern] if pattern else [])


def _finite(Q: st.Projection, purpose: str) -> FiniteGroup:
    from symtheory.groups.finite import is_finite

    if not is_finite(Q.group):
        raise ValueError(
            f"{purpose} needs a finite group of permutations or of matrices, and {Q.group} is none; "
            "--decompose shows its irreducibles."
        )
    return Q.group


def _graph_facts(graph: st.Graph) -> dict[str, Any]:
    return {
        "nodes": graph.size,
        "edges": graph.edge_count,
        "loops": graph.loop_count,
        "directed": graph.directed,
        "weighted": graph.weighted,
    }


def _show_sizes(Q: st.Projection, nodes: Sequence[str] | None, report: Report) -> dict[str, Any]:
    degree, order = Q.shape[0], Q.group.order
    found: dict[str, Any] = {"degree": degree, "order": "inf", "dimension": Q.rank}
    if order != math.inf and report.as_json:  # all the digits of a large order take a while
        found["order"] = digits(int(order))
    report.text(f"degree     {degree:,}")
    report.text(f"order      {'infinite' if order == math.inf else rounded(int(order))}")
    if isinstance(Q.group, st.Group) and Q.is_natural:
        names = nodes if nodes is not None and len(nodes) == degree else range(degree)
        found |= _show_orbits(Q.group.orbits, names, report)
    report.text(f"dimension  {Q.rank:,} of {math.prod(Q.shape):,}")
    return found


def _show_orbits(orbits: Sequence[Sequence[int]], names: Sequence[Any], report: Report) -> dict[str, Any]:
    moving = [[names[node] for node in orbit] for orbit in orbits if len(orbit) > 1]
    report.text(f"orbits     {len(orbits):,}")
    if len(orbits) > 1:
        for orbit in moving[:_SHOWN_ORBITS]:
            more = f", ... {len(orbit):,} in all" if len(orbit) > _SHOWN_NODES else ""
            report.text(f"           {{{', '.join(map(str, orbit[:_SHOWN_NODES]))}{more}}}")
    if len(moving) > _SHOWN_ORBITS:
        report.text(f"           and {len(moving) - _SHOWN_ORBITS:,} more that move")
    return {"orbits": len(orbits), "moving_orbits": moving}


def _show_characters(
    table: st.CharacterTable, phi: st.Representation, as_latex: bool, report: Report
) -> dict[str, Any]:
    if not report.as_json:
        report.text(
            "\n" + (table.latex() if as_latex else table.text(shutil.get_terminal_size().columns, phi))
        )
        return {}
    return {
        "classes": table.classes.names,
        "class_sizes": list(map(str, table.class_sizes)),
        "labels": table.labels,
        "degrees": table.degrees,
        "indicators": table.indicators,
        "multiplicities": table.multiplicities(phi),
        "entries": [list(map(str, chi.values)) for chi in table],
    }


def _show_irreducibles(phi: st.Representation, report: Report) -> list[dict[str, Any]]:
    parts = st.decompose(phi)
    report.text(f"\n{parts}")
    return [
        {
            "label": str(part.label),
            "dimension": part.dimension,
            "type": part.type,
            "multiplicity": part.multiplicity,
        }
        for part in parts.components
    ]


def _show_subgroups(
    lattice: st.SubgroupLattice, nodes: Sequence[str] | None, report: Report
) -> list[dict[str, Any]]:
    from symtheory.cli.reading import generators_by_name

    rows = [
        {
            "name": name,
            "order": H.order,
            "conjugates": conjugates,
            "dimension": st.character_inner_product(H),
            "generators": str(H) if isinstance(H, st.Group) else H.generators_text,
        }
        for name, H, conjugates in zip(
            lattice.names, lattice.representatives, lattice.class_sizes, strict=True
        )
    ]
    shown = [list(map(str, row.values())) for row in rows]
    if isinstance(lattice.group, st.Group) and nodes is not None and len(nodes) == lattice.group.degree:
        for line, H in zip(shown, lattice.representatives, strict=True):
            line[-1] = generators_by_name(H, nodes)
    report.table(list(rows[0]), shown, text=("name", "generators"))
    return rows

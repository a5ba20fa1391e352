"""A symmetry that won or was found, for a person to read and for the other commands to take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import symtheory as st
from symtheory.cli.folder import Folder
from symtheory.cli.output import Report
from symtheory.files.node_files import write_clusters
from symtheory.files.results import save_symmetry
from symtheory.reps import Symmetry

if TYPE_CHECKING:
    from symtheory.search.findings import Finding


def show_finding(name: str, finding: Finding, report: Report) -> None:
    report.say(f"{name}: {finding}")


def save_as_files(
    symmetry: Symmetry, nodes: Sequence[str], folder: Folder, label: str, columns: Sequence[str] | None = None
) -> None:
    """For --symmetry; and for --clusters too, if it is all the permutations within clusters."""
    save_symmetry(symmetry, folder.file(f"symmetry_{label}.json"), nodes, columns)
    if isinstance(symmetry, st.Group) and symmetry.degree == len(nodes) and symmetry.is_young:
        cluster_of = {node: label for label, orbit in enumerate(symmetry.orbits) for node in orbit}
        labels = [cluster_of[node] for node in range(len(nodes))]
        write_clusters(folder.file(f"clusters_{label}.csv"), nodes, labels)

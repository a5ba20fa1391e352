"""A symmetry that won or was found, saved for the other commands to take."""

from collections.abc import Sequence

from symtheory.cli.folder import Folder
from symtheory.files.node_files import write_clusters
from symtheory.files.results.saved_symmetry import save_symmetry
from symtheory.groups import Group
from symtheory.groups.permutations.partition import cluster_numbers
from symtheory.groups.permutations.permutation_group import action_of
from symtheory.reps import Symmetry


def save_as_files(symmetry: Symmetry, nodes: Sequence[str], folder: Folder, label: str) -> None:
    """Write a file for --symmetry, and one for --clusters too if it is all the permutations within clusters."""
    save_symmetry(symmetry, folder.file(f"symmetry_{label}.json"), nodes)
    if isinstance(symmetry, Group) and symmetry.degree == len(nodes) and symmetry.is_young:
        clusters = cluster_numbers(action_of(symmetry).orbit_labels)
        write_clusters(folder.file(f"clusters_{label}.csv"), nodes, clusters)

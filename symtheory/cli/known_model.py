"""From the options of tradeoff and verify to a model, its symmetries, the sample sizes and the fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import symtheory as st
from symtheory._core.checks import one_of, require_entries
from symtheory._core.types import Floats
from symtheory.cli.candidates import Domain, Named, by_strength, generators_by_name, graph_and_nodes
from symtheory.cli.options import Candidates, GraphReading, KnownModel, whole_numbers
from symtheory.cli.output import Report
from symtheory.columns.matching import match
from symtheory.columns.names import Unnamed, as_names, unnamed
from symtheory.files.matrix_files import matched_theta
from symtheory.files.models import is_model, load_model
from symtheory.groups import CompactGroup
from symtheory.groups.permutations.families import with_names
from symtheory.reps import Symmetry, as_projection
from symtheory.studies.best_conjugates import best_conjugates

if TYPE_CHECKING:
    from symtheory.studies.best_symmetry.search import SearchResult

_ASYMMETRY = 0.1  # of the default Θ for a group: small enough that the symmetry pays at first


@dataclass(frozen=True)
class KnownProblem:
    """`generators` tells, for each row of --subgroups, which conjugate it is."""

    model: st.LinearModel
    nodes: Sequence[str]
    symmetries: Mapping[str, st.Projection]
    sizes: list[int]
    estimator: st.Estimator
    approximate: bool
    generators: Mapping[str, str]
    search: SearchResult | None = None

    def __str__(self) -> str:
        return f"σ_x = {self.model.sigma_x:g}, σ = {self.model.sigma_noise:g}; fit: {self.estimator}"


def pose(wanted: Candidates, known: KnownModel, reading: GraphReading, report: Report) -> KnownProblem:
    estimator = _estimator(known)
    has_penalty = bool(known.ridge) or known.stiffness is not None
    approximate = has_penalty if known.approximate is None else known.approximate
    graph, nodes = graph_and_nodes(wanted.graph, reading, report)
    theta, nodes = _theta(wanted, known, graph, nodes, report)
    is_builtin = theta is None
    if theta is None:
        report.say(
            "The built-in skeleton of 16 joints, with a Θ that breaks each of its symmetries a little."
        )
        graph, theta = st.skeleton.graph(), st.skeleton.model().theta
    model = st.LinearModel(theta, known.sigma_x, known.sigma_noise)
    domain = Domain(nodes, graph, reading.tolerance, channels=model.shape[0] // len(nodes))
    if known.n:
        sizes = whole_numbers(known.n, "--n")
    else:
        sizes = list(st.skeleton.SAMPLE_SIZES) if is_builtin else _sizes_past_the_peak(model.shape[0])

    asked: list[Named] = list(domain.asked_for(wanted, report))
    conjugates = {}
    if known.subgroups:
        if domain.channels > 1:
            raise ValueError(
                "--subgroups needs a Θ without channels or lags; name the subgroups with --group."
            )
        conjugates = best_conjugates(
            model, domain.ambient_group(known.subgroups), sizes, estimator, approximate=approximate
        )
        asked += conjugates.items()
    if is_builtin:
        groups = by_strength([*st.skeleton.chain().items(), *asked])
    else:
        groups = domain.with_defaults(asked, has_subgroups=bool(known.subgroups))
    generators = {name: generators_by_name(G, nodes) for name, G in conjugates.items()}
    problem = KnownProblem(
        model, nodes, _for_model(groups, model, nodes), sizes, estimator, approximate, generators
    )
    return _with_search(problem, groups, graph, known.seed) if known.search else problem


def _with_search(
    problem: KnownProblem, groups: dict[str, Symmetry], graph: st.Graph | None, seed: int
) -> KnownProblem:
    from symtheory.studies.best_symmetry.search import search_symmetries

    search = search_symmetries(
        problem.model,
        problem.sizes,
        problem.estimator,
        graph=graph,
        candidates=groups,
        approximate=problem.approximate,
        rng=seed,
    )
    symmetries = _for_model(
        by_strength([*groups.items(), *search.groups.items()]), problem.model, problem.nodes
    )
    return replace(problem, symmetries=symmetries, search=search)


def _estimator(known: KnownModel) -> st.Estimator:
    default = "projected" if known.stiffness is None else "relaxed"
    name = one_of(known.estimator or default, "--estimator", ("projected", "tied", "relaxed"))
    if name != "relaxed":
        if known.stiffness is not None:
            raise ValueError(f"--stiffness belongs to the relaxed fit, and --estimator is {name}; drop one.")
        return st.Tied(known.ridge) if name == "tied" else st.Projected(known.ridge)
    if known.stiffness is None:
        raise ValueError("the relaxed fit needs its penalty; add --stiffness S, and perhaps --ridge R.")
    return st.Relaxed(known.stiffness, known.ridge)


def _theta(
    wanted: Candidates, known: KnownModel, graph: st.Graph | None, nodes: Sequence[str] | None, report: Report
) -> tuple[Any, Sequence[str]]:
    """Θ and its nodes, from the first source that applies. None stands for the built-in skeleton's."""
    if known.theta is not None:
        if is_model(known.theta):
            return _fitted_theta(known.theta, nodes, report)
        return _given_theta(known.theta, nodes, report)
    if graph is not None:
        report.say("Θ is the graph's diffusion operator (I + D⁻¹A) / 2; --theta gives another.")
        return graph.diffusion(), graph.nodes
    specs = [*(wanted.groups or ()), *filter(None, [known.subgroups])]
    if specs:
        nodes = nodes or unnamed(max(st.group(spec).degree for spec in specs))
        report.say(f"Θ is a fixed random map, nearly equivariant under {specs[-1]}; --theta gives another.")
        return _nearly_equivariant(st.group(specs[-1], len(nodes))), nodes
    if nodes is not None:
        raise ValueError(
            "there is no Θ for these nodes; add --theta FILE, or --graph FILE for its diffusion."
        )
    return None, st.skeleton.JOINTS


def _given_theta(path: Path, nodes: Sequence[str] | None, report: Report) -> tuple[Any, Sequence[str]]:
    theta, nodes, matched = matched_theta(path, nodes)
    size, shape = len(nodes), theta.shape
    if shape not in [(size, size), (size, 1), (size,)]:
        raise ValueError(f"{path} has shape {shape}; give ({size}, {size}), or ({size}, 1) for one output.")
    outputs = "" if shape == (size, size) else ": one invariant output"
    report.say(f"Θ is read from {path}, {matched}{outputs}.")
    return theta, nodes


def _fitted_theta(path: Path, nodes: Sequence[str] | None, report: Report) -> tuple[Floats, Sequence[str]]:
    """Unlike a bare matrix, it may have channels."""
    fitted = load_model(path)
    matching = match(
        len(fitted.nodes) if isinstance(fitted.nodes, Unnamed) else fitted.nodes, nodes, 1, str(path)
    )
    report.say(f"Θ is the fitted map in {path}, {matching}; it keeps any symmetry that was imposed on it.")
    return fitted.theta_on(matching.order), matching.nodes


def _nearly_equivariant(group: CompactGroup) -> Floats:
    Q = st.Projection(group)
    require_entries(4 * group.degree**2, "a default Θ", "give a sparse one with --theta")
    random = np.random.default_rng(0).standard_normal(Q.shape) / group.degree**0.5
    symmetric = Q(random)
    return np.asarray(symmetric + _ASYMMETRY * (random - symmetric))


def _sizes_past_the_peak(d: int) -> list[int]:
    return [d + max(10, d // 4), 2 * d + 20, 4 * d + 60]


def _for_model(
    symmetries: Mapping[str, Symmetry], model: st.LinearModel, nodes: Sequence[str]
) -> dict[str, st.Projection]:
    """Each symmetry of the nodes, acting on Θ's channels or on its one invariant output."""
    d, k = model.shape
    projections = {}
    for name, symmetry in symmetries.items():
        if isinstance(symmetry, st.Group) and symmetry.degree == len(nodes):
            symmetry = with_names(symmetry, as_names(nodes))  # they are saved with it, and label its figure
        Q = as_projection(symmetry)
        if k == 1 < Q.shape[1]:
            Q = st.Projection(Q.phi, st.Representation.trivial(Q.group))
        if Q.shape != model.shape and not d % Q.shape[0] and not k % Q.shape[1]:
            Q = Q.channels(d // Q.shape[0], k // Q.shape[1])
        projections[name] = Q
    return projections

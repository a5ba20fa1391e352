"""From the options of tradeoff and verify to a model, its symmetries, the sample sizes and the fit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import symtheory as st
from symtheory._core.checks import one_of
from symtheory.cli.options import Candidates, GraphReading, KnownModel, whole_numbers
from symtheory.cli.output import Report
from symtheory.cli.reading import asked_for, generators_by_name, graph_and_nodes
from symtheory.columns.alignment import Layouts
from symtheory.columns.layout import Layout
from symtheory.columns.matching import off_the_nodes
from symtheory.columns.names import as_names, unnamed
from symtheory.files.matrix_files import matched_theta
from symtheory.files.models import is_model, load_model
from symtheory.groups.points.point_group import PointGroup
from symtheory.kernels.functions import USUAL
from symtheory.reps import Symmetry
from symtheory.studies.candidates import (
    ASYMMETRY,
    Domain,
    by_strength,
    nearly_equivariant,
    sizes_past_the_peak,
)
from symtheory.theory.sphere.examples import polynomial_of, shrunk

if TYPE_CHECKING:
    from symtheory.studies.best_symmetry.search import SearchResult

_DEGREE = 3
_NONLINEAR_SIZES = 30, 100, 300


@dataclass(frozen=True)
class KnownProblem:
    """A known model with what to compare on it. `generators` tells which conjugate each row of --subgroups is."""

    model: Any
    nodes: Sequence[str]
    symmetries: Mapping[str, Symmetry]
    sizes: list[int]
    estimator: st.Estimator
    approximate: bool
    generators: Mapping[str, str]
    search: SearchResult | None = None

    def __str__(self) -> str:
        is_linear = isinstance(self.model, st.LinearModel)
        inputs = f"σ_x = {self.model.sigma_x:g}" if is_linear else "Inputs on the sphere"
        return f"{inputs}, σ = {self.model.sigma_noise:g}; fit: {self.estimator}"


def pose(
    wanted: Candidates, known: KnownModel, reading: GraphReading, report: Report, *, is_fitted: bool = False
) -> KnownProblem:
    """With `is_fitted`, the usual symmetries are left out where a kernel cannot be fitted to them."""
    estimator = _estimator(known)
    has_penalty = bool(_ridge(known)) or known.stiffness is not None
    approximate = has_penalty if known.approximate is None else known.approximate
    graph, nodes = graph_and_nodes(wanted.graph, reading, report)
    theta, layouts = _theta(wanted, known, graph, nodes, report)
    is_builtin = theta is None
    if theta is None:
        report.say(
            "The built-in skeleton of 16 joints, with a Θ that breaks each of its symmetries a little."
        )
        graph, theta = st.skeleton.graph(), st.skeleton.model().theta
    model: Any = st.LinearModel(theta, known.sigma_x, known.sigma_noise).with_layouts(*layouts)
    domain = Domain(layouts[0], graph, reading.tolerance)
    sizes = list(st.skeleton.SAMPLE_SIZES) if is_builtin else sizes_past_the_peak(model.shape[0])
    if known.kernel or known.degree:
        model, sizes, approximate = _on_sphere(model, wanted, known, report), list(_NONLINEAR_SIZES), True
    if known.kernel and not isinstance(estimator, st.Shared):
        kernel = _kernel(known.kernel, model)
        estimator = replace(estimator, kernel=kernel)  # type: ignore[type-var]
        domain = domain.for_kernel(kernel, report.say) if is_fitted else domain
    if known.n:
        sizes = whole_numbers(known.n, "--n")

    conjugates = {}
    asked = list(asked_for(domain, wanted, report))
    if known.subgroups:
        ambient = domain.group(known.subgroups)
        if not isinstance(ambient, PointGroup):
            ambient = domain.ambient_group(known.subgroups)
        conjugates = st.best_conjugates(model, ambient, sizes, estimator, approximate=approximate)
        conjugates.pop("C1", None)  # a point group's name for the trivial group, which is always there
    asked += conjugates.items()
    if is_builtin:
        groups = by_strength([*filter(domain.can_take, st.skeleton.chain().items()), *asked])
    else:
        groups = domain.with_defaults(asked, has_subgroups=bool(known.subgroups))
    search = None
    if known.search:
        search = st.search_symmetries(
            model, sizes, estimator, graph=graph, candidates=groups, approximate=approximate, rng=known.seed
        )
        groups = by_strength([*groups.items(), *search.groups.items()])
    generators = {
        name: generators_by_name(G, domain.nodes) for name, G in conjugates.items() if isinstance(G, st.Group)
    }
    return KnownProblem(
        model, domain.nodes, domain.named(groups), sizes, estimator, approximate, generators, search
    )


def _on_sphere(
    linear: st.LinearModel, wanted: Candidates, known: KnownModel, report: Report
) -> st.PolynomialModel:
    """Return a polynomial target that has the symmetries of Θ as nearly as Θ has them."""
    degree = known.degree or _DEGREE
    for is_given, option in (
        (known.sigma_x != 1, "--sigma-x"),
        (known.search, "--search"),
        (known.approximate is False, "--exact"),
    ):
        if is_given:
            raise ValueError(
                f"{option} is for a linear model, and --kernel or --degree asks for another; drop one."
            )
    if degree > 1 and linear.shape[0] != linear.shape[1]:
        raise ValueError(
            "the built-in polynomial needs a square Θ; pass --degree 1, or build a PolynomialModel in Python."
        )
    model = polynomial_of(linear.theta, degree, known.sigma_noise)
    series = " + ".join(["1", "xᵢ", *(f"xᵢ^{j}/{math.factorial(j)}" for j in range(2, degree))][:degree])
    report.say(f"The target is f(x)ᵢ = (xΘ)ᵢ ({series}), on the sphere of radius √{linear.shape[0]}.")
    specs = _specs(wanted, known)
    is_random = specs and not (known.theta or wanted.graph)
    if is_random and not isinstance(G := st.group(specs[-1], linear.shape[0]), st.Group):
        report.say(f"Its part that breaks {specs[-1]} is scaled down.")
        model = shrunk(model, st.Projection(G), ASYMMETRY)
    return model.with_layouts(*linear.layouts)


def _kernel(name: str, model: st.PolynomialModel) -> st.kernels.Kernel:
    length = model.shape[0] ** 0.5
    kernels = (
        st.kernels.RBF(length),
        st.kernels.Matern(length),
        st.kernels.Polynomial(model.degree),
        USUAL["ntk"],
    )
    return {kernel.name: kernel for kernel in kernels}[one_of(name, "--kernel", USUAL)]


def _specs(wanted: Candidates, known: KnownModel) -> list[str]:
    return [*(wanted.groups or ()), *filter(None, [known.subgroups])]


def _ridge(known: KnownModel) -> float | str:
    try:
        return known.ridge if known.ridge == "optimal" else float(known.ridge)
    except ValueError:
        raise ValueError(f"--ridge is {known.ridge!r}; give a number, or optimal.") from None


def _estimator(known: KnownModel) -> st.Estimator:
    default = "projected" if known.stiffness is None else "relaxed"
    name = one_of(known.estimator or default, "--estimator", ("projected", "tied", "relaxed", "shared"))
    if name == "relaxed":
        if known.stiffness is None:
            raise ValueError("the relaxed fit needs its penalty; add --stiffness S, and perhaps --ridge R.")
        return st.Relaxed(known.stiffness, _ridge(known))
    if known.stiffness is not None:
        raise ValueError(f"--stiffness belongs to the relaxed fit, and --estimator is {name}; drop one.")
    if name == "shared":
        kernel = USUAL[one_of(known.kernel or "matern", "--kernel", USUAL)]
        return st.Shared(kernel=kernel, ridge=_ridge(known))
    return st.Tied(_ridge(known)) if name == "tied" else st.Projected(_ridge(known))


def _theta(
    wanted: Candidates, known: KnownModel, graph: st.Graph | None, nodes: Sequence[str] | None, report: Report
) -> tuple[Any, Layouts]:
    """Return Θ and its layouts, from the first source that applies. None stands for the built-in skeleton's."""
    if known.theta is not None and is_model(known.theta):  # unlike a bare matrix, it may have channels
        theta, layouts, how = load_model(known.theta).theta_on(nodes, str(known.theta))
        report.say(
            f"Θ is the fitted map in {known.theta}, {how}; it keeps any symmetry that was imposed on it."
        )
        return theta, layouts
    if known.theta is not None:
        return _given_theta(known.theta, nodes, report)
    if graph is not None:
        report.say("Θ is the graph's diffusion operator (I + D⁻¹A) / 2; --theta gives another.")
        return graph.diffusion(), _square(graph.nodes)
    if specs := _specs(wanted, known):
        nodes = nodes or unnamed(max(st.group(spec).degree for spec in specs))
        report.say(f"Θ is a fixed random map, nearly equivariant under {specs[-1]}; --theta gives another.")
        return nearly_equivariant(st.group(specs[-1], len(nodes))), _square(nodes)
    if nodes is not None:
        raise ValueError(
            "there is no Θ for these nodes; add --theta FILE, or --graph FILE for its diffusion."
        )
    return None, _square(st.skeleton.JOINTS)


def _given_theta(path: Path, nodes: Sequence[str] | None, report: Report) -> tuple[Any, Layouts]:
    theta, nodes, matched = matched_theta(path, nodes)
    size, shape = len(nodes), theta.shape
    if shape not in [(size, size), (size, 1), (size,)]:
        raise ValueError(f"{path} has shape {shape}; give ({size}, {size}), or ({size}, 1) for one output.")
    outputs = "" if shape == (size, size) else ": one invariant output"
    report.say(f"Θ is read from {path}, {matched}{outputs}.")
    return theta, (_square(nodes)[0], off_the_nodes(1)) if outputs else _square(nodes)


def _square(nodes: Sequence[str]) -> Layouts:
    return Layout.on(as_names(nodes)), Layout.on(as_names(nodes))

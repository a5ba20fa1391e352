"""A projection as plain JSON data, with the names of its coordinates."""

from typing import Any

from symtheory.columns.layout import Layout, has_names
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation
from symtheory.reps.rules import saving


def projection_data(Q: Projection) -> dict[str, Any]:
    sides = {"phi": saving.rule_data(Q.phi._rule), "psi": saving.rule_data(Q.psi._rule)}
    data = saving.group_data(Q.group) | sides
    layouts = Q.phi._layout, Q.psi._layout
    if any(map(has_names, layouts)) and not (Q.is_natural and Q.nodes == Q.group.nodes):
        data["layouts"] = [layout and layout.as_dict() for layout in layouts]
    return data


def read_projection(data: dict[str, Any]) -> Projection:
    G = saving.read_group(data)
    sides = [data["phi"]] if data["psi"] == data["phi"] else [data["phi"], data["psi"]]
    Q = Projection(*(Representation._of(saving.read_rule(side, G)) for side in sides))
    if "layouts" not in data:
        return Q
    return renamed(Q, *(saved and Layout.from_dict(saved) for saved in data["layouts"]))


def renamed(Q: Projection, inputs: Layout | None, outputs: Layout | None) -> Projection:
    """Return the same projection with other names for its coordinates."""
    if any(layout and layout.width != size for layout, size in zip((inputs, outputs), Q.shape, strict=True)):
        raise ValueError("its layout does not give each column one place")
    phi = Representation._of(Q.phi._rule.with_layout(inputs))
    if Q.psi is Q.phi and inputs == outputs:
        return Projection(phi)
    return Projection(phi, Representation._of(Q.psi._rule.with_layout(outputs)))

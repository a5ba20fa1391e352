"""Groups and representations as plain JSON data."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array, require_degree, whole_number
from symtheory._core.types import Sparse
from symtheory.columns.names import Unnamed, Unordered
from symtheory.groups import SO, SU, CompactGroup, Group, O, U
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact.products import OuterProduct, SideBySide
from symtheory.groups.compact_group import TYPED_DEFECT, Precision, orthogonality_defect
from symtheory.groups.permutations.action import Action, Move
from symtheory.groups.points.point_group import PointGroup
from symtheory.reps import matrices
from symtheory.reps.representation import Representation
from symtheory.reps.rules import primitive
from symtheory.reps.rules.combined import Outer
from symtheory.reps.rules.rule import Defining, Rule
from symtheory.reps.rules.specht import Specht

Data = dict[str, Any]

_CLASSICAL: dict[str, type[SO | O | SU | U]] = {"SO": SO, "O": O, "SU": SU, "U": U}
_NODES = {"ordered": tuple, "unordered": Unordered, "unnamed": Unnamed}
_OF_MATRICES = {"matrices": MatrixGroup, "point group": PointGroup}
_PRODUCTS = {"side by side": SideBySide, "outer": OuterProduct}


def _name_in(table: dict[str, Any], value: object) -> str | None:
    return next((name for name, kind in table.items() if type(value) is kind), None)


def group_data(G: CompactGroup) -> Data:
    """Return a group as JSON data. A kind of group that is not known here is saved by its matrices."""
    if isinstance(G, Group):
        data: Data = {"degree": G.degree, "generators": [move.cycles() for move in G._action.moves]}
        if G.nodes is not None:
            data |= {"nodes": list(G.nodes), "kind_of_nodes": _name_in(_NODES, G.nodes)}
        return data
    if isinstance(G, SO | O | SU | U):
        return {"kind": _name_in(_CLASSICAL, G), "n": int(G.n)}
    if isinstance(G, SideBySide | OuterProduct):
        return {"kind": _name_in(_PRODUCTS, G), "left": group_data(G.left), "right": group_data(G.right)}
    return {
        "kind": "point group" if isinstance(G, PointGroup) else "matrices",
        "degree": G.degree,
        "generators": [packed(G.matrix(g)) for g in G.generating_elements],
        "algebra": [packed(a) for a in G.algebra],
        "precision": asdict(G._precision),
    }


def read_group(data: Data) -> CompactGroup:
    kind = data.get("kind")
    if kind in _CLASSICAL:
        return _CLASSICAL[kind](data["n"])
    if kind in _PRODUCTS:
        return _PRODUCTS[kind](read_group(data["left"]), read_group(data["right"]))
    if kind not in (None, *_OF_MATRICES):
        raise ValueError(f"the kind of group {kind!r} is not known")
    degree = require_degree(whole_number(data["degree"], "degree"))
    if kind in _OF_MATRICES:
        generators, algebra = (tuple(map(unpacked, data[name])) for name in ("generators", "algebra"))
        if any(matrix.shape != (degree, degree) for matrix in generators + algebra):
            raise ValueError("a matrix does not have the group's size")
        defects = [*map(orthogonality_defect, generators), *(abs(a + a.T).max() for a in algebra)]
        if max(defects, default=0) > TYPED_DEFECT:
            raise ValueError(
                "a matrix of the group is not orthogonal, or one of its algebra not antisymmetric"
            )
        return _OF_MATRICES[kind](degree, generators, algebra, Precision(**data["precision"]))
    moves = tuple(map(Move.of_cycles, data["generators"]))
    if any(((move.support < 0) | (move.support >= degree)).any() for move in moves):
        raise ValueError("a generator moves a node that the group lacks")
    G = Group(Action(degree, moves))
    if "nodes" not in data:
        return G
    return G.named(_NODES[data["kind_of_nodes"]](data["nodes"]))


def rule_data(rule: Rule) -> Data | None:
    """Return a rule without its group: None for the group's own matrices, or else its images or its fields."""
    if isinstance(rule, Defining):
        return None
    if rule.is_saved_by_images:
        images = [packed(matrices.numeric(matrix)) for matrix in rule.generator_matrices]
        return {"dimension": rule.dimension, "images": images}
    values = {each.name: _field_data(getattr(rule, each.name), rule) for each in fields(rule)[1:]}
    return {"kind": rule.kind} | values


def read_rule(data: Data | None, G: CompactGroup) -> Rule:
    if data is None:
        return primitive.defining(G)
    if "kind" not in data:
        images = list(map(unpacked, data["images"]))
        return (Representation(G, images) if images else Representation.trivial(G, data["dimension"]))._rule
    if data["kind"] not in Rule.kinds:
        raise ValueError(f"the kind of representation {data['kind']!r} is not known; import its class first")
    values = {name: _read_field(value, G) for name, value in data.items() if name != "kind"}
    rule = Rule.kinds[data["kind"]](G, **values)
    if not rule.pieces and not isinstance(rule, Specht):  # the others are lazy, and may have any size
        require_degree(whole_number(rule.dimension, "the dimension"))
    return rule


def _field_data(value: Any, owner: Rule) -> Any:
    if isinstance(value, Rule):
        if isinstance(owner, Outer) or not value.group._has_generators_of(owner.group):
            return {"group": group_data(value.group), "rule": rule_data(value)}
        return rule_data(value)
    if isinstance(value, Representation):
        return {"representation": _field_data(value._rule, owner)}
    if isinstance(value, tuple):
        return [_field_data(item, owner) for item in value]
    if isinstance(value, np.ndarray):
        return {"array": value.tolist()}
    return value.item() if isinstance(value, np.generic) else value


def _read_field(data: Any, G: CompactGroup) -> Any:
    if isinstance(data, list):
        return tuple(_read_field(item, G) for item in data)
    if data is not None and not isinstance(data, dict):
        return data
    if data and "representation" in data:
        return Representation._of(_read_field(data["representation"], G))
    if data and "array" in data:
        return np.array(data["array"])
    if data and "group" in data:
        return read_rule(data["rule"], read_group(data["group"]))
    return read_rule(data, G)


def packed(matrix: Sparse) -> Data:
    entries = sparse.coo_array(matrix)
    return {
        "shape": list(map(int, entries.shape)),
        "rows": entries.row.tolist(),
        "columns": entries.col.tolist(),
        "values": entries.data.tolist(),
    }


def unpacked(data: Data) -> Sparse:
    places = np.array([data["rows"], data["columns"]], dtype=np.intp)
    shape = tuple(map(require_degree, data["shape"]))
    return sparse.csc_array((real_array(data["values"], "values"), tuple(places)), shape=shape)

"""Groups and representations as plain JSON data."""

from __future__ import annotations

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
from symtheory.reps import matrices
from symtheory.reps.representation import Representation
from symtheory.reps.rules import primitive
from symtheory.reps.rules.restriction import Restricted
from symtheory.reps.rules.rule import Defining, Outer, Rule, Sum, Tensor, Trivial

Data = dict[str, Any]

_CLASSICAL: dict[str, type[SO | O | SU | U]] = {"SO": SO, "O": O, "SU": SU, "U": U}
_NODES = {"ordered": tuple, "unordered": Unordered, "unnamed": Unnamed}
_PRODUCTS = {"side by side": SideBySide, "outer": OuterProduct}
_FAMILIES: dict[str, Any] = {
    "trivial": Trivial,
    "sign": primitive.Sign,
    "block": primitive.CoordinateBlock,
    "signed block": primitive.SignedCoordinateBlock,
    "circular": primitive.Circular,
    "spherical": primitive.Spherical,
}


def _name_in(table: dict[str, Any], value: object) -> str | None:
    return next((name for name, kind in table.items() if type(value) is kind), None)


def group_data(G: CompactGroup) -> Data:
    """A kind of group that is not known here is saved by its matrices."""
    if isinstance(G, Group):
        data: Data = {"degree": G.degree, "generators": [move.cycles() for move in G.action.moves]}
        if G.nodes is not None:
            data |= {"nodes": list(G.nodes), "kind_of_nodes": _name_in(_NODES, G.nodes)}
        return data
    if isinstance(G, SO | O | SU | U):
        return {"kind": _name_in(_CLASSICAL, G), "n": int(G.n)}
    if isinstance(G, SideBySide | OuterProduct):
        return {"kind": _name_in(_PRODUCTS, G), "left": group_data(G.left), "right": group_data(G.right)}
    return {
        "kind": "matrices",
        "degree": G.degree,
        "generators": [_packed(G.matrix(g)) for g in G.generating_elements],
        "algebra": [_packed(a) for a in G.algebra],
        "precision": asdict(G.precision),
    }


def read_group(data: Data) -> CompactGroup:
    kind = data.get("kind")
    if kind in _CLASSICAL:
        return _CLASSICAL[kind](data["n"])
    if kind in _PRODUCTS:
        return _PRODUCTS[kind](read_group(data["left"]), read_group(data["right"]))
    if kind not in (None, "matrices"):
        raise ValueError(f"the kind of group {kind!r} is not known")
    degree = require_degree(whole_number(data["degree"], "degree"))
    if kind == "matrices":
        generators, algebra = (list(map(_unpacked, data[name])) for name in ("generators", "algebra"))
        if any(matrix.shape != (degree, degree) for matrix in generators + algebra):
            raise ValueError("a matrix does not have the group's size")
        defects = [*map(orthogonality_defect, generators), *(abs(a + a.T).max() for a in algebra)]
        if max(defects, default=0) > TYPED_DEFECT:
            raise ValueError(
                "a matrix of the group is not orthogonal, or one of its algebra not antisymmetric"
            )
        return MatrixGroup(degree, generators, algebra, Precision(**data["precision"]))
    moves = tuple(map(Move.of_cycles, data["generators"]))
    if any(((move.support < 0) | (move.support >= degree)).any() for move in moves):
        raise ValueError("a generator moves a node that the group lacks")
    G = Group(Action(degree, moves))
    if "nodes" not in data:
        return G
    return G.named(_NODES[data["kind_of_nodes"]](data["nodes"]))


def rule_data(rule: Rule) -> Data | None:
    """None for the group's own matrices. The group is not part of it."""
    if isinstance(rule, Defining):
        return None
    if isinstance(rule, Sum):
        return {"kind": "sum", "summands": list(map(rule_data, rule.summands))}
    if isinstance(rule, Tensor):
        return {"kind": "tensor", "left": rule_data(rule.left), "right": rule_data(rule.right)}
    if isinstance(rule, Outer):
        return {"kind": "outer", "left": _with_group(rule.left), "right": _with_group(rule.right)}
    if name := _name_in(_FAMILIES, rule):
        return {"kind": name} | {field.name: int(getattr(rule, field.name)) for field in fields(rule)[1:]}
    if isinstance(rule, Restricted) and not isinstance(rule.group, Group):
        return {
            "kind": "restricted",
            "whole": _with_group(rule.whole),
            "inclusion": rule_data(rule.inclusion),
        }
    images = [_packed(matrices.numeric(matrix)) for matrix in rule.generator_matrices]
    return {"dimension": rule.dimension, "images": images}


def read_rule(data: Data | None, G: CompactGroup) -> Rule:
    if data is None:
        return primitive.defining(G)
    kind = data.get("kind")
    if kind == "sum":
        whole_number(len(data["summands"]), "the number of summands")
        return Sum(G, tuple(read_rule(summand, G) for summand in data["summands"]))
    if kind == "tensor":
        return Tensor(G, read_rule(data["left"], G), read_rule(data["right"], G))
    if kind == "outer":
        return Outer(G, _read_with_group(data["left"]), _read_with_group(data["right"]))
    if kind in _FAMILIES:
        numbers = {name: whole_number(value, name, -1) for name, value in data.items() if name != "kind"}
        rule: Rule = _FAMILIES[kind](G, **numbers)
        require_degree(whole_number(rule.dimension, "the dimension"))
        return rule
    if kind == "restricted":
        return Restricted(G, _read_with_group(data["whole"]), read_rule(data["inclusion"], G))
    if kind is not None:
        raise ValueError(f"the kind of representation {kind!r} is not known")
    if not G.generating_elements:
        return Representation.trivial(G, data["dimension"]).rule
    return Representation(G, map(_unpacked, data["images"])).rule


def _with_group(rule: Rule) -> Data:
    return {"group": group_data(rule.group), "rule": rule_data(rule)}


def _read_with_group(data: Data) -> Rule:
    return read_rule(data["rule"], read_group(data["group"]))


def _packed(matrix: Sparse) -> Data:
    entries = sparse.coo_array(matrix)
    return {
        "shape": list(map(int, entries.shape)),
        "rows": entries.row.tolist(),
        "columns": entries.col.tolist(),
        "values": entries.data.tolist(),
    }


def _unpacked(data: Data) -> Sparse:
    places = np.array([data["rows"], data["columns"]], dtype=np.intp)
    shape = tuple(map(require_degree, data["shape"]))
    return sparse.csc_array((real_array(data["values"], "values"), tuple(places)), shape=shape)

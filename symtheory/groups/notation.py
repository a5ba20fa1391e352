"""The text notation for groups. It is parsed, and never evaluated as code.

outer   := product ("outer" product)*
product := wreath ("x" wreath)*
wreath  := power ("wr" power)*
power   := atom ["^" number]
atom    := "S4" | "A4" | "C4" | "D4" | "1" | "grid(" numbers ")" | "SO(3)" | "O(3)" | "SU(2)" | "U(1)"
         | "point(" symbol ")" | "(" outer ")" | list | "[" list "]" | "Group(" list ")" | "Group([" list "])"
list    := cycles ("," cycles)*
cycles  := ("(" numbers ")")+
"""

import re
import reprlib
from functools import reduce
from typing import NoReturn

import numpy as np

from symtheory._core.checks import TooLargeError, require_degree, whole_number
from symtheory.groups.compact.classical import SO, SU, O, U
from symtheory.groups.compact.products import OuterProduct, SideBySide
from symtheory.groups.compact_group import CompactGroup
from symtheory.groups.permutations import families
from symtheory.groups.permutations.action import Action, Move
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.points.symbols import named_point_group

MAX_NESTING = 32
MAX_FACTORS = 10_000

_FAMILIES = {"s": families.symmetric, "a": families.alternating, "c": families.cyclic, "d": families.dihedral}
_CLASSICAL: dict[str, type[SO | O | SU | U]] = {"so": SO, "o": O, "su": SU, "u": U}
_NUMBERS = r"\(([0-9,\s]*)\)"
_EXAMPLES = (
    "Examples: S4, C3 x D5, S4 wr S3, S49^16, grid(28, 28), SO(3), point(Oh), 1, "
    "or cycles such as (0 1 2), (0 1)."
)

Cycles = list[list[int]]


def group(text: str, degree: int | None = None) -> CompactGroup:
    """The group that `text` names.

    S, A, C and D act on as many nodes as their number says. "x" sets groups side by side, "^" repeats
    one, "wr" is the wreath product, and "S16 outer O(3)" acts on 16 points in space.

    Cycles count the nodes from 0, but from 1 in the brackets that GAP and Sage print. Cycles and "1"
    do not say how many nodes stay fixed: `degree` does.

    >>> group("S100 x S107").degree, group("S4 wr S3").order
    (207, 82944)
    >>> group("(0 1 2), (0 1)", degree=4).generators
    [[1, 2, 0, 3], [1, 0, 2, 3]]
    >>> group("Group([ (1,2,3,4), (1,2) ])") == group("S4")
    True
    """
    if not isinstance(text, str):
        raise TypeError(f"text is {reprlib.repr(text)}; pass a string, or give generators to Group.")
    parser = _Parser(text)
    G = parser.outer(depth=0)
    if not parser.take(r"\Z"):
        parser.fail("'x', 'wr', 'outer' or the end")
    if degree is None or require_degree(whole_number(degree, "degree")) == G.degree:
        return G
    if G.degree < degree and isinstance(G, Group) and not parser.fixes_degree:
        return Group._trusted(Action(degree, G._action.moves))
    hint = f" Add ' x 1^{degree - G.degree}' to leave the last ones fixed." if G.degree < degree else ""
    raise ValueError(f"the group {reprlib.repr(text)} acts on {G.degree} nodes, not on {degree}.{hint}")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text.replace("\\\n", "")  # GAP breaks long lines with a backslash
        self.position = 0
        self.factors = 0
        self.fixes_degree = False

    def take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(rf"\s*(?:{pattern})", re.IGNORECASE | re.ASCII).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def fail(self, expected: str) -> NoReturn:
        self.take("")
        rest = self.text[self.position :]
        raise ValueError(
            f"cannot read the group {reprlib.repr(self.text)}: expected {expected} at character "
            f"{self.position + 1}, found {repr(rest[:12]) if rest else 'the end'}. {_EXAMPLES}"
        )

    def operator(self, pattern: str) -> re.Match[str] | None:
        """Take a name or an operator. Once there is one, the text says how many nodes there are."""
        match = self.take(pattern)
        self.fixes_degree |= match is not None
        return match

    def outer(self, depth: int) -> CompactGroup:
        G = self.product(depth)
        while self.operator("outer|⊠"):
            depth += 1
            G = _outer(G, self.product(depth))
        return G

    def product(self, depth: int) -> CompactGroup:
        factors = [self.wreath(depth)]
        degree = factors[0].degree
        while self.operator("[x×]"):
            factors.append(self.wreath(depth))
            degree = require_degree(degree + factors[-1].degree)
        return factors[0] if len(factors) == 1 else _side_by_side(factors)

    def wreath(self, depth: int) -> CompactGroup:
        G = self.power(depth)
        while self.operator("wr|≀"):
            depth += 1
            top = self.power(depth)
            if not (isinstance(G, Group) and isinstance(top, Group)):
                raise ValueError(f"'wr' needs permutation groups on both sides, not {G} and {top}.")
            self.count_factors(len(G._action.moves) * (top._action.orbit_count - 1))
            G = families.wreath_product(G, top)
        return G

    def power(self, depth: int) -> CompactGroup:
        G = self.atom(depth)
        if not self.operator(r"\^"):
            return G
        copies = whole_number(_number((self.take("([0-9]+)") or self.fail("a number"))[1]), "a power")
        if not isinstance(G, Group):
            self.count_factors(copies)
            return _side_by_side([G] * copies)
        if not G._action.moves:
            return families.trivial(G.degree * copies)
        self.count_factors(len(G._action.moves) * copies // 2)
        base = f"({G._text})" if re.search("[ ^]", G._text or "") else G._text
        text = f"{base}^{copies}" if base else None
        return Group._trusted(families.direct_product(*[G] * copies)._structure, text=text)

    def atom(self, depth: int) -> CompactGroup:
        if depth > MAX_NESTING:
            raise TooLargeError(f"the group's text is nested more than {MAX_NESTING} deep; flatten it.")
        self.count_factors(1)
        if match := self.operator("([SACD])_?([0-9]+)"):
            size = whole_number(_number(match[2]), f"the size in {match[0].strip()}")
            return _FAMILIES[match[1].lower()](size)
        if match := self.operator(r"point\s*\(([^()]*)\)"):
            return named_point_group(match[1])
        if match := self.operator(rf"grid\s*{_NUMBERS}"):
            return families.grid_shifts(*_numbers(match[1]))
        if match := self.operator(r"(S?[OU])\s*(?:\(\s*([0-9]+)\s*\)|_?([0-9]+))"):
            return _CLASSICAL[match[1].lower()](_number(match[2] or match[3]))
        if self.take(r"(Permutation)?\s*Group\s*\("):
            G = self.printed_list() if self.take(r"\[") else _generated(_from_one(self.generators()))
            return G if self.take(r"\)") else self.fail("')'")
        if self.take(r"(Permutation Group with generators\s*)?\["):
            return self.printed_list()
        if self.take("1(?![0-9])"):
            return families.trivial(1)
        if self.take(f"(?={_NUMBERS})"):
            return self.bare_list()
        if self.take(r"\("):
            inner = self.outer(depth + 1)
            return inner if self.take(r"\)") else self.fail("')'")
        return self.fail("a group")

    def printed_list(self) -> Group:
        """Read the rest of a list of generators as GAP and Sage print it, after its "["."""
        generators = self.generators()
        return _generated(_from_one(generators)) if self.take(r"\]") else self.fail("']'")

    def bare_list(self) -> Group:
        start = self.position
        generators = self.generators()
        written = self.text[start : self.position].strip()
        if re.search(r"[0-9]\s*,", written) and 0 not in _points(generators):
            shown = written if len(written) <= 60 else f"{written[:40]} ..."
            spaced = re.sub(r"(?<=[0-9])\s*,\s*", " ", shown)
            raise ValueError(
                f"the cycles {shown} have commas and no node 0, so they may count from 1 or from 0. "
                f"Write [{shown}] to count from 1, as GAP and Sage do, or {spaced} to count from 0."
            )
        return _generated(generators)

    def generators(self) -> list[Cycles]:
        generators = [self.cycles()]
        while self.take("[,;]"):
            generators.append(self.cycles())
        return generators

    def cycles(self) -> Cycles:
        cycles = []
        while match := self.take(_NUMBERS):
            cycles.append(_numbers(match[1]))
        return cycles or self.fail("a cycle")

    def count_factors(self, count: int) -> None:
        self.factors += count
        if self.factors > MAX_FACTORS:
            raise TooLargeError(f"the group's text has over {MAX_FACTORS:,} factors; use symtheory.young.")


def _points(generators: list[Cycles]) -> list[int]:
    return [point for cycles in generators for cycle in cycles for point in cycle]


def _from_one(generators: list[Cycles]) -> list[Cycles]:
    """Renumber cycles from 0. Cycles that have a node 0 stay as they are, since Sage allows any domain."""
    if 0 in _points(generators):
        return generators
    for cycles in generators:
        Move.of_cycles(cycles)  # so that a repeated node is reported by the number that was typed
    return [[[point - 1 for point in cycle] for cycle in cycles] for cycles in generators]


def _generated(generators: list[Cycles]) -> Group:
    degree = require_degree(1 + max(_points(generators), default=0))
    return Group(Action(degree, tuple(map(Move.of_cycles, generators))))


def _side_by_side(factors: list[CompactGroup]) -> CompactGroup:
    permutations = [G for G in factors if isinstance(G, Group)]
    if len(permutations) == len(factors):
        return families.direct_product(*permutations)
    if len(factors) > MAX_NESTING:
        raise TooLargeError(f"a product with a continuous group can have at most {MAX_NESTING} factors.")
    return reduce(SideBySide, factors)


def _outer(left: CompactGroup, right: CompactGroup) -> CompactGroup:
    """Return the outer product. For two permutation groups it is a permutation group on the pairs of their nodes."""
    if not (isinstance(left, Group) and isinstance(right, Group)):
        return OuterProduct(left, right)
    pairs = np.arange(require_degree(left.degree * right.degree)).reshape(left.degree, -1)
    moves = [move.lifted(pairs) for move in left._action.moves]
    moves += [move.lifted(pairs.T) for move in right._action.moves]
    return Group._trusted(Action(pairs.size, tuple(moves)), order=left.order * right.order)


def _number(digits: str) -> int:
    if len(digits) > 18:
        raise TooLargeError(f"the number {digits[:18]}... in the group's text is too large.")
    return int(digits)


def _numbers(text: str) -> list[int]:
    return [_number(digits) for digits in re.findall("[0-9]+", text)]

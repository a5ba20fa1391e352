"""The text notation for groups. It is parsed, and never evaluated as code.

product := wreath ("x" wreath)*
wreath  := power ("wr" power)*
power   := atom ["^" number]
atom    := "S4" | "A4" | "C4" | "D4" | "1" | "grid(" numbers ")" | "(" product ")" | cycles ("," cycles)*
cycles  := ("(" numbers ")")+
"""

from __future__ import annotations

import re
import reprlib
from typing import NoReturn

from symtheory._core.checks import TooLargeError, require_degree, whole_number
from symtheory.groups.permutations import families
from symtheory.groups.permutations.action import Action, Move
from symtheory.groups.permutations.permutation_group import Group

MAX_NESTING = 32
MAX_FACTORS = 10_000

_FAMILIES = {"s": families.symmetric, "a": families.alternating, "c": families.cyclic, "d": families.dihedral}
_NUMBERS = r"\(([0-9,\s]*)\)"
_EXAMPLES = "Examples: S4, C3 x D5, S4 wr S3, S49^16, grid(28, 28), 1, or cycles such as (0 1 2), (0 1)."


def group(text: str, degree: int | None = None) -> Group:
    """The group that `text` names.

    S, A, C and D act on as many nodes as their number says. "x" sets groups side by side, "^" repeats
    one, and "wr" is the wreath product. Cycles and "1" do not say how many nodes stay fixed: `degree` does.

    >>> group("S100 x S107").degree, group("S4 wr S3").order
    (207, 82944)
    >>> group("(0 1 2), (0 1)", degree=4).generators
    [[1, 2, 0, 3], [1, 0, 2, 3]]
    """
    if not isinstance(text, str):
        raise TypeError(f"text is {reprlib.repr(text)}; pass a string, or give generators to Group.")
    parser = _Parser(text)
    G = parser.product(depth=0)
    if not parser.take(r"\Z"):
        parser.fail("'x', 'wr' or the end")
    if degree is None or require_degree(whole_number(degree, "degree")) == G.degree:
        return G
    if G.degree < degree and not re.search(r"[^0-9(),\s]", text):
        return Group.trusted(Action(degree, G.action.moves))
    hint = f" Add ' x 1^{degree - G.degree}' to leave the last ones fixed." if G.degree < degree else ""
    raise ValueError(f"the group {reprlib.repr(text)} acts on {G.degree} nodes, not on {degree}.{hint}")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position, self.factors = text, 0, 0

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

    def product(self, depth: int) -> Group:
        factors = [self.wreath(depth)]
        degree = factors[0].degree
        while self.take("[x×]"):
            factors.append(self.wreath(depth))
            degree = require_degree(degree + factors[-1].degree)
        return factors[0] if len(factors) == 1 else families.direct_product(*factors)

    def wreath(self, depth: int) -> Group:
        G = self.power(depth)
        while self.take("wr|≀"):
            depth += 1
            top = self.power(depth)
            self.count_factors(len(G.action.moves) * (top.action.orbit_count - 1))
            G = families.wreath_product(G, top)
        return G

    def power(self, depth: int) -> Group:
        G = self.atom(depth)
        if not self.take(r"\^"):
            return G
        copies = whole_number(_number((self.take("([0-9]+)") or self.fail("a number"))[1]), "a power")
        if not G.action.moves:
            return families.trivial(G.degree * copies)
        self.count_factors(len(G.action.moves) * copies // 2)
        text = G.text and (f"({G.text})^{copies}" if " " in G.text or "^" in G.text else f"{G.text}^{copies}")
        return Group.trusted(families.direct_product(*[G] * copies).structure, text=text)

    def atom(self, depth: int) -> Group:
        if depth > MAX_NESTING:
            raise TooLargeError(f"the group's text is nested more than {MAX_NESTING} deep; flatten it.")
        self.count_factors(1)
        if match := self.take("([SACD])_?([0-9]+)"):
            return _FAMILIES[match[1].lower()](
                whole_number(_number(match[2]), f"the size in {match[0].strip()}")
            )
        if match := self.take(rf"grid\s*{_NUMBERS}"):
            return families.grid_shifts(*_numbers(match[1]))
        if self.take("1(?![0-9])"):
            return families.trivial(1)
        if self.take(f"(?={_NUMBERS})"):
            return self.generators()
        if self.take(r"\("):
            G = self.product(depth + 1)
            return G if self.take(r"\)") else self.fail("')'")
        return self.fail("a group")

    def generators(self) -> Group:
        generators = [self.cycles()]
        while self.take("[,;]"):
            generators.append(self.cycles())
        last = max((point for cycles in generators for cycle in cycles for point in cycle), default=0)
        return Group.trusted(Action(require_degree(last + 1), tuple(map(Move.of_cycles, generators))))

    def cycles(self) -> list[list[int]]:
        cycles = []
        while match := self.take(_NUMBERS):
            cycles.append(_numbers(match[1]))
        return cycles or self.fail("a cycle")

    def count_factors(self, count: int) -> None:
        self.factors += count
        if self.factors > MAX_FACTORS:
            raise TooLargeError(f"the group's text has over {MAX_FACTORS:,} factors; use symtheory.young.")


def _number(digits: str) -> int:
    if len(digits) > 18:
        raise TooLargeError(f"the number {digits[:18]}... in the group's text is too large.")
    return int(digits)


def _numbers(text: str) -> list[int]:
    return [_number(digits) for digits in re.findall("[0-9]+", text)]

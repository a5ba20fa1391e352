"""The mean of a character over its group, by the quadrature that suits both."""

import math
from functools import partial

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array
from symtheory.groups import SO, SU, CompactGroup, Group, O, U
from symtheory.groups.compact.products import OuterProduct, ProductGroup
from symtheory.groups.finite import is_finite
from symtheory.groups.permutations.structures.recognition import recognise
from symtheory.reps.counting.quadrature import ByClasses, ByCycleTypes, Primitive, Quadrature, require_few
from symtheory.reps.counting.residues import Residues
from symtheory.reps.counting.weyl import Orthogonal, Unitary
from symtheory.reps.rules.combined import Outer, Tensor, without_channels
from symtheory.reps.rules.powers import Power, Symmetric, primitives, rebuilt
from symtheory.reps.rules.primitive import Sign, defining
from symtheory.reps.rules.rule import Defining, Rule
from symtheory.reps.rules.specht import Specht
from symtheory.reps.rules.traces import Traces

MAX_WORK = 10**8
"""Products of residues in one count. They take some ten seconds."""

MAX_ELEMENTS = 200_000


def linear_maps(phi: Rule, psi: Rule) -> int:
    """(χ_ψ|χ_φ). Real characters need no conjugate."""
    whole = Tensor(phi.group, phi, psi)
    modulus, weights, traces = _prepared(whole)
    return int((weights * traces(whole)).sum() % modulus)


def polynomial_maps(phi: Rule, psi: Rule, degree: int) -> list[int]:
    """(χ_ψ|χ_Sym^j φ) for each j up to a degree."""
    modulus, weights, traces = _prepared(Tensor(phi.group, Symmetric(phi.group, phi, degree), psi))
    weights = weights * traces(psi) % modulus
    return [int((weights * values).sum() % modulus) for values in traces.symmetric_powers(phi, degree)]


def _work(rule: Rule) -> int:
    """Return about how many products a rule's character takes at one element."""
    inner = sum(map(_work, dict.fromkeys(rule.pieces)))
    if isinstance(rule, Power):
        return min(rule.degree, rule.base.dimension) * (rule.degree + inner) + 1
    return inner + 1


def _prepared(rule: Rule) -> tuple[int, Array, Traces]:
    long_residues = (1 + rule.dimension.bit_length() // 256) ** 2  # each product of these counts as several
    most = min(MAX_ELEMENTS, MAX_WORK // (_work(rule) * long_residues))
    if not most:
        raise TooLargeError("the degree is too high for this dimension")
    found = _quadrature(rule, most)
    residues = Residues.above(rule.dimension, found.level)
    weights, primitive = found.evaluate(residues)
    return residues.modulus, weights, Traces(primitive, residues.modulus)


def _quadrature(rule: Rule, most: int) -> Quadrature:
    G, made_of = rule.group, primitives(rule)
    found: Quadrature
    if factors := _factors(G, made_of):
        found = _Product(rule, factors, most)
    elif isinstance(G, SO | O):
        found = Orthogonal(G, rule, most)
    elif isinstance(G, U | SU):
        found = Unitary(G, rule, most)
    elif isinstance(G, Group) and all(each.is_natural or isinstance(each, Sign | Specht) for each in made_of):
        found = ByCycleTypes(G._structure, rule, most)
    elif len(made_of) == 1 and isinstance(G, Group) and (points := made_of[0].points) and not points.signed:
        found = ByCycleTypes(recognise(points.action), rule, most)  # only the image of the group matters
    elif is_finite(G):
        found = ByClasses(G)
    else:
        raise TooLargeError(f"the characters of {G} are not known")
    require_few(found.size, most)
    return found


def _factors(G: CompactGroup, made_of: list[Rule]) -> tuple[CompactGroup, CompactGroup] | None:
    """Return the two factors of a group, if each primitive rule is made of a character of either."""
    outers = [each for each in made_of if isinstance(each, Outer)]
    if isinstance(G, ProductGroup):
        is_split = all(isinstance(each, Outer | Defining | Sign) for each in made_of)
        return (G.left, G.right) if is_split else None
    if len(outers) == len(made_of) and len({each.left.group.degree for each in outers}) == 1:
        return outers[0].left.group, outers[0].right.group
    return None


class _Product(Quadrature):
    """All pairs of elements of the two factors' quadratures."""

    def __init__(self, rule: Rule, factors: tuple[CompactGroup, CompactGroup], most: int) -> None:
        self._sides = {each: _sides(each) for each in primitives(rule)}
        self._quadratures = [
            _quadrature(rebuilt(rule, G, partial(self._side, side)), most) for side, G in enumerate(factors)
        ]
        self.size = math.prod(each.size for each in self._quadratures)
        self.level = math.lcm(*(each.level for each in self._quadratures))

    def _side(self, side: int, rule: Rule) -> Rule:
        return self._sides[rule][side]

    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        weights, primitive = zip(*(each.evaluate(residues) for each in self._quadratures), strict=True)
        traces = [Traces(each, residues.modulus) for each in primitive]

        def trace(rule: Rule, k: int) -> Array:
            left, right = (traces[side](self._side(side, rule), k) + 0 * weights[side] for side in (0, 1))
            if isinstance(rule, Sign) and isinstance(G := rule.group, OuterProduct):
                left, right = left ** (G.right.degree % 2), right ** (G.left.degree % 2)
            return (np.add if isinstance(rule, Defining) else np.multiply).outer(left, right).ravel()

        return np.multiply.outer(*weights).ravel() % residues.modulus, trace


def _sides(rule: Rule) -> tuple[Rule, ...]:
    """Return the rule of each factor from which a primitive rule of a product is made."""
    if isinstance(rule, Outer):
        return rule.left, rule.right
    assert isinstance(rule.group, ProductGroup)
    return tuple(map(Sign if isinstance(rule, Sign) else defining, (rule.group.left, rule.group.right)))


def is_lazy(rule: Rule) -> bool:
    """Test whether a rule's character is known without matrices that may be large. Channels do not count."""
    rule = without_channels(rule)[0]
    return isinstance(rule, Tensor | Power | Specht) or any(map(is_lazy, rule.pieces))

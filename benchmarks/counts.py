"""Counts from characters."""

import shutil
from collections.abc import Callable, Iterator

import numpy as np

import symtheory as st
from benchmarks.algebra import MATHIEU_11, gap_seconds
from benchmarks.timing import Row, duration, faster, refusal, seconds, under

MATHIEU_24 = (
    f"({' '.join(map(str, range(23)))}), (2 16 9 6 8)(3 12 13 18 4)(7 17 10 11 22)(14 19 21 20 15), "
    "(0 23)(1 22)(2 11)(3 15)(4 17)(5 9)(6 19)(7 13)(8 20)(10 16)(12 21)(14 18)"
)
NAMES = {MATHIEU_11: "M11", MATHIEU_24: "M24"}

# GAP needs the classes and their power maps, but no irreducibles. Newton's identities give the symmetric powers.
GAP_COUNTS = """
    chi := NaturalCharacter(G);; T := UnderlyingCharacterTable(chi);; sizes := SizesConjugacyClasses(T);;
    p := List([1 .. 10], k -> List(ConjugacyClasses(T), c -> NrMovedPoints(G) - NrMovedPoints(Representative(c)^k)));;
    h := [List(sizes, s -> 1)];;
    for j in [1 .. 10] do Add(h, List([1 .. Length(sizes)],
        c -> Sum([1 .. j], k -> p[k][c] * h[j + 1 - k][c]) / j)); od;
    List(h, row -> Sum([1 .. Length(sizes)], c -> sizes[c] * row[c] * p[1][c]) / Size(G))"""


def _against_gap(title: str, text: str, work: Callable[[st.Group], object], call: str) -> Row:
    """Both sides start from bare generators. GAP is told to look for a symmetric group, whose classes it knows."""
    call = f"IsNaturalSymmetricGroup(G);; {call}"
    generators, name = st.group(text).generators, f"{title}, {NAMES.get(text, text)}"
    ours = seconds(lambda: work(st.Group(generators)), 3)
    if shutil.which("gap") is None:
        return Row(name, duration(ours), "GAP is not installed")
    theirs = gap_seconds(generators, call)
    if theirs < 2:  # a longer run hardly varies
        theirs = min(theirs, gap_seconds(generators, call), gap_seconds(generators, call))
    return faster(name, ours, "GAP", theirs, 2 if theirs > 0.1 else None)


def _counts(G: st.CompactGroup) -> None:
    phi = st.Representation(G)
    st.polynomial_dimensions(phi, degree=10)
    for power in (phi.tensor_power(5), phi.symmetric_power(5), phi.exterior_power(5), phi.harmonics(5)):
        st.character_inner_product(power)


def _series(G: st.Group) -> object:
    return st.molien_series(G, st.Representation.trivial(G))


def rows() -> Iterator[Row]:
    builders = {
        text: lambda text=text: st.group(text)
        for text in ("S207", "S49^16", "S10 wr S10", "grid(28, 28)", "O(12)", "S16 outer O(3)")
    }
    builders["207 nodes in 9 unequal clusters"] = lambda: st.young(
        np.repeat(range(9), [2, 5, 9, 14, 21, 27, 33, 44, 52])
    )
    for name, build in builders.items():
        yield under(
            f"polynomials to degree 10, and four fifth powers, {name}",
            seconds(lambda b=build: _counts(b()), 3),
            1,
        )
    for text in ("S20", "S30", "S4 wr S3", "S5 wr S5", "A6 wr C6", MATHIEU_24, "grid(28, 28)", "D500"):
        yield _against_gap(
            "polynomials to degree 10", text, lambda G: st.polynomial_dimensions(G, degree=10), GAP_COUNTS
        )
    for text in ("S20", "S4 wr S3", MATHIEU_11, MATHIEU_24, "C60"):
        yield _against_gap("Molien series", text, _series, "MolienSeries(NaturalCharacter(G))")
    yield refusal("the Molien series of S207", "import sympy", "st.molien_series(st.symmetric(207))")

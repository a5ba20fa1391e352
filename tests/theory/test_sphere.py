"""Polynomial models, and the parts of the kernel's formula that are exact."""

import math
from itertools import product

import numpy as np
import pytest
import sympy
from scipy import special

import symtheory as st
from symtheory.reps.elements import output_components
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.sphere.harmonics import eigenvalues, equivariant_harmonics
from tests import brute
from tests.commands import run

K, R = st.kernels, st.Representation
NTK = st.Tied(0.05, kernel=K.NeuralTangent(2))


def random_model(d, k, degree=4, seed=0):
    rng, x = np.random.default_rng(seed), sympy.symbols(f"x:{d}")

    def term():
        return rng.normal() * math.prod(x[i] for i in rng.integers(d, size=rng.integers(degree + 1)))

    return st.PolynomialModel([sum(term() for _ in range(8)) + (x[i % d] + 1) ** 2 for i in range(k)], x)


def sphere_rule(d, count=5):
    """A product rule that integrates polynomials of degree up to 2 count − 1 exactly."""
    angles = np.arange(2 * count) * np.pi / count
    points, weights = np.column_stack([np.cos(angles), np.sin(angles)]), np.ones(2 * count)
    for size in range(3, d + 1):
        heights, own = special.roots_gegenbauer(count, (size - 2) / 2)
        points = np.vstack([np.column_stack([points * (1 - t**2) ** 0.5, t + 0 * weights]) for t in heights])
        weights = np.outer(own, weights).ravel()
    return d**0.5 * points, weights / weights.sum()


def test_a_model_is_its_polynomials():
    x = sympy.symbols("a b c")
    polynomials = [(x[0] - sympy.sqrt(2) * x[2]) ** 3 / 3 + sympy.pi, 0, sympy.Poly(x[1] * x[0], *x)]
    model, X = st.PolynomialModel(polynomials, x), brute.random_matrix((4, 3))
    expected = np.column_stack(
        [(X[:, 0] - 2**0.5 * X[:, 2]) ** 3 / 3 + np.pi, 0 * X[:, 0], X[:, 0] * X[:, 1]]
    )
    assert model(X) == pytest.approx(expected)
    assert st.PolynomialModel(sympy.Matrix([*polynomials[:2], x[1] * x[0]]), x)(X) == pytest.approx(expected)


@pytest.mark.parametrize(
    "bad", ["x0 + 1", ["x0"], *map(sympy.sympify, ["sin(x0)", "1/x0", "y*x0", "I*x0", "x0**13", "oo"])]
)
def test_what_is_no_polynomial_is_refused(bad):
    with pytest.raises((ValueError, TypeError), match="polynomial"):
        st.PolynomialModel(bad, sympy.symbols("x:3"))


S23, C3H = st.group("S2 x S3"), st.point_group("C3h")


@pytest.mark.parametrize(
    "Q",
    [
        st.Projection(S23),
        st.Projection(S23).channels(1, 2),
        st.Projection(S23, R.trivial(S23, 2)),
        st.Projection(S23, R.sign(S23)),
        st.Projection(st.cyclic(5)),
        st.Projection(C3H, C3H.symmetric_power(2)),
    ],
)
def test_the_norms_are_integrals_over_the_sphere(Q):
    model, (X, weights) = random_model(*Q.shape), sphere_rule(Q.shape[0])
    symmetric = st.symmetrise(model, Q)(X)
    for values, found in zip(
        (symmetric, model(X) - symmetric), PolynomialTarget(model, Q).norms, strict=True
    ):
        by_part = [weights @ ((values @ part.embedding) ** 2).sum(axis=1) for part in output_components(Q)]
        assert found.sum(axis=1) == pytest.approx(by_part, abs=1e-9)


def test_the_norms_split_by_degree_as_least_squares_does():
    model, (X, weights) = random_model(4, 1), sphere_rule(4)
    roots, fitted = weights[:, None] ** 0.5, []
    for degree in range(model.degree + 1):
        powers = [each for each in product(range(5), repeat=4) if sum(each) <= degree]
        design = roots * np.prod(X[:, None] ** np.array(powers), axis=2)
        fitted.append(((design @ np.linalg.lstsq(design, roots * model(X), rcond=1e-10)[0]) ** 2).sum())
    assert PolynomialTarget(model, model.projection(None)).norms[0][0] == pytest.approx(np.diff([0, *fitted]))


@pytest.mark.parametrize("kernel", [K.RBF(2), K.Matern(2), K.Polynomial(3), K.NeuralTangent(1)], ids=str)
def test_a_harmonic_is_an_eigenfunction(kernel):
    X, weights = sphere_rule(3, 150)
    point = np.array([[1.0, 1.0, 1.0]])
    for degree, values in enumerate([1 + 0 * X[:, 0], X[:, 0], X[:, 0] * X[:, 1], X.prod(axis=1)]):
        assert eigenvalues(kernel, 3).values[degree] == pytest.approx(
            kernel(point, X) @ (weights * values), abs=1e-5
        )


@pytest.mark.parametrize(
    "text", ["D6", "C5", "S3 x S4", "S7", "S7 x S2 x 1", "A8", "S3 wr S4", "O(6)", "S4 outer O(3)"]
)
def test_the_counts_of_harmonics_add_up_to_the_inner_product(text):
    Q = st.Projection(st.group(text))
    counts, parts = equivariant_harmonics(Q, 4), output_components(Q)
    for j in range(4):
        total = counts[:, j] @ [part.multiplicity for part in parts]
        assert total == st.character_inner_product(Q.phi.harmonics(j), Q.psi)
        if parts[0].is_trivial:
            assert counts[0, j] == st.character_inner_product(Q.phi.harmonics(j), R.trivial(Q.group))


def test_what_a_group_cannot_fit_is_the_exact_floor():
    x = sympy.symbols("x:207")
    model = st.PolynomialModel([x[i] + x[i] * x[i - 1] for i in range(207)], x)
    found = st.predict(model, st.symmetric(207), 10**6, NTK)
    # The mean of xᵢ xⱼ over the 206 other nodes has a 206th of its squared norm, which is d / (d + 2).
    assert found.bias == pytest.approx(207 * 207 / 209 * 205 / 206, rel=1e-5)
    assert found.is_approximate
    assert "approximate" in repr(found)


def test_variables_with_the_nodes_names_are_matched_by_name():
    a, b, c, d, e = sympy.symbols("a b c d e")
    mirror = st.group("(0 1)", 5).named("abcde")
    model = st.PolynomialModel(a * b + c, [c, d, a, e, b])
    assert st.predict(model, mirror, math.inf, NTK).bias < 1e-6
    assert st.predict(model, st.group("(0 1)", 5), math.inf, NTK).bias > 0.4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, G: st.predict(st.LinearModel(np.eye(6)), G, 50, NTK, approximate=True), "Gaussian inputs"),
        (lambda m, G: st.predict(m, G, sympy.Symbol("n"), NTK), "number for n"),
        (lambda m, G: st.predict(m, None, 27, st.Tied(kernel=K.Polynomial(2))), "as many equations"),
        (
            lambda m, G: st.predict(m, st.symmetric(6), 5, st.Tied(1e-3, kernel=K.Polynomial(3))),
            "approximation",
        ),
        (lambda m, G: st.predict(m, G, 10**14, st.Tied(kernel=K.NeuralTangent(2))), "higher degrees"),
        (lambda m, G: st.predict(random_model(4, 4), st.cyclic(4), 50, NTK), "5 inputs"),
        (lambda m, G: st.predict(m, G, 50, st.Augmented(2)), "has none"),
    ],
)
def test_no_number_is_given_outside_the_formulas_reach(call, message):
    with pytest.raises(st.NoClosedForm, match=message):
        call(random_model(6, 6), st.cyclic(6))


def test_a_polynomial_model_goes_through_the_studies_and_their_files():
    model, groups = random_model(6, 6, degree=2), [None, st.cyclic(6), st.group("A6"), st.symmetric(6)]
    result = st.verify(model, groups, [20, 40], NTK, trials=6, rng=0)
    loaded = st.load(result.save("result.json"))
    assert loaded.estimator == NTK
    assert loaded.at(500).table.equals(result.at(500).table)
    assert len(result.plot().get_xticklabels()) == 4  # A6 and S6 have the same linear maps, but no others
    n = st.crossover(model, None, st.cyclic(6), NTK)
    assert n.is_approximate
    before, after = st.predict(model, st.cyclic(6), [math.floor(n), math.ceil(n)], NTK).gain
    assert before > 0 > after
    best = st.tradeoff(model, st.best_conjugates(model, st.dihedral(6), 40, NTK), 40, NTK)
    every = st.tradeoff(model, st.subgroups(st.dihedral(6), conjugates=True), 40, NTK)
    assert best.table.risk.min() == pytest.approx(every.table.risk.min())
    with pytest.raises(TypeError, match="needs a LinearModel"):
        st.best_symmetry(model, 40)


def test_a_seed_gives_one_result_for_any_workers_and_no_formula_is_called(monkeypatch):
    monkeypatch.delattr(PolynomialTarget, "norms")
    model, estimator = random_model(5, 5), st.Augmented(2, 0.1, kernel=K.RBF(2))
    runs = [
        st.simulate(model, st.cyclic(5), 10, estimator, trials=25, rng=0, workers=count) for count in (1, 2)
    ]
    assert runs[0] == runs[1]


def test_test_rows_measure_what_the_matrices_do():
    covariance = brute.random_covariance(4)
    model = st.LinearModel(
        brute.random_matrix((4, 4)), input_covariance=covariance, noise_covariance=covariance / 4
    )
    # A short length makes the kernel linear, since the ridge then holds its constant at 0.
    kernel = K.Polynomial(1, length=1e-3)
    by_rows = st.simulate(model, st.cyclic(4), 20, st.Tied(1e6, kernel=kernel), trials=1000, rng=0)
    by_matrices = st.simulate(model, st.cyclic(4), 20, st.Tied(4), trials=50_000, rng=1)
    for name in ("bias", "variance", "risk", "gain"):
        assert abs(brute.z_score(getattr(by_rows, name), getattr(by_matrices, name).mean)) < 4.5, name


@pytest.mark.parametrize(
    "options",
    [
        ["--subgroups", "C6", "--kernel", "ntk"],
        ["--group", "S3 outer O(2)", "--kernel", "polynomial", "--degree", 2],
        ["--degree", 2],
    ],
)
def test_the_commands_take_a_kernel_and_a_degree(options):
    found = run("verify", *options, "--ridge", 0.05, "-n", 40, "--trials", 60, "--json")
    assert found["verdict"] == "approximate"
    assert all(abs(row["deviation"]) < 0.2 for row in found["rows"])
    assert "takes over" in run("tradeoff", *options, "--ridge", 0.05, "-n", 40, draws="ntk" in options)

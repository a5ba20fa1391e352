import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

import symtheory as st
from symtheory.learning.conjugates import BestConjugates
from symtheory.learning.ranking import by_risk, compared
from tests import brute
from tests.linear_data import CHAIN, THETA, error, sample


def test_the_choice_moves_with_the_sample_size():
    theta = np.eye(8) + 0.1 * st.Projection(CHAIN["halves"])(THETA) + 0.015 * brute.random_matrix((8, 8), 1)
    assert [st.SymmetrySelector(CHAIN).fit(*sample(theta, n)).best_ for n in (200, 20_000)] == [
        "halves",
        "none",
    ]


@pytest.mark.parametrize(
    ("cv", "splitter", "estimators"),
    [
        (None, KFold(10), ["tied"]),
        (4, KFold(4), ["tied", "relaxed"]),
        (TimeSeriesSplit(3), TimeSeriesSplit(3), ["projected"]),
    ],
)
def test_the_table_holds_the_cross_validated_errors(cv, splitter, estimators):
    X, Y = sample(THETA, 40)
    selector = st.SymmetrySelector(CHAIN, cv=cv, estimator=estimators).fit(X, Y)
    table = selector.table_
    models = [
        st.EquivariantRegressor(CHAIN[row.group], estimator=row.estimator) for row in table.itertuples()
    ]
    errors = -np.array(
        [cross_val_score(m, X, Y, cv=splitter, scoring="neg_mean_squared_error") for m in models]
    )
    assert len(table) == 3 * len(estimators)
    assert_allclose(table[["risk", "stderr"]].T, [errors.mean(axis=1), stats.sem(errors, axis=1)])
    assert_allclose(table.excess_stderr, stats.sem(errors - errors[0], axis=1), atol=1e-12)
    assert table.risk.is_monotonic_increasing
    assert_allclose(selector.predict(X), models[0].fit(X, Y).predict(X))
    assert selector.plot().containers


def test_a_lead_within_its_error_is_a_tie():
    folds, wobble = np.array([1.0, 5, 9, 3]), np.array([1, -1, 1, -1]) * 3**0.5  # its standard error is 1
    table = compared(np.array([folds + wobble + 2.1, folds + wobble + 1.9, folds, folds]), 3, np.ones(4))
    assert table.is_tie.tolist() == [False, True, True, False]
    assert by_risk(table.risk.to_numpy(), [1, 1, 3, 2], np.zeros(4, bool)) == [3, 2, 1, 0]


@pytest.mark.parametrize("estimator", [st.Soft(1), st.Relaxed(0)], ids=str)
def test_a_fit_that_lets_go_of_its_symmetry_does_not_win_for_it(estimator):
    X, Y = sample(THETA, 60)
    selector = st.SymmetrySelector({"all": CHAIN["all"], "none": None}, estimator=estimator, cv=3).fit(X, Y)
    assert (selector.best_, selector.table_.is_tie[1]) == ("none", True)


def test_weighted_rows_count_as_repeated_ones_in_the_table():
    (X, Y), counts, folds = sample(THETA, 24), np.arange(24) % 5, np.arange(24) // 8
    selector, rows = st.SymmetrySelector(CHAIN, ridge=1), np.repeat(np.arange(24), counts)
    weighted = selector.fit(X, Y, groups=folds, sample_weight=counts).table_[["risk", "stderr"]]
    assert_allclose(weighted, selector.fit(X[rows], Y[rows], groups=folds[rows]).table_[["risk", "stderr"]])


def test_ties_and_progress_are_reported():
    steps, candidates = [], CHAIN | {"again": CHAIN["halves"]}
    selector = st.SymmetrySelector(candidates, cv=5, progress=lambda *step: steps.append(step))
    assert selector.fit(*sample(THETA, 60)).ties_ == [("again", "tied")]
    assert steps == [(done, 20) for done in range(1, 21)]


def test_repeated_frames_do_not_leak():
    X, Y = (np.repeat(part, 5, axis=0) for part in sample(np.eye(8), 10, sigma=1))
    shuffle, options = np.random.default_rng(0).permutation(50), {"ridge": 0.1}
    shuffled = st.SymmetrySelector(CHAIN, cv=KFold(10, shuffle=True, random_state=0), **options)
    assert shuffled.fit(X, Y).best_ != "none"
    assert shuffled.set_params(rows="independent").fit(X, Y).best_ == "none"
    assert st.SymmetrySelector(CHAIN, **options).fit(X, Y).best_ != "none"
    assert (
        st.SymmetrySelector(CHAIN, **options).fit(X[shuffle], Y[shuffle], groups=shuffle // 5).best_ != "none"
    )


def test_a_search_never_sees_the_rows_that_score_it():
    X, Y = np.random.default_rng(0).standard_normal((2, 12, 8))
    sizes = []

    def luckiest(X, Y, **_):
        sizes.append(len(X))
        shuffles = [st.young(np.random.default_rng(seed).permutation(8) // 2) for seed in range(5)]
        best = min(shuffles, key=lambda G: error(st.EquivariantRegressor(G, ridge=0).fit(X, Y), X, Y))
        return {"lucky": best, "again": best} if len(sizes) < 4 else {}

    selector = st.SymmetrySelector(searches=[luckiest], ridge=0, cv=3).fit(X, Y)
    table, found = selector.table_.set_index("group"), selector.found_in_folds_["lucky"]
    errors = [
        error(st.EquivariantRegressor(G, ridge=0).fit(X[kept], Y[kept]), X[held], Y[held])
        for G, (kept, held) in zip(found, KFold(3).split(X), strict=True)
    ]
    assert (sizes, found[2], set(table.index)) == ([12, 8, 8, 8], None, {"lucky", "trivial"})
    assert table.risk["lucky"] == pytest.approx(np.mean(errors))
    assert table.stability["lucky"] == sum(selector.symmetries_["lucky"] == G for G in found) / 3


def conjugates_in(G):
    lattice = st.SubgroupLattice(G)
    return BestConjugates(dict(zip(lattice.names, lattice.representatives, strict=True)), G)


def test_the_best_conjugate_is_found_however_the_nodes_are_numbered():
    X, Y = sample(np.diag([1.0, 2, 1, 2]), 30)
    risks = []
    for order, orbits in [([0, 1, 2, 3], [[0, 2], [1, 3]]), ([0, 2, 3, 1], [[0, 1], [2, 3]])]:
        selector = st.SymmetrySelector(searches=[conjugates_in(st.symmetric(4))], cv=3).fit(
            X[:, order], Y[:, order]
        )
        assert selector.symmetries_[selector.best_].orbits == orbits
        assert selector.describe().stability.agreement == selector.table_.stability[0] == 1
        risks.append(selector.table_.risk)
    assert_allclose(*risks)


@pytest.mark.parametrize(("outputs", "channels"), [(4, 1), (1, 2)])
def test_the_best_conjugate_has_the_least_error_of_its_class(outputs, channels):
    X, Y = sample(brute.random_matrix((4 * channels, outputs)), 25)
    X, lattice = X + np.arange(4 * channels) ** 2, st.SubgroupLattice(st.symmetric(4))
    found = conjugates_in(st.symmetric(4))(X, Y, groups=None, in_channels=channels, out_channels=1)

    def training_error(G):
        return error(st.EquivariantRegressor(G, ridge=0, in_channels=channels).fit(X, Y), X, Y)

    for index, name in enumerate(lattice.names):
        assert training_error(found[name]) == pytest.approx(
            min(map(training_error, lattice.conjugates(index)))
        )


@pytest.mark.parametrize(
    ("options", "n", "message"),
    [
        ({}, 1, "only 1 sample"),
        ({"cv": 5}, 4, "only 4 samples"),
        ({"estimator": ["tied"] * 2}, 9, "of its own"),
    ],
)
def test_bad_selections_are_refused(options, n, message):
    with pytest.raises(ValueError, match=message):
        st.SymmetrySelector(CHAIN, **options).fit(*sample(THETA, n))

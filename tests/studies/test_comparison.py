"""Every result that ranks symmetries behaves alike, and takes its arguments in the same forms."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symtheory as st
from tests import brute
from tests.commands import run
from tests.linear_data import CHAIN, THETA, sample

MODEL, (X, Y) = st.LinearModel(THETA), sample(THETA, 80)
LISTED = [None, CHAIN["halves"], CHAIN["all"]]
RESULTS = {
    "tradeoff": lambda: st.tradeoff(MODEL, LISTED, np.geomspace(20, 2000, 3)),
    "verification": lambda: st.verify(MODEL, LISTED, np.array([20, 40]), trials=50, rng=0),
    "selection": lambda: st.load(st.SymmetrySelector(LISTED).fit(X, Y).save("select.json")),
    "curves": lambda: st.learning_curves(X, Y, LISTED, np.array([20, 40])),
    "diagnosis": lambda: st.diagnose(X, Y, LISTED),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_best_plot_save_and_latex(kind):
    result = RESULTS[kind]()
    best = result.best if isinstance(result.best, str) else result.best[20][0]
    assert best == "S4 x S4"
    assert all(name in result.latex() and name in repr(result) for name in ("trivial", "S4 x S4", "S8"))
    assert result.plot().has_data()
    loaded = st.load(result.save("result.json"))
    assert (type(loaded), loaded.best) == (type(result), result.best)
    pd.testing.assert_frame_equal(loaded.table, result.table)
    assert len(pd.read_csv(result.save("result.csv"))) == len(result.table)


def test_python_saves_what_the_command_saves():
    frames = [pd.DataFrame(values, columns=list("abcdefgh")) for values in (X, Y)]
    for frame, path in zip(frames, ["X.csv", "Y.csv"], strict=True):
        frame.to_csv(path, index=False)
    run("select", "X.csv", "Y.csv", "--group=S4 x S4", "--estimator=tied", "--out=fit")
    selector = st.SymmetrySelector([st.trivial(8), *LISTED[1:]]).fit(*frames)
    ours, theirs = st.load(selector.save("select.json")), st.load("fit/select.json")
    pd.testing.assert_frame_equal(ours.table, theirs.table)
    assert (ours.inputs["nodes"], ours.baselines) == (theirs.inputs["nodes"], pytest.approx(theirs.baselines))
    models = st.load_model(selector.best_estimator_.save("model.npz")), st.load_model("fit/model.npz")
    assert_allclose(*(model.theta for model in models), atol=1e-12)
    assert models[0].inputs == models[1].inputs


def test_a_diagnosis_without_estimates_draws_its_misfit():
    walks = X.cumsum(axis=0)
    found = st.load(st.diagnose(walks[:-5], walks[5:], LISTED).save("diagnosis.json"))
    assert found.best is None
    assert "diagnosis.png" in run("plot", "diagnosis.json", draws=True)
    assert [bar.get_height() for bar in found.plot().patches] == list(found.misfit.values())


def test_none_is_the_trivial_group():
    G, nothing = CHAIN["all"], st.trivial(8)
    assert st.predict(MODEL, None, 20) == st.predict(MODEL, nothing, 20)
    assert st.crossover(MODEL, None, G) == st.crossover(MODEL, G, None) == st.crossover(MODEL, nothing, G)
    assert st.simulate(MODEL, None, 20, trials=10, rng=0) == st.simulate(MODEL, nothing, 20, trials=10, rng=0)
    assert st.plots.plot_lattice(st.tradeoff(MODEL, LISTED, 20)).has_data()
    assert st.describe(None, "abc").name == "no symmetry"
    assert st.load_symmetry(st.save_symmetry(None, "none.json", list("abc"))) == st.trivial(3)


def test_an_array_of_n_gives_what_each_gives():
    G, sizes = CHAIN["all"], np.array([4, 20, 100])
    assert_allclose(st.predict(MODEL, G, sizes).risk, [st.predict(MODEL, G, n).risk for n in sizes])
    assert_allclose(
        st.gain_variance(MODEL, G, n=sizes[1:]), [st.gain_variance(MODEL, G, n) for n in sizes[1:]]
    )
    assert st.simulate(MODEL, G, sizes, trials=10, rng=0)[1] == st.simulate(MODEL, G, 20, trials=10, rng=0)
    assert st.best_symmetry(MODEL, [20, 100]) == [CHAIN["halves"]] * 2
    with pytest.raises(TypeError, match=r"n holds 31\.6228; pass whole numbers"):
        st.tradeoff(MODEL, G, np.geomspace(10, 100, 3))


def test_listed_groups_get_different_names():
    swaps = [st.Group([[1, 0, 2]]), st.Group([[0, 2, 1]]), st.SO(3)]
    assert len(st.tradeoff(st.LinearModel(np.eye(3)), swaps, 20).symmetries) == 3


def test_a_vector_is_one_invariant_output():
    model, G = st.LinearModel([1, 2, 1, 2.1]), st.group("(0 2), (1 3)")
    assert st.predict(model, G, 20).bias == pytest.approx(0.1**2 / 2)
    groups = st.best_conjugates(model, st.symmetric(4), 20)
    assert all(groups[name].orbits == G.orbits for name in st.tradeoff(model, groups, 20).best[20])
    assert st.verify(model, [G], 20, trials=2000, rng=0).verdict == "agrees"


@pytest.mark.parametrize("size", [6, 9])
def test_the_best_symmetry_of_a_vector_beats_every_split_of_its_sorted_weights(size):
    theta = brute.random_matrix((size, 1))[:, 0]
    model, order, least = st.LinearModel(theta), np.argsort(theta), math.inf
    for cuts in range(2 ** (size - 1)):
        ends = [0, *(place for place in range(1, size) if cuts >> (place - 1) & 1), size]
        runs = [theta[order[start:stop]] for start, stop in pairwise(ends)]
        least = min(least, sum(len(run) * run.var() + 0.25 / (20 - size - 1) for run in runs))
    assert st.predict(model, st.best_symmetry(model, 20), 20).risk == pytest.approx(least)

import json
import math
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import symtheory as st
from symtheory import plots
from symtheory.files.io import replacing
from tests import brute

G = st.cyclic(4)
NAMES = ["=SUM(A1)", "_cost in $ and $", r"$\frac{$ a_b"]
SYMMETRIES = dict(zip(NAMES, [st.trivial(4), G, st.symmetric(4)], strict=True))
MODEL = st.LinearModel(np.eye(4) + 0.1 * brute.random_matrix((4, 4)))


@pytest.fixture(scope="module")
def result():
    return st.verify(MODEL, SYMMETRIES, [1, 4, 6, 20, 200], trials=500, rng=1)


def test_a_saved_result_is_strict_json_and_loads_whole(result):
    saved = json.loads(result.save("result.json").read_text(), parse_constant=pytest.fail)
    assert (saved["format"], saved["seed"], saved["versions"]["numpy"]) == (1, 1, np.__version__)
    loaded = st.load("result.json")
    pd.testing.assert_frame_equal(loaded.table, result.table)
    assert loaded.settings == result.settings
    assert math.inf in loaded.table.risk.tolist()
    again = st.verify(
        loaded.model,
        loaded.symmetries,
        loaded.n,
        loaded.estimator,
        trials=loaded.settings.trials,
        rng=loaded.settings.seed,
    )
    pd.testing.assert_frame_equal(again.table, result.table)


def test_format_1_keeps_opening():
    loaded = st.load(Path(__file__).parent / "data/format_1/verification.json")
    assert (loaded.verdict, loaded.n, list(loaded.symmetries)) == ("agrees", (3, 12), ["nodes", "signed"])
    assert_allclose(loaded.table.predicted, loaded.at(loaded.n).table.gain)


@pytest.mark.parametrize(
    ("model", "symmetry", "estimator"),
    [
        (st.LinearModel(sparse.eye_array(4, k=1)), G, "tied"),
        (
            st.LinearModel(np.ones((4, 2)), 2),
            st.Projection(G, st.Representation(G, [brute.rotation(np.pi / 2)])),
            st.Soft(0.2),
        ),
        (
            st.LinearModel(np.eye(4), input_covariance=brute.random_covariance(4)),
            brute.rotated(st.Representation(G)),
            "projected",
        ),
        (
            st.LinearModel(np.ones(4)),
            st.Projection(H := st.trivial(4), st.Representation.trivial(H)),
            st.Tied(ridge=1),
        ),
    ],
)
def test_any_model_and_symmetry_can_be_saved(model, symmetry, estimator):
    original = st.tradeoff(model, {"G": symmetry}, [2, 30], estimator)
    loaded = st.load(original.save("result.json"))
    pd.testing.assert_frame_equal(loaded.table, original.table)
    pd.testing.assert_frame_equal(loaded.at(loaded.n).table, original.table)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format": 2}', "upgrade"), ("[1", "not a saved result"), ('{"format": 1}', "missing")],
)
def test_other_files_are_refused(text, message):
    Path("result.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        st.load("result.json")


def test_a_csv_holds_no_formula(result):
    table = pd.read_csv(result.save("result.csv"))
    assert table.group[0] == "'=SUM(A1)"
    assert_allclose(table.predicted, result.table.predicted)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing("result.json") as scratch:
            scratch.write_text("ha")
            raise KeyboardInterrupt

    Path("result.json").write_text("whole")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


@pytest.mark.parametrize(
    "plot",
    [
        plots.plot_chain,
        plots.plot_deviations,
        plots.plot_samples,
        plots.plot_best_groups,
        plots.plot_lattice,
        plots.plot_pareto,
    ],
)
def test_plots_return_their_axes_and_keep_names_as_text(result, plot):
    _, ax = plt.subplots()
    assert plot(st.load(result.save("result.json")), ax=ax) is ax
    for ending, start in {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}.items():
        assert plots.save_figure(ax, f"figure.{ending}").read_bytes().startswith(start)
    shown = {text.get_text() for text in ax.findobj(plt.Text) if not text.get_parse_math()}
    assert shown & set(NAMES[1:])


def test_the_chain_shows_the_tables_numbers(result):
    lines = {
        line.get_linestyle(): line.get_ydata()
        for line in result.plot(20).lines
        if line.get_linestyle() != "None"
    }
    assert_allclose(
        [lines[":"], lines["--"], lines["-"]], result.table.query("n == 20")[["bias", "variance", "risk"]].T
    )


def test_the_map_and_the_front(result):
    found = result.at([20, 200]).best_group_map([1e-3, 1, 1e3])
    assert found.best.tolist() == [[2, 2], [NAMES.index(result.best[n][0]) for n in (20, 200)], [0, 0]]
    rows = st.tradeoff(MODEL, {str(H): H for H in st.subgroups(st.symmetric(4), conjugates=True)}, 20)
    unbeaten = [
        a
        for a in rows.rows
        if not any(
            b.bias <= a.bias and b.variance <= a.variance and b.risk < a.risk - 1e-12 for b in rows.rows
        )
    ]
    assert {round(row.risk, 10) for row in rows.pareto_front(20)} == {round(row.risk, 10) for row in unbeaten}


def test_the_pattern_has_a_colour_for_each_weight():
    assert len(np.unique(plots.plot_pattern(st.dihedral(6)).images[0].get_array())) == 4

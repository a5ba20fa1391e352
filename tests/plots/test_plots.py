"""Figures show the result's numbers, where a reader can see them."""

import re
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import symtheory as st
from symtheory import plots
from symtheory.plots.placement import Label
from symtheory.plots.style import wrapped

LABELS = np.random.default_rng(0).permutation(np.repeat(np.arange(4), 6))
NOISE = np.random.default_rng(1).standard_normal((24, 24))
MODEL = st.LinearModel(0.03 * st.Projection(st.young(LABELS))(NOISE * 10) + 0.02 * NOISE)
CHAIN = {
    "trivial": st.trivial(24),
    "automorphisms": st.trivial(24),
    "4 clusters": st.young(LABELS),
    "2 clusters": st.young(LABELS // 2),
    "S24": st.symmetric(24),
}
TRADEOFF_PLOTS = [plots.plot_chain, plots.plot_samples, plots.plot_lattice, plots.plot_pareto]


def blank():
    return Figure(figsize=(7.5, 5), layout="constrained").add_subplot()


def texts(ax):
    return [text.get_text().replace("\n", " ") for text in ax.findobj(plt.Text) if text.get_text()]


@pytest.fixture(scope="module")
def result():
    return st.tradeoff(MODEL, CHAIN, 30)


@pytest.fixture(scope="module")
def subgroups():
    lattice = st.SubgroupLattice(st.symmetric(5))
    model = st.LinearModel(np.eye(5) + 0.02 * NOISE[:5, :5])
    return st.tradeoff(model, dict(zip(lattice.names, lattice.representatives, strict=True)), 12)


def test_the_chain_ends_near_the_optimum_and_writes_what_it_cuts(result):
    ax, risks = plots.plot_chain(result, ax=blank()), result.table.risk
    assert risks.min() < ax.get_ylim()[1] < 3 * risks.min() < risks.max()
    assert {f"{risks.min():#.3g}", f"{risks.max():.1f}"} <= set(texts(ax))


@pytest.mark.parametrize("plot", TRADEOFF_PLOTS)
def test_equal_groups_are_drawn_once(result, plot):
    (label,) = {text for text in texts(plot(result, ax=blank())) if "automorphisms" in text}
    assert label.startswith("trivial = automorphisms")


def test_the_samples_start_near_the_peak_and_reach_the_last_crossover(result):
    ax, last = plots.plot_samples(result, ax=blank()), result.at().crossovers()[-1]
    start, end = ax.get_xlim()
    assert 24 / 2 < start < 24 < last.n < end
    assert f"{last.n:,.0f}" in texts(ax)
    legend = ax.get_legend()
    colours = {t.get_text(): h for t, h in zip(legend.get_texts(), legend.legend_handles, strict=True)}
    for band in ax.patches:
        n = round((band.get_x() * (band.get_x() + band.get_width())) ** 0.5)
        if band.get_width() > 4:
            name = " = ".join(result.at(n).best[n])
            assert plt.matplotlib.colors.same_color(band.get_facecolor(), colours[name].get_color())


@pytest.mark.parametrize("plot", [plots.plot_chain, plots.plot_samples, plots.plot_pareto])
def test_tied_winners_go_by_the_name_that_a_reader_knows(subgroups, plot):
    assert len(subgroups.best[12]) == 3  # the doubly transitive groups
    assert any("S5 (+2)" in text for text in texts(plot(subgroups, ax=blank())))


def test_the_legend_accounts_for_every_group(subgroups):
    *named, others, _ = (
        text.get_text() for text in plots.plot_samples(subgroups, ax=blank()).get_legend().get_texts()
    )
    merged = sum(int(label[:-1].partition("(+")[2]) for label in named if "(+" in label)
    assert len(named) + merged + int(others.removesuffix(" other groups")) == 19


def test_the_boxes_of_a_lattice_keep_apart_and_differ_in_colour(subgroups, result):
    ax = plots.plot_lattice(subgroups, ax=blank())
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.findobj(Label) if text.get_visible()]
    assert len(boxes) == 19
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    labels = plots.plot_lattice(result, ax=blank()).findobj(Label)
    colours = [text.get_bbox_patch().get_facecolor() for text in labels]
    assert min(np.linalg.norm(np.subtract(a, b)) for a, b in combinations(colours, 2)) > 0.05


def test_compact_groups_are_linked_by_their_equivariant_maps():
    names = ["1 x 1 x 1", "SO(2) x 1", "SO(3)", "O(3)"]
    found = st.tradeoff(st.LinearModel(np.diag([1, 1, 1.2])), {name: st.group(name) for name in names}, 20)
    ax = plots.plot_lattice(found, ax=blank())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["9", "3", "1"]
    assert sorted(tuple(line.get_ydata()) for line in ax.lines) == [(0, 1), (1, 2)]
    assert "SO(3) (+1)" in texts(plots.plot_chain(found, ax=blank()))


@pytest.mark.parametrize("plot", TRADEOFF_PLOTS)
def test_approximate_numbers_are_marked(plot):
    groups = {"none": st.trivial(3), "all": st.symmetric(3)}
    model = st.LinearModel(np.diag([1, 1.2, 1.4]))
    for estimator, is_marked in [(st.Projected(ridge=1), True), (st.Projected(), False)]:
        ax = plot(st.tradeoff(model, groups, 10, estimator, approximate=True), ax=blank())
        assert any("approximate" in text for text in texts(ax)) == is_marked


def test_the_pattern_is_sorted_into_blocks():
    image = plots.plot_pattern(st.young(LABELS), ax=blank()).images[0].get_array()
    assert len(np.unique(image[:6, 6:12])) == len(np.unique(image[18:, 12:18])) == 1
    shuffled = st.group("(0 3), (0 3 4), (0 1)(3 2)(4 5)")
    ax = plots.plot_pattern(shuffled, list("abcdef"), ax=blank())
    assert "".join(label.get_text() for label in ax.get_yticklabels()) == "adebcf"


def test_names_wrap_between_words_and_stay_text(result):
    name = "sensors_grouped_by_highway and then by direction, $x^2 + y^2$"
    assert wrapped(name, 20).split("\n") == [
        "sensors_grouped_by_",
        "highway and then by",
        "direction,",
        "$x^2 + y^2$",
    ]
    assert wrapped("word " * 100, 24).count("\n") == 4
    assert wrapped("temperature_sensor_12", 12, 1) == "temper…sor_12"
    with plots.maths():
        assert wrapped(r"$\mathbb{Z}_2 \times S_{4}$", 8, 1) == r"$\mathbb{Z}_2 \times S_{4}$"
    named = st.tradeoff(MODEL, {"$S_{24}$": CHAIN["S24"]}, 30)
    with plots.maths():
        typeset = plots.plot_chain(named, ax=blank())
    plain = plots.plot_chain(named, ax=blank())
    assert [ax.get_xticklabels()[0].get_parse_math() for ax in (typeset, plain)] == [True, False]


def test_the_selection_shows_the_winners_error_and_the_ties():
    columns = ["group", "estimator", "dimension", "risk", "stderr", "excess", "excess_stderr", "is_tie"]
    table = pd.DataFrame(
        [
            ("a", "relaxed", 6, 1.0, 0.1, 0, 0, False),
            ("a", "tied", 6, 1.01, 0.1, 0.01, 0.02, True),
            ("b", "tied", 2, 1.3, 0.2, 0.3, 0.02, False),
        ],
        columns=columns,
    )
    ax = plots.plot_selection(table, ax=blank())
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        "b, tied (2)",
        "a, relaxed (6)",
        "a, tied (6)",
    ]
    assert [0.8, 1.2] in [list(line.get_xdata()) for line in ax.lines]
    assert {"1.010", "level with the best", "± 2 SE of the error"} <= set(texts(ax))
    twice = pd.concat([table, table.tail(1).assign(group="c")])
    assert "b = c, tied (2)" in texts(plots.plot_selection(twice, ax=blank()))
    older = table.drop(columns=["estimator", "is_tie"], index=1)
    assert "level with the best" not in texts(plots.plot_selection(older, ax=blank()))


NAMES = ["=SUM(A1)", "_cost in $ and $", r"$\frac{$ a_b"]


@pytest.fixture(scope="module")
def verified():
    groups = dict(zip(NAMES, [st.trivial(4), st.cyclic(4), st.symmetric(4)], strict=True))
    return st.verify(st.LinearModel(np.eye(4) + 0.3 * NOISE[:4, :4]), groups, [1, 4, 20], trials=200, rng=1)


@pytest.mark.parametrize("plot", [*TRADEOFF_PLOTS, plots.plot_deviations, plots.plot_best_groups])
def test_plots_return_their_axes_and_keep_names_as_text(verified, plot):
    ax = Figure().add_subplot()
    assert plot(verified, ax=ax) is ax
    ax.figure.draw_without_rendering()
    shown = {text.get_text().split("\n")[0] for text in ax.findobj(plt.Text) if not text.get_parse_math()}
    assert shown & set(NAMES[1:])


def test_each_type_of_file(result):
    ax = plots.plot_pareto(result, ax=Figure().add_subplot())
    for ending, start in {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}.items():
        assert plots.save_figure(ax, f"figure.{ending}").read_bytes().startswith(start)


def test_the_chain_shows_the_tables_numbers(verified):
    lines = {line.get_linestyle(): line.get_ydata() for line in verified.plot(20, ax=blank()).lines}
    expected = verified.table.query("n == 20")[["bias", "variance", "risk"]].T
    np.testing.assert_allclose([lines[":"], lines["--"], lines["-"]], expected)


def test_the_pattern_has_a_colour_for_each_weight():
    assert len(np.unique(plots.plot_pattern(st.dihedral(6), ax=blank()).images[0].get_array())) == 4


@pytest.mark.parametrize("plot", [*TRADEOFF_PLOTS, plots.plot_best_groups])
def test_latex_gets_no_character_that_stops_it(plot, monkeypatch):
    """The backend pgf hands every text to LaTeX. Here Agg draws, so that the test needs no LaTeX."""
    groups = {"a & b": st.trivial(3), "#2": st.symmetric(3)}
    estimator = st.Projected(ridge=0 if plot is plots.plot_best_groups else 1)
    result = st.tradeoff(st.LinearModel(np.diag([1, 1.2, 1.4])), groups, 10, estimator, approximate=True)
    monkeypatch.setitem(plt.rcParams, "backend", "pgf")
    shown = " ".join(texts(plot(result, ax=blank())))
    assert r"a \& b" in shown
    assert not re.search(r"[Θ≈∞]|(?<!\\)[&#]|\\\\", shown)

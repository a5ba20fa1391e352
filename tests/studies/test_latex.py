"""The tables for papers say what the results hold, and compile."""

import math
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy

import symtheory as st
from symtheory.montecarlo.stops import Stop
from tests import DATA
from tests.linear_data import CHAIN, THETA, sample
from tests.studies.test_comparison import LISTED, MODEL, RESULTS

BOLD = r"\fontseries{b}\selectfont "
AWKWARD = r'[a_b] & 5% <i>$\input{x}$ #~^|"`-- σ ≈ −1 × S₄ ± λ⁻¹ ≀ ⊠ ⋊ Θᵀ é'


def body(text):
    """Return the cells of each row, without the commands that only set their weight and width."""
    rows = text.partition("\\midrule\n")[2].partition("\\bottomrule")[0].replace("\\addlinespace\n", "")
    rows = re.sub(r"\\rlap\{(.*?)\}\\hphantom\S*", r"\1", rows.replace(BOLD, ""))
    return [row.removesuffix(r" \\").replace(r"${}\pm{}$", " ± ").split(" & ") for row in rows.splitlines()]


def bold_rows(text):
    return [line.removeprefix(BOLD).split(" & ")[0] for line in text.splitlines() if line.startswith(BOLD)]


def simulated(*pairs):
    """Return a verification whose simulated gains are these means and errors."""
    result = st.verify(MODEL, [None], list(range(20, 20 + len(pairs))), trials=2, rng=0)
    rows = (replace(row, simulated=x, stderr=e) for row, (x, e) in zip(result.rows, pairs, strict=True))
    return replace(result, rows=tuple(rows))


def test_mathematics_in_names_is_asked_for():
    result = st.tradeoff(MODEL, {"$S_8$ & co": CHAIN["all"], "$5": None}, 20)
    assert r"\$S\_8\$ \& co" in result.latex()
    with st.plots.maths():
        assert result.latex() == result.latex(maths=True) != result.latex(maths=False)
        assert [row[0] for row in body(result.latex())] == [r"$S_8$ \& co", r"\$5"]
    text = st.tradeoff(MODEL, {AWKWARD: None}, 20).latex()
    assert r"{[}a\_b] \& 5\% \textless{}i\textgreater{}\$\textbackslash{}input\{x\}\$" in text


@pytest.mark.parametrize(
    ("pairs", "cells"),
    [
        ([(0.47515, 0.00497), (-44.04279, 0.52)], ["0.4752 ± 0.0050", r"$-$44.04\hphantom{00} ± 0.52"]),
        ([(0.0002, 0.31), (0, 0)], ["0.00 ± 0.31", "0.00 ± 0.00"]),
        ([(12345.6, 678), (1.234, 0.5)], [r"12350\hphantom{.00} ± 680", "1.23 ± 0.50"]),
        ([(7.284, math.inf), (-math.inf, math.nan)], [r"7.28 ± $\infty$", r"$-$$\infty$"]),
        ([(math.nan, math.nan), (123456.7, math.nan)], ["--", "123457"]),
        (
            [(1.9e-10, 2e-12), (4.2e11, math.nan)],
            [r"(1.900 ± 0.020)${}\times10^{-10}$", r"4.200${}\times10^{11}$"],
        ),
        (
            [(0.5, 1e-17), (3e-9, 0.25)],
            [r"0.500 ± 1.000${}\times10^{-17}$", r"0.00\hphantom{0} ± 0.25"],
        ),
    ],
)
def test_a_mean_is_rounded_to_its_error_and_the_points_line_up(pairs, cells):
    assert [row[0] for row in body(simulated(*pairs).latex(columns="simulated"))] == cells


def test_exact_values_and_digits():
    model = st.LinearModel(sympy.diag(1, sympy.Rational(4, 3)))
    text = st.tradeoff(model, st.symmetric(2), 10).latex(5, columns=["bias", "n", "group"])
    assert body(text) == [["0.055556", "10", "S2"]]


def test_the_best_rows_are_bold():
    result = st.tradeoff(MODEL, {"none": None, "a": CHAIN["halves"], "b": CHAIN["halves"]}, [8, 20])
    assert bold_rows(result.latex()) == ["a", "b"]
    selector = st.SymmetrySelector(LISTED, estimator=["tied", "soft"]).fit(*sample(THETA, 80))
    text = selector.latex()
    assert text == st.load(selector.save("select.json")).latex()
    assert bold_rows(text) == ["S4 x S4"]
    assert "cross-validated" in text


def test_columns_are_checked():
    result = RESULTS["verification"]()
    assert result.latex(columns=["simulated", "stderr"]) == result.latex(columns=["simulated"])
    with pytest.raises(
        ValueError, match=r"an entry of columns is 'gain'; choose from 'group', .*'predicted'"
    ):
        result.latex(columns=["gain"])
    with pytest.raises(ValueError, match="name at least one"):
        result.latex(columns=[])


def test_caveats_stay_whichever_columns_are_chosen():
    caveats = {
        "approximate formula": st.tradeoff(MODEL, LISTED, 40, st.Tied(1), approximate=True),
        "forecast": st.load(DATA / "format_2" / "curves.json"),
        "conjectured": st.verify(MODEL, LISTED, 40, formula=lambda *_: 1, trials=2, rng=0),
        "Interrupted (Ctrl-C)": replace(RESULTS["verification"](), stopped_by=Stop.INTERRUPT),
    }
    for caveat, result in caveats.items():
        assert caveat in result.latex(columns=["risk"])
    assert "over plain least squares" in st.load(DATA / "format_1" / "tradeoff.json").latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_kind_compiles_and_fits_a_page():
    def compiles(packages, parts):
        text = "\n\n".join(parts)
        source = (
            rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{text}\end{{document}}"
        )
        Path("tables.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
        log = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout
        assert "Output written" in log, log
        return log

    results = [make() for make in RESULTS.values()]
    assert r"Overfull \hbox" not in compiles("booktabs", [rf"\noindent{each.latex()}" for each in results])
    named = st.tradeoff(MODEL, {AWKWARD: CHAIN["halves"], "*": None}, 20).latex()
    formulas = st.tradeoff(MODEL, {"$S_4^2$ σ": CHAIN["halves"], "$σ²$": None}, 20).latex(maths=True)
    extremes = simulated((1e-300, 1e-302), (np.inf, np.nan), (1, 1e-17)).latex()
    compiles("booktabs", [named, formulas, extremes, *(each.latex(columns=each.table) for each in results)])
    N, n = sympy.symbols("N n", positive=True)
    displays = [st.character_table(st.group(name)) for name in ("A5", "C5")]
    compiles("amsmath", [f"${each.latex()}$" for each in (*displays, st.Family.dihedral(N).predict(n))])

"""A results folder holds one whole run, and a saved file with the wrong shapes is refused."""

import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import symtheory as st
from symtheory.learning.model import FittedModel
from symtheory.montecarlo.dispatch import Totals
from symtheory.montecarlo.stops import Terminated
from tests import DATA
from tests.commands import run

SAVED = DATA
CLUSTERS = "node,cluster\na,x\nb,x\nc,x\nd,y\ne,y\nf,y\n"
QUICK = ["--folds", 3, "--estimator", "tied", "--out", "fit"]
BY_CLUSTERS = ["select", "X.csv", "halves.csv", "--clusters", "clusters.csv", *QUICK]
BY_SHIFTS = ["select", "X.csv", "shifted.csv", "--group", "C6", *QUICK]


@pytest.fixture(autouse=True)
def _tables(tmp_path):
    X, noise = np.random.default_rng(0).normal(size=(2, 60, 6))
    tables = {"X": X, "halves": X * [1, 1, 1, 3, 3, 3] + noise / 9, "shifted": np.roll(X, 1, 1) + noise / 9}
    for name, values in tables.items():
        pd.DataFrame(values, columns=list("abcdef")).to_csv(f"{name}.csv", index=False)
    Path("clusters.csv").write_text(CLUSTERS)


def contents(folder="fit"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_run_replaces_all_of_the_last_and_nothing_else():
    run(*BY_CLUSTERS, "--figures", "svg", draws=True)
    run("predict", "fit/model.npz", "X.csv", "--out", "fit")
    run("curves", "X.csv", "halves.csv", "-n", 10, "--out", "fit")
    Path("fit/clusters_mine.csv").write_text(CLUSTERS)
    assert {"clusters_best.csv", "select.svg", "predictions.csv", "model.npz"} < set(contents())
    found = run(*BY_SHIFTS, "--json")
    others = {"curves.json", "curves.csv", "clusters_mine.csv", ".symtheory"}
    assert set(os.listdir("fit")) == {Path(path).name for path in found["files"]} | others
    assert st.load("fit/select.json").best == "C6"


def test_figures_of_other_results_neither_replace_nor_remove_a_runs_own():
    run(*BY_CLUSTERS, draws=True)
    before = contents()
    run("plot", SAVED / "format_2/select.json", "--out", "fit", status=2, draws=True)
    assert contents() == before
    for name in ("select", "curves"):
        run("plot", SAVED / f"format_2/{name}.json", "--out", "figures", draws=True)
    assert {"select.png", "curves.png"} < set(contents("figures"))


def test_an_interrupt_while_the_files_move_still_saves_the_run():
    run(*BY_CLUSTERS)
    unlink, interrupts = Path.unlink, [KeyboardInterrupt]

    def interrupted(path, **options):
        unlink(path, **options)
        if path.name == "select.json" and interrupts:
            raise interrupts.pop()

    with mock.patch.object(Path, "unlink", interrupted):
        run(*BY_SHIFTS, status=130)
    assert (st.load("fit/select.json").best, "model.npz" in contents()) == ("C6", True)


def test_a_file_of_ours_that_the_user_changed_is_theirs():
    run(*BY_CLUSTERS)
    Path("fit/clusters_best.csv").write_text(CLUSTERS)
    run(*BY_SHIFTS)
    assert Path("fit/clusters_best.csv").read_text() == CLUSTERS


@pytest.mark.parametrize("is_input", [True, False])
def test_a_file_in_the_way_is_kept_and_so_is_the_run(is_input):
    run(*BY_SHIFTS)
    shutil.copy("clusters.csv", "fit/clusters_best.csv")
    before, clusters = contents(), "fit/../fit/clusters_best.csv" if is_input else "clusters.csv"
    message = run("select", "X.csv", "halves.csv", "--clusters", clusters, *QUICK, status=2)
    assert ("is an input" in message) == is_input
    assert (contents(), len(os.listdir("fit"))) == (before, len(before))
    assert st.load("symtheory-results/select-1/select.json").best.startswith("clusters")


def test_a_saved_symmetry_can_be_an_input_of_the_next_run():
    run(*BY_CLUSTERS)
    before = contents()
    for targets in ("halves.csv", "shifted.csv"):
        run("select", "X.csv", targets, "--clusters", "fit/clusters_best.csv", "--group", "C6", *QUICK)
        assert contents()["clusters_best.csv"] == before["clusters_best.csv"]


def test_what_is_sure_to_be_in_the_way_is_refused_before_the_work():
    shutil.copy("X.csv", "select.csv")
    with mock.patch.object(st.SymmetrySelector, "fit", side_effect=AssertionError):
        assert "is an input" in run("select", "select.csv", "halves.csv", "--out", ".", status=2)


def test_a_failed_run_leaves_the_last_as_it_was():
    run(*BY_CLUSTERS)
    before = contents()
    with mock.patch.object(FittedModel, "save", side_effect=ValueError("the disk is full")):
        run(*BY_SHIFTS, status=2)
    assert (contents(), len(os.listdir("fit"))) == (before, len(before))


def test_a_figure_that_fails_does_not_cost_the_result():
    run(*BY_CLUSTERS, draws=True)
    with mock.patch.object(st.Selection, "plot", side_effect=ValueError("no figure")):
        run(*BY_SHIFTS, status=2, draws=True)
    assert set(contents()) == {".symtheory", "select.json", "select.csv", "model.npz", "symmetry_best.json"}
    assert st.load("fit/select.json").best == "C6"


def test_a_stop_at_any_step_leaves_no_mixture():
    run(*BY_SHIFTS)
    new = contents()
    for stop in count():
        run(*BY_CLUSTERS)
        old, steps = contents(), count()

        def stopping(step, stop=stop, steps=steps):
            def call(path, *arguments, **options):
                if path.parent.name == "fit" or Path(*arguments).parent.name == "fit":
                    assert next(steps) < stop
                return step(path, *arguments, **options)

            return call

        with mock.patch.multiple(Path, unlink=stopping(Path.unlink), replace=stopping(Path.replace)):
            try:
                run(*BY_SHIFTS, status=4)
            except AssertionError:
                break
        left = {name: content for name, content in contents().items() if not name.startswith(".")}
        whole = next(files for files in (old, new) if left.items() <= files.items())
        assert "select.json" not in left or set(left) == set(whole) - {".symtheory"}
    assert stop > len(old)


def test_the_next_run_clears_what_a_kill_left():
    run(*BY_CLUSTERS)
    before = contents()
    kill = (
        "import os, sys, symtheory.cli as cli; cli.select.draw_selection = lambda *_: os._exit(9); cli.main()"
    )
    assert subprocess.run([sys.executable, "-c", kill, *map(str, BY_SHIFTS)], check=False).returncode == 9
    assert (contents(), len(os.listdir("fit"))) == (before, len(before) + 1)
    run(*BY_CLUSTERS)
    assert sorted(os.listdir("fit")) == sorted(before)


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda saved: {"theta": saved["theta"][:-1]},
        lambda saved: {"theta": saved["theta"][None]},
        lambda saved: {"theta": saved["theta"][:, :2], "intercept": saved["intercept"][:2]},
        lambda saved: {"intercept": saved["intercept"][:1]},
        lambda saved: {"nodes": saved["nodes"][:-1]},
    ],
)
def test_a_model_with_the_wrong_shapes_is_refused(folder, edit):
    saved = dict(np.load(SAVED / folder / "model.npz"))
    np.savez("edited.npz", **saved | edit(saved))
    assert "edited.npz is not a saved model" in run("predict", "edited.npz", "X.csv", status=2)


@pytest.mark.parametrize("name", ["select", "curves", "tradeoff", "verification"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: rows[0].pop("group"),
        lambda rows: [each.pop("risk") for each in rows],
        lambda rows: rows[0].update(risk=[1, 2]),
        lambda rows: rows[0].update(group=None),
        lambda rows: rows.pop(0),
    ],
)
def test_a_result_with_the_wrong_shapes_is_refused(name, edit):
    saved = json.loads((SAVED / f"format_2/{name}.json").read_text())
    edit(saved["rows"])
    Path("edited.json").write_text(json.dumps(saved))
    assert "edited.json is not a saved result" in run("plot", "edited.json", status=2)


def test_results_from_before_the_gap_had_none():
    selection, curves = (st.load(SAVED / f"format_2/{name}.json") for name in ("select", "curves"))
    assert (selection.gap, selection.baselines, curves.gap) == (0, {}, 0)


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (Terminated, 143)])
def test_an_interrupted_verification_is_saved_beside_the_earlier_run(stop, status):
    verify, add = ["verify", "--group", "S3", "-n", 20, "--workers", 1, "--out", "fit"], Totals.add
    run(*verify, "--trials", 200)
    before = contents()

    def interrupted(totals, *finished):
        add(totals, *finished)
        raise stop

    for folder in ("fit/verify-interrupted-1", "fit/verify-interrupted-2"):
        with mock.patch.object(Totals, "add", interrupted):
            found = run(*verify, "--trials", 10**6, "--json", status=status)
        assert Path(found["files"][0]) == Path(folder, "verify.json")
        assert st.load(found["files"][0]).interrupted
        assert contents() == before

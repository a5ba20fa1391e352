import json
import signal
import subprocess
import sys
from decimal import Decimal
from math import factorial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import typer
from matplotlib.text import Text

import symtheory as st
from symtheory.cli import app
from symtheory.montecarlo.stops import ExecutorLost
from tests.commands import row, run


@pytest.fixture
def barbell():
    graph = nx.relabel_nodes(
        nx.barbell_graph(4, 0), dict(enumerate(["=a", "[red]b", "$c$", "d", "e", "f", "g", "h"]))
    )
    nx.to_pandas_edgelist(graph).to_csv("graph.csv", index=False)
    return "graph.csv"


def test_verify_without_arguments():
    text = run("verify", draws=True)
    assert all(
        line in text
        for line in ["n = 30: body parts", "n = 60: automorphisms", "n = 150: mirror", "Verdict: agrees."]
    )
    assert sorted(path.name for path in Path("symtheory-results/verify-1").glob("[!.]*")) == [
        "verify.csv",
        "verify.json",
        "verify.png",
    ]
    assert st.load("symtheory-results/verify-1/verify.json").verdict == "agrees"


def test_a_second_run_keeps_the_first():
    for seed in (1, 2):
        run("verify", "--trials", 50, "--seed", seed)
    assert [st.load(path).settings.seed for path in sorted(Path().glob("symtheory-results/*/*.json"))] == [
        1,
        2,
    ]


def test_coarsen_writes_what_verify_reads(barbell):
    levels = run("coarsen", barbell, "--out", "out", "--json")["levels"]
    assert levels[1]["clusters"] == [["=a", "[red]b", "$c$", "d"], list("efgh")]
    assert (levels[1]["order"], levels[1]["cluster_group"]["dimension"]) == ("1152", 6)
    found = run(
        "verify",
        "--graph",
        barbell,
        "--clusters",
        "out/coarse_2.csv",
        "-n",
        "8,30",
        "--trials",
        2000,
        "--json",
    )
    assert found["verdict"] == "agrees"
    assert [(r["group"], r["dimension"]) for r in found["rows"][:4]] == [
        ("trivial", 64),
        ("automorphisms", 9),
        ("coarse_2", 6),
        ("S8", 2),
    ]
    assert (found["rows"][1]["predicted"], found["rows"][5]["bias"]) == ("inf", 0)
    assert "[red]b" in run("coarsen", barbell, "--levels", 2, draws=True)


def test_tradeoff_draws_every_view_and_plot_draws_them_again(barbell):
    text = run("tradeoff", "--graph", barbell, "--coarsen", "--out", "first", "--figures", "svg", draws=True)
    assert all(
        words in text
        for words in ["8 nodes, 13 edges, undirected", "diffusion", "2 clusters", "takes over from"]
    )
    run("plot", "first/tradeoff.json", "--out", "again", "--figures", "svg", draws=True)
    assert len(drawn := list(Path("again").glob("[!.]*"))) == 6
    assert all(path.read_bytes() == Path("first", path.name).read_bytes() for path in drawn)


def test_maths_in_names_is_asked_for(monkeypatch):
    Path("$x_1$.csv").write_text("node,cluster\n0,a\n1,a\n2,b\n")
    typeset = []

    def look(figure, path):
        typeset.append(any(t.get_parse_math() for t in figure.findobj(Text) if "x_1" in t.get_text()))

    monkeypatch.setattr(st.plots, "save_figure", look)
    for option in ([], ["--maths"]):
        run(
            "verify",
            "--group",
            "S3",
            "--clusters",
            "$x_1$.csv",
            "-n",
            20,
            "--trials",
            30,
            *option,
            draws=True,
        )
    assert typeset == [False, True]


def test_a_given_theta_with_one_output():
    Path("theta.csv").write_text("1\n1\n0.5\n")
    rows = run("verify", "--theta", "theta.csv", "--group", "(0 1)", "-n", 20, "--trials", 500, "--json")[
        "rows"
    ]
    assert [(r["dimension"], r["bias"]) for r in rows] == [(3, 0), (2, 0), (1, pytest.approx(1 / 6))]


def test_group(barbell):
    found = run("group", "S1600", "--json")
    assert (found["degree"], found["order"], found["orbits"], found["dimension"]) == (
        1600,
        str(Decimal(factorial(1600))),
        1,
        2,
    )
    assert run("group", "--graph", barbell, "--json")["order"] == "72"
    assert run("group", "--graph", barbell, "--directed", "--json")["order"] == "1"
    found = run("group", "S4", "--table", "--decompose", "--subgroups", "--json")
    assert (found["table"]["degrees"], len(found["irreducibles"]), len(found["subgroups"])) == (
        [1, 1, 2, 3, 3],
        2,
        11,
    )
    assert "χ5" in run("group", "S4", "--table", "--subgroups", "--pattern", "pattern.png")
    assert r"\begin{array}" in run("group", "S4", "--latex")


def test_group_describes_a_compact_group():
    found = run("group", "S4 outer O(3)", "--decompose", "--json")
    assert (found["degree"], found["order"], found["dimension"]) == (12, "inf", 2)
    assert sorted(part["dimension"] for part in found["irreducibles"]) == [3, 9]
    assert all(words in run("group", "SO(3)", "--decompose") for words in ["infinite", "l=1"])


def test_a_chain_of_compact_groups_is_verified():
    groups = ["--group", "SO(2) x 1", "--group", "O(3)"]
    found = run("verify", *groups, "-n", 20, "--trials", 2000, "--json")
    assert [(r["group"], r["dimension"]) for r in found["rows"]] == [
        ("trivial", 9),
        ("SO(2) x 1", 3),
        ("O(3)", 1),
    ]
    assert found["verdict"] == "agrees"


@pytest.mark.parametrize("diagonal", [(1, 2, 1, 2), (1, 1, 2, 2), (2, 1, 1, 2)])
@pytest.mark.parametrize("command", [["tradeoff"], ["verify", "--trials", 50]])
def test_subgroups_finds_the_best_conjugate_however_the_nodes_are_numbered(command, diagonal):
    names = ["north", "east", "south", "west"]
    pd.DataFrame(np.diag(diagonal), names, names).to_csv("theta.csv")
    text = run(*command, "--theta", "theta.csv", "--subgroups", "S4", "-n", 20, "--out", "out")
    result = st.load(f"out/{command[0]}.json")
    (best,) = result.best[20]
    assert result.table.risk.min() == pytest.approx(0.1)
    assert result.symmetries[best].group == st.young(diagonal)
    (line,) = (line for line in text.splitlines() if line.startswith("Best at n = 20"))
    for value in (1, 2):
        assert "({} {})".format(*np.array(names)[np.equal(diagonal, value)]) in line


def test_a_group_that_counts_nodes_needs_their_order(barbell):
    options = ["--graph", barbell, "--group", "S4 x S4", "-n", 30, "--json"]
    assert "--nodes" in run("tradeoff", *options, status=2)
    Path("nodes.txt").write_text("\n".join([*"efgh", "=a", "[red]b", "$c$", "d"]))
    found = run("tradeoff", *options, "--nodes", "nodes.txt")
    assert row(found, "S4 x S4")["bias"] < row(found, "S8")["bias"] / 3
    assert (
        row(run("tradeoff", "--graph", barbell, "--group", "A8", "--json", "-n", 30), "A8")["dimension"] == 2
    )


def test_crossovers_are_listed_far_past_the_sizes_asked_for():
    found = run("tradeoff", "-n", 30, "--json")
    late = [crossover["n"] for crossover in found["crossovers"] if crossover["n"] > 17]
    assert late == pytest.approx(sorted(st.skeleton.CROSSOVERS))


@pytest.mark.parametrize("penalty", [["--ridge", 2, "--estimator", "tied"], ["--stiffness", 5]])
def test_a_penalty_gives_numbers_that_are_marked_as_approximate(penalty):
    options = ["--group", "C4", "-n", 30, *penalty]
    text = run("tradeoff", *options, "--out", "out")
    assert all(words in text for words in ["≈ marks", "(by approximate formulas)"])
    assert all(line.count("≈") == 4 for line in text.splitlines() if line.split()[:2] == ["30", "C4"])
    table = pd.read_csv("out/tradeoff.csv").set_index("group")
    assert table.is_approximate["C4"]
    assert table.gain["trivial"] == 0
    checked = row(run("verify", *options, "--trials", 2000, "--json"), "C4")
    assert checked["verdict"] == "approximate"
    assert checked["simulated_risk"] == pytest.approx(table.risk["C4"], rel=0.1)
    assert row(run("tradeoff", *options, "--exact", "--json"), "C4")["risk"] is None


def test_search_names_what_it_finds_and_saves_it_for_the_other_commands():
    names = list("abcde")
    theta = pd.DataFrame(np.diag([1, 2, 1, 3, 2]), names, names)
    theta.to_csv("theta.csv")
    text = run("tradeoff", "--theta", "theta.csv", "--search", "-n", 40, "--out", "out")
    assert all(words in text for words in ["a, c", "b, e", "optimum"])
    order = list("edabc")
    theta.loc[order, order].to_csv("shuffled.csv")
    saved = ["--symmetry", "out/symmetry_n40.json", "--clusters", "out/clusters_n40.csv"]
    found = run("tradeoff", "--theta", "shuffled.csv", *saved, "-n", 40, "--json")
    for name in ("symmetry_n40", "clusters_n40"):
        assert (row(found, name)["dimension"], row(found, name)["bias"]) == (11, 0)
    assert run("group", "--symmetry", saved[1], "--json")["moving_orbits"] == [["a", "c"], ["b", "e"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["group", "S3 x Q4"], "character 6"),
        (["group"], "either"),
        (["group", "S20", "--subgroups"], "8,192"),
        (["verify", "--graph", "missing.csv"], "cannot read missing.csv"),
        (["verify", "--sigma-noise", "-1"], "sigma_noise"),
        (["verify", "--sigma-noise", "nan"], "finite"),
        (["verify", "-n", "1,000"], "without separators"),
        (["verify", "-n", "10000000000"], "limit"),
        (["verify", "--group", "S1000000"], "limit"),
        (["verify", "--graph", "graph.csv", "--group", "S3"], "3 nodes, not on 8"),
        (["verify", "--out", "graph.csv/inside"], "cannot write"),
        (["verify", "--directed"], "--graph"),
        (["coarsen", "graph.csv", "--levels", "9"], "at most 8"),
        (["plot", "graph.csv"], "not a saved result"),
        (["group", "SO(3)", "--table"], "needs a finite group"),
        (["tradeoff", "--subgroups", "SO(3)"], "needs a finite group"),
        (["tradeoff", "--estimator", "relaxed"], "add --stiffness"),
        (["tradeoff", "--estimator", "tied", "--stiffness", "1"], "relaxed fit"),
        (["tradeoff", "--ridge", "-1"], "0 or more"),
        (["tradeoff", "--graph", "graph.csv", "--symmetry", "graph.csv"], "not a saved symmetry"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(barbell, arguments, message):
    error = run(*arguments, status=2)
    assert message in error
    assert error.count("\n") == 1


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("bug"), 4),
        (EOFError(), 4),
        (OSError("disk"), 4),
        (ExecutorLost("gone"), 3),
        (KeyboardInterrupt(), 130),
    ],
)
def test_no_failure_exits_with_the_status_of_a_disagreement(monkeypatch, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(st, "verify", fail)
    run("verify", "--group", "S2", status=status)


@pytest.mark.parametrize("scale", [1, 1e10])
def test_a_disagreement_exits_with_1_at_any_scale(scale):
    np.save("theta.npy", scale * (np.eye(4) + 0.3))
    options = ["--theta", "theta.npy", "-n", 12, "--inputs", "student-t:3", "--trials", 5000, "--json"]
    assert run("verify", *options, status=1)["verdict"] == "disagrees"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals to send")
@pytest.mark.parametrize(
    ("name", "status", "cause"), [("SIGINT", 130, "Ctrl-C"), ("SIGTERM", 143, "SIGTERM")]
)
def test_progress_shows_and_a_signal_saves_what_is_done(name, status, cause):
    options = [
        "--group",
        "S3",
        "-n",
        "20",
        "--trials",
        "1000000000",
        "--workers",
        "1",
        "--out",
        "out",
        "--json",
    ]

    def listen():  # a test runner in the background would pass on that it ignores the signal
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, "-m", "symtheory", "verify", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=listen,
    ) as process:
        assert any("to go" in line for line in process.stderr)
        process.send_signal(getattr(signal, name))
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["interrupted"], found["stopped_by"]) == (status, True, cause)
    saved = st.load("out/verify.json")
    assert saved.stopped_by == cause
    assert all(0 < row.trials < 10**9 for row in saved.rows)


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_help_is_plain_text(command):
    text = run(command, "--help")
    assert "--json" in text
    assert "\\" not in text


def test_help_loads_no_numerical_library():
    script = "import sys, symtheory.cli; print({'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_imports_are_lazy():
    heavy = "{'sympy', 'matplotlib', 'pandas', 'sklearn', 'igraph', 'networkx', 'torch', 'cupy'} & set(sys.modules)"
    work = "st.verify(st.LinearModel([[1, 0], [0, 2]]), {'G': st.group('S2')}, 20, trials=99)"
    script = f"import sys, symtheory as st, symtheory.cli; {work}; print({heavy})"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "set()\n"
    )


def test_every_public_name_exists():
    assert all(getattr(st, name) for name in st.__all__)

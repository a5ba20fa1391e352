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

import symtheory as st
from symtheory.cli import main


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return (
            err
            if code == 2
            else json.loads(out, parse_constant=pytest.fail)
            if "--json" in arguments
            else out
        )

    return run


@pytest.fixture
def barbell():
    graph = nx.relabel_nodes(
        nx.barbell_graph(4, 0), dict(enumerate(["=a", "[red]b", "$c$", "d", "e", "f", "g", "h"]))
    )
    nx.to_pandas_edgelist(graph).to_csv("graph.csv", index=False)
    return "graph.csv"


def test_verify_without_arguments(run):
    text = run("verify")
    assert all(
        line in text
        for line in ["n = 30: body parts", "n = 60: automorphisms", "n = 150: mirror", "Verdict: agrees."]
    )
    assert sorted(path.name for path in Path("symtheory-results/verify-1").iterdir()) == [
        "verify.csv",
        "verify.json",
        "verify.png",
    ]
    assert st.load("symtheory-results/verify-1/verify.json").verdict == "agrees"


def test_a_second_run_keeps_the_first(run):
    for seed in (1, 2):
        run("verify", "--trials", 50, "--seed", seed)
    assert [st.load(path).settings.seed for path in sorted(Path().glob("symtheory-results/*/*.json"))] == [
        1,
        2,
    ]


def test_coarsen_writes_what_verify_reads(run, barbell):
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
    assert [(row["group"], row["dimension"]) for row in found["rows"][:4]] == [
        ("trivial", 64),
        ("automorphisms", 9),
        ("coarse_2", 6),
        ("S8", 2),
    ]
    assert (found["rows"][1]["predicted"], found["rows"][5]["bias"]) == ("inf", 0)
    assert "[red]b" in run("coarsen", barbell, "--levels", 2)


def test_tradeoff_draws_every_view_and_plot_draws_them_again(run, barbell):
    text = run("tradeoff", "--graph", barbell, "--coarsen", "--out", "first", "--figures", "svg")
    assert all(
        words in text
        for words in ["8 nodes, 13 edges, undirected", "diffusion", "2 clusters", "takes over from"]
    )
    run("plot", "first/tradeoff.json", "--out", "again", "--figures", "svg")
    assert len(drawn := list(Path("again").iterdir())) == 6
    assert all(path.read_bytes() == Path("first", path.name).read_bytes() for path in drawn)


def test_a_given_theta_with_one_output(run):
    Path("theta.csv").write_text("1\n1\n0.5\n")
    rows = run("verify", "--theta", "theta.csv", "--group", "(0 1)", "-n", 20, "--trials", 500, "--json")[
        "rows"
    ]
    assert [(row["dimension"], row["bias"]) for row in rows] == [(3, 0), (2, 0), (1, pytest.approx(1 / 6))]


def test_group(run, barbell):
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


def test_select(run, barbell):
    graph, rng = st.read_graph(barbell), np.random.default_rng(0)
    X = rng.standard_normal((300, 8))
    pd.DataFrame(X, columns=graph.nodes).iloc[:, ::-1].to_csv("x.csv", sep=";", decimal=",")
    np.save("y.npy", 3 * X @ graph.diffusion() + rng.standard_normal((300, 8)))
    found = run("select", "x.csv", "y.npy", "--graph", barbell, "--levels", 2, "--out", "out", "--json")
    assert found["best"] == found["theory"]["choice"] == "automorphisms"
    assert np.abs(np.load("out/model.npz")["theta"] - 3 * graph.diffusion()).max() < 0.2
    assert "Best: automorphisms" in run("select", "x.csv", "y.npy", "--graph", barbell)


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
    ],
)
def test_bad_input_gets_one_line_and_exit_2(run, barbell, arguments, message):
    error = run(*arguments, code=2)
    assert message in error
    assert error.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send")
def test_progress_shows_and_ctrl_c_saves_what_is_done():
    command = [
        sys.executable,
        "-m",
        "symtheory",
        "verify",
        "--trials",
        "1000000000",
        "--out",
        "out",
        "--json",
    ]

    def listen():  # a test runner in the background would pass on that it ignores the signal
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    ) as process:
        assert any("to go" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["interrupted"]) == (130, True)
    assert all(0 < row.trials < 10**9 for row in st.load("out/verify.json").rows)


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

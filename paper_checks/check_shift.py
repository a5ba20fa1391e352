"""With inputs that are not invariant, projecting on a true symmetry can lose where tying gains."""

import numpy as np
from matplotlib.figure import Figure

import symtheory as st
from symtheory.plots.style import COLOURS, axes

N, SAMPLES = 12, 30
CHAIN = {f"C{order}": st.Group([np.roll(np.arange(N), N // order)]) for order in (1, 2, 4, 12)}
COVARIANCE = np.diag(np.geomspace(1, 0.003, N))
LAWS = {"the training law": COVARIANCE, "its symmetrised law": st.Projection(CHAIN["C12"])(COVARIANCE)}


def checked(law, estimator):
    """The target is the sum of the inputs, so every group of the chain is a true symmetry."""
    model = st.LinearModel(np.ones(N), input_covariance=COVARIANCE, test_covariance=LAWS[law])
    return st.verify(model, CHAIN, SAMPLES, estimator, trials=20_000, rng=0)


def figure():
    drawn = Figure(figsize=(8, 4), layout="constrained")
    for ax, law in zip(map(axes, drawn.subplots(1, 2, sharey=True)), LAWS, strict=True):
        for estimator, colour in zip(("projected", "tied"), COLOURS, strict=False):
            table = checked(law, estimator).table
            ax.plot(table.group, table.risk, color=colour, label=f"{estimator}, exact")
            ax.errorbar(
                table.group, table.simulated_risk, 2 * table.risk_stderr, fmt="o", color=colour, markersize=4,
                label=f"{estimator}, simulated ± 2 SE",
            )  # fmt: skip
        ax.set(title=f"tested on {law}", xlabel="group", yscale="log")
    drawn.axes[0].set_ylabel("excess risk")
    drawn.legend(*ax.get_legend_handles_labels(), frameon=False, loc="outside lower center", ncols=2)
    return drawn


def test_projecting_loses_on_the_training_law_and_gains_on_the_symmetrised_one():
    results = {(law, fit): checked(law, fit) for law in LAWS for fit in ("projected", "tied")}
    assert {row.verdict for result in results.values() for row in result.rows} == {"agrees"}
    signs = {key: np.sign(result.rows[-1].simulated) for key, result in results.items()}
    assert signs == dict.fromkeys(results, 1) | {("the training law", "projected"): -1}


def test_a_plain_loop_has_the_tied_fits_risk():
    rng, theta, U = np.random.default_rng(0), np.linspace(0, 2, N), np.tile(np.eye(3), (4, 1))
    X = rng.standard_normal((20_000, 14, N)) @ COVARIANCE**0.5
    y = X @ theta[:, None] + 0.5 * rng.standard_normal((20_000, 14, 1))
    errors = (U @ np.linalg.pinv(X @ U) @ y)[..., 0] - theta
    risks = (errors**2).sum(axis=1)
    model = st.LinearModel(theta, input_covariance=COVARIANCE, test_covariance=np.eye(N))
    assert (
        abs(st.predict(model, CHAIN["C4"], 14, "tied").risk - risks.mean())
        < 4 * risks.std() / len(risks) ** 0.5
    )

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.signal import lfilter
from scipy.stats import kstest

import symtheory as st
from tests import brute

S3, LABELS = st.symmetric(3), np.arange(120) % 12


def series(rng, n, correlation=0.7):
    return lfilter([1], [1, -correlation], rng.standard_normal((n + 50, 3)), axis=0)[50:]


def p_values(draw, runs, **options):
    """Of the runs that are not refused."""
    found = []
    for rng in np.random.default_rng(0).spawn(runs):
        with suppress(ValueError):
            found.append(st.invariance_test(draw(rng), S3, rng=rng, **options).pvalue)
    return found


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (lambda rng: rng.exponential(size=(12, 3)), {}),
        (lambda rng: rng.normal(size=(120, 3)) + 2 * rng.normal(size=(12, 3))[LABELS], {"groups": LABELS}),
        (lambda rng: rng.normal(size=(15, 3)).repeat(4, axis=0)[rng.permutation(60)], {}),
        (lambda rng: series(rng, 800), {}),
    ],
    ids=["independent", "groups", "copies", "series"],
)
def test_the_p_values_of_an_invariant_law_are_uniform(draw, options):
    """If dependent rows did not share their elements, most of these would be under 0.1."""
    pvalues = p_values(draw, 25, **options)
    assert len(pvalues) >= 20
    assert kstest(pvalues, "uniform").pvalue > 0.001


def test_a_long_memory_does_not_pass_for_an_asymmetry():
    """The spectrum is f^(−0.4). With gaps alone, all of these would be tested, and a third rejected."""

    def draw(rng):
        waves = np.fft.rfft(rng.normal(size=(8000, 3)), axis=0) / np.arange(1, 4002)[:, None] ** 0.2
        return np.fft.irfft(waves, axis=0)[:2000]

    assert len(p_values(draw, 20)) <= 4


@pytest.mark.parametrize(
    ("G", "X"),
    [
        (st.SO(4), brute.random_matrix((400, 4)) + 0.25),
        (st.symmetric(10), brute.random_matrix((200, 10)) @ brute.random_matrix((10, 10), 1)),
        (st.SO(2), np.random.default_rng(0).uniform(-1, 1, (2000, 2))),
        (S3, 1e9 + 1e3 * series(np.random.default_rng(0), 2000) * [1, 1, 2]),
    ],
)
def test_a_law_that_is_not_invariant_is_rejected(G, X):
    assert st.invariance_test(X, G, rng=0).pvalue <= 0.01


def test_rows_that_no_element_moves_or_that_hold_all_their_images_are_not_rejected():
    X = brute.random_matrix((30, 3)) + np.arange(3)
    images = np.vstack([X[:, g] for g in brute.closure(S3.generators, 3)])
    for rows in images, X[:, [0, 0, 0]], np.zeros((9, 3)):
        assert st.invariance_test(rows, S3, rng=0).pvalue == 1


def test_with_targets_the_joint_law_is_tested():
    X = brute.random_matrix((300, 3))
    assert st.invariance_test(X, S3, X[:, 0], rng=0).pvalue == 0.001
    assert st.invariance_test(X, S3, np.roll(X, 1, axis=1), rng=0).pvalue == 0.001
    assert min(st.invariance_test(X, S3, Y, rng=0).pvalue for Y in (X**2, X.max(axis=1))) > 0.001


def test_a_frames_columns_are_matched_to_nodes_and_channels():
    X, swap = brute.random_matrix((200, 6)) * [1, 1e4, 1, 1e4, 5, 1], st.group("S2 x 1")
    frame = pd.DataFrame(X, columns=["a_x", "a_y", "b_x", "b_y", "c_x", "c_y"]).iloc[:, [4, 0, 2, 5, 1, 3]]
    plain = st.invariance_test(X, swap, in_channels=2, rng=0).statistic
    assert st.invariance_test(frame, swap.named("abc"), rng=0).statistic == pytest.approx(plain)
    assert st.invariance_test(frame, swap.named("acb"), rng=0).statistic > plain + 5


def test_rows_that_cannot_be_parted_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"too short|long memory"):
        st.invariance_test(rng.normal(size=(300, 3)).cumsum(axis=0), S3)
    with pytest.raises(ValueError, match="groups="):
        st.invariance_test(np.stack([series(rng, 100, 0.9) for _ in range(6)], axis=1).reshape(-1, 3), S3)
    with pytest.raises(ValueError, match="two or more"):
        st.invariance_test(rng.normal(size=(9, 3)), S3, groups=np.zeros(9))


def test_neither_an_offset_nor_the_rounding_of_a_constant_column_decides():
    X, turn = brute.random_matrix((200, 3)), np.eye(3)
    assert st.invariance_test(1e10 + X * [1, 1, 5], S3, rng=0).pvalue == 0.001
    turn[:2, :2] = brute.rotation(2 * np.pi / 5)
    basis = np.linalg.qr(brute.random_matrix((3, 3)))[0]
    Q = st.Projection.from_matrices([block_diag(basis.T @ turn @ basis, 1).round(6)])
    in_a_plane = np.column_stack([(X * [1, 1, 0] + 3 * np.eye(3)[2]) @ basis, np.full(200, 0.1)])
    assert st.invariance_test(in_a_plane, Q, rng=0).pvalue > 0.001

"""A sample of each form that 0.4.0 was the first to save. The shared model's is read in tests/kernels."""

import pytest

import symtheory as st
from tests import DATA
from tests.files.test_release_0_3_0 import assert_saved_whole

SAVED = DATA / "release_0.4.0"


@pytest.mark.parametrize(
    "name", ["verification_shift", "verification_function", "tradeoff_optimal", "select_shared"]
)
def test_a_result_loses_nothing_when_it_is_saved_again(name):
    assert_saved_whole(SAVED / f"{name}.json")


def test_a_saved_test_law_gives_the_saved_risks_again():
    saved = st.load(SAVED / "verification_shift.json")
    again = st.tradeoff(saved.model, saved.symmetries, saved.n, saved.estimator)
    assert again.table.risk.tolist() == pytest.approx(saved.table.risk.tolist())
    assert (saved.model.test_covariance == 1).all()
    assert saved.settings.test_law == "rademacher"


def test_a_regressor_that_was_only_described_does_not_run():
    estimator = st.load(SAVED / "verification_function.json").estimator
    with pytest.raises(ValueError, match=r"Ridge\(\) was saved without its code"):
        estimator.fit(st.cyclic(3), [[1, 2, 3]], [[1, 2, 3]])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

import symtheory as st
from tests import brute


@parametrize_with_checks([st.EquivariantClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4, 5])
def test_it_is_ridge_classification_of_all_the_images_of_the_rows(classes):
    X, y, G = brute.random_matrix((30, 4)), np.arange(30) % classes, st.young([0, 0, 1, 1])
    images = np.vstack([X[:, g] for g in brute.closure(G.generators, 4)])
    expected = RidgeClassifier(4 * 0.5).fit(images, np.tile(y, 4))
    ours = st.EquivariantClassifier(G, ridge=0.5).fit(X, y)
    assert_allclose(ours.decision_function(-X), expected.decision_function(-X), atol=1e-9)
    assert (ours.predict(-X) == expected.predict(-X)).all()


@pytest.mark.parametrize("options", [{"kernel": "rbf"}, {"estimator": "shared", "cv": StratifiedKFold(3)}])
def test_classes_are_not_nodes_even_with_the_nodes_names(options):
    X = pd.DataFrame(brute.random_matrix((200, 3)), columns=["a", "b", "c"])
    y = pd.cut(X.sum(axis=1).abs(), [0, 0.8, 2, np.inf], labels=["c", "a", "b"])
    model = st.EquivariantClassifier(st.symmetric(3), **options).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.75
    moved = X.set_axis(["b", "c", "a"], axis=1)
    assert_allclose(model.decision_function(moved), model.decision_function(X), atol=1e-7)


def test_the_regressor_points_here_when_it_is_given_text():
    with pytest.raises(ValueError, match="EquivariantClassifier"):
        st.EquivariantRegressor().fit(np.eye(2), ["cat", "dog"])


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_a_missing_label_is_no_class(dtype):
    with pytest.raises(ValueError, match="drop their rows"):
        st.EquivariantClassifier().fit(np.eye(3), pd.Series(["cat", None, "dog"], dtype=dtype))

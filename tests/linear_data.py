"""A chain of groups and samples of linear models, for the tests of fits from data."""

import numpy as np

import symtheory as st
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, Trainer
from tests import brute

CHAIN = {"none": st.trivial(8), "halves": st.group("S4 x S4"), "all": st.symmetric(8)}
THETA = st.Projection(CHAIN["halves"])(3 * brute.random_matrix((8, 8)))


def sample(theta, n, seed=0, sigma=0.5):
    rng = np.random.default_rng([seed, 1])  # not the draws that made theta
    X = rng.standard_normal((n, len(theta)))
    return X, X @ theta + sigma * rng.standard_normal((n, theta.shape[1]))


def error(model, X, Y):
    return np.mean((model.predict(X) - Y) ** 2)


def trainer_of(X, Y, symmetry, estimator, **options):
    data = Dataset.of(X, Y)
    return Trainer(data, Candidate.of(symmetry, data, **options), Recipe.of(estimator))

"""The models of the experiments. None of them is given the test data."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import RidgeCV

import symtheory as st
from symtheory.learning.nn import GNet

Predictor = Callable[[np.ndarray], np.ndarray]
Loss = Callable[[Any], Any]
"""From differences (samples, nodes, channels) to a number, for NumPy and PyTorch alike."""

RIDGES = np.logspace(-3, 6, 37)
CHECKS = 10  # how often a training looks at the validation error


@dataclass(frozen=True)
class Samples:
    """Inputs and targets, each (samples, nodes, channels)."""

    X: np.ndarray
    Y: np.ndarray

    def __getitem__(self, rows: Any) -> "Samples":
        return Samples(self.X[rows], self.Y[rows])

    def __len__(self) -> int:
        return len(self.X)

    @property
    def channels(self) -> dict[str, int]:
        return {"in_channels": self.X.shape[2], "out_channels": self.Y.shape[2]}

    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        return self.X.reshape(len(self), -1), self.Y.reshape(len(self), -1)

    def draw(self, n: int, seed: int) -> "Samples":
        """n of the samples, in their order. A seed's smaller sets lie inside its larger ones."""
        return self[np.sort(np.random.default_rng(seed).permutation(len(self))[:n])]


@dataclass(frozen=True)
class Trial:
    """All that a model may learn from."""

    train: Samples
    validation: Samples
    loss: Loss
    seed: int
    found: dict[Any, Any] = field(default_factory=dict)
    """The discovered symmetry for each graph, which several models share."""

    def error(self, predict: Predictor) -> float:
        return float(self.loss(predict(self.validation.X) - self.validation.Y))


@dataclass(frozen=True)
class Model:
    """`fit(trial, **setting)` gives a predictor. `choices` lists each setting's values, the first to try first."""

    fit: Callable[..., Predictor]
    choices: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Discovered:
    """Stands for the symmetry that is found in a trial's training data."""

    graph: st.Graph | None = None

    def symmetry(self, trial: Trial) -> Any:
        """Of the candidates of `discover`, the one whose linear fit has the least validation error."""
        if id(self.graph) not in trial.found:
            train = trial.train
            candidates = st.discover(
                *train.columns(), self.graph, **train.channels, rng=trial.seed, progress=False
            )
            trial.found[id(self.graph)] = min(
                candidates.values(),
                key=lambda symmetry: trial.error(regression(symmetry).fit(trial)),
                default=st.trivial(train.X.shape[1]),
            )
        return trial.found[id(self.graph)]


def _resolved(symmetry: Any, trial: Trial) -> Any:
    return symmetry.symmetry(trial) if isinstance(symmetry, Discovered) else symmetry


def _fitted(regressor: Any, train: Samples) -> Predictor:
    regressor.fit(*train.columns())
    return lambda X: regressor.predict(X.reshape(len(X), -1)).reshape(len(X), *train.Y.shape[1:])


def regression(symmetry: Any, estimator: Any = "tied", **options: Any) -> Model:
    """A group acts on the nodes and leaves the channels alone; anything else acts on all the columns."""

    def fit(trial: Trial) -> Predictor:
        used = _resolved(symmetry, trial)
        channels = trial.train.channels if isinstance(used, st.Group) else {}
        return _fitted(st.EquivariantRegressor(used, estimator=estimator, **channels, **options), trial.train)

    return Model(fit)


def kernel(symmetry: Any, names: Sequence[str] = ("matern", "rbf")) -> Model:
    """The tied fit with a kernel. The validation data choose its length and ridge, as they stop a network."""

    def fit(trial: Trial, kernel: str) -> Predictor:
        X, Y = map(np.vstack, zip(trial.train.columns(), trial.validation.columns(), strict=True))
        split = np.split(np.arange(len(X)), [len(trial.train)])
        chosen = st.EquivariantRegressor(symmetry, kernel=kernel, cv=[split], gap=0).fit(X, Y).estimator_
        return _fitted(st.EquivariantRegressor(symmetry, estimator=chosen), trial.train)

    return Model(fit, {"kernel": list(names)})


def ridge(first_guess: Predictor | None = None) -> Model:
    """scikit-learn's ridge regression of what the first guess leaves, with its leave-one-out penalty."""

    def fit(trial: Trial) -> Predictor:
        guess = first_guess or (lambda X: 0)
        rest = Samples(trial.train.X, trial.train.Y - guess(trial.train.X))
        correction = _fitted(RidgeCV(RIDGES), rest)
        return lambda X: guess(X) + correction(X)

    return Model(fit)


def rule(predict: Predictor) -> Model:
    """A baseline that learns nothing."""
    return Model(lambda trial: predict)


@dataclass(frozen=True)
class Recipe:
    """Adam with a cosine decay, stopped where the validation error is least."""

    hidden: Sequence[int]
    steps: int
    batch: int
    rates: Sequence[float]
    stiffnesses: Sequence[float]

    def network(self, symmetry: Any, *, relaxed: bool = False, **options: Any) -> Model:
        """A G-Net, to which the `options` go. Whatever the symmetry, it has about `hidden` units a node."""

        def fit(trial: Trial, rate: float, stiffness: float = 0) -> Predictor:
            used = _resolved(symmetry, trial)
            inputs, outputs = trial.train.channels.values() if isinstance(used, st.Group) else (1, 1)
            width = GNet(used, [1, 2, 1], **options).layers[0].out_shape[0] / trial.train.X.shape[1]
            hidden = [max(1, round(count / width)) for count in self.hidden]
            network = GNet(used, [inputs, *hidden, outputs], relaxed=relaxed, rng=trial.seed, **options)
            # From the output 0, a group with many weights has no more noise to unlearn than one with few.
            for weight in (*network.layers[-1].parameters(), *network.products.parameters()):
                torch.nn.init.zeros_(weight)
            return self._trained(network, (inputs, outputs), trial, rate, stiffness)

        choices = {"rate": self.rates}
        return Model(fit, choices | {"stiffness": self.stiffnesses} if relaxed else choices)

    def _trained(
        self, network: GNet, channels: tuple[int, int], trial: Trial, rate: float, stiffness: float
    ) -> Predictor:
        X, Y = (torch.tensor(part, dtype=torch.float32) for part in (trial.train.X, trial.train.Y))

        def forward(x: torch.Tensor) -> torch.Tensor:
            return network(x.reshape(len(x), -1, channels[0])).reshape(len(x), *Y.shape[1:])

        @torch.no_grad()
        def predict(X: np.ndarray) -> np.ndarray:
            return forward(torch.tensor(X, dtype=torch.float32)).numpy()

        optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
        rng = np.random.default_rng(trial.seed)
        least, best = trial.error(predict), copy.deepcopy(network.state_dict())
        for step in range(self.steps):
            optimiser.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * step / self.steps)) / 2
            rows = torch.as_tensor(rng.choice(len(X), min(self.batch, len(X)), replace=False))
            objective = trial.loss(forward(X[rows]) - Y[rows])
            if stiffness:
                objective = objective + stiffness * network.penalty()
            optimiser.zero_grad()
            objective.backward()
            optimiser.step()
            if (step + 1) % max(1, self.steps // CHECKS) == 0 and (error := trial.error(predict)) < least:
                least, best = error, copy.deepcopy(network.state_dict())
        network.load_state_dict(best)
        return predict

"""Lift a pose of 16 joints from a 2-D view to 3-D, and forecast the pose of a body that may face any way.

The folder holds cmu_16joint.npz, with `positions` (frames, 16, 3) in metres, Y up and the hip at 0, in the
order of `symtheory.skeleton.JOINTS`, and each frame's `subject`, `clip` and number `frame`, at 120 a second.
The subject with the highest number is the test. The one before it and every fifth clip of the others validate.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import symtheory as st
from experiments.study import Task, main
from experiments.training import (
    Discovered,
    Loss,
    Model,
    Predictor,
    Recipe,
    Samples,
    Trial,
    kernel,
    regression,
    ridge,
    rule,
)
from symtheory.files.matrix_files import read_array

SIZES = (30, 300, 3000)
CAMERA_DISTANCE = 5.0
UNIT = 0.25  # metres; it brings the coordinates near unit size
STEP_UNIT = 0.05  # metres; the same for the steps from one pose to the next
STEP = 24  # frames between the poses of a forecast
METRIC = "joint error in mm"
LEFT_HIP, RIGHT_HIP = (st.skeleton.JOINTS.index(name) for name in ("LHip", "RHip"))


def turned(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Turn each sample (joints, one or more xyz) about the vertical."""
    x, y, z = np.moveaxis(points.reshape(len(points), -1, 3), 2, 0)
    ground = (x + 1j * z) * np.exp(1j * angles[:, None])
    return np.stack([ground.real, y, ground.imag], axis=2).reshape(points.shape)


def photographed(positions: np.ndarray, rng: np.random.Generator) -> Samples:
    """Each frame is seen by a pinhole camera at hip height, from a random side."""
    in_camera = turned(positions, rng.uniform(0, 2 * np.pi, len(positions)))
    return Samples(in_camera[:, :, :2] / (1 + in_camera[:, :, 2:] / CAMERA_DISTANCE) / UNIT, in_camera / UNIT)


def moving(before: np.ndarray, now: np.ndarray, after: np.ndarray, rng: np.random.Generator) -> Samples:
    """From each joint's place and last step to its next step, with the body turned at random."""
    angles = rng.uniform(0, 2 * np.pi, len(now))
    state = np.concatenate([now / UNIT, (now - before) / STEP_UNIT], axis=2)
    return Samples(turned(state, angles), turned((after - now) / STEP_UNIT, angles))


def joint_error(unit: float) -> Loss:
    """The mean distance of a joint from its true place. The small term keeps the gradient finite at 0."""
    return lambda difference: 1000 * unit * (((difference * difference).sum(-1) + 1e-12) ** 0.5).mean()


def roles(subject: np.ndarray, clip: np.ndarray) -> np.ndarray:
    """Each frame's use. One subject's few clips would be too narrow a basis for every choice."""
    *_, last_but_one, last = np.unique(subject)
    validates = (subject == last_but_one) | np.isin(clip, np.unique(clip[subject < last_but_one])[4::5])
    return np.select([subject == last, validates], ["test", "validation"], "pool")


def split(samples: Samples, role: np.ndarray) -> tuple[Samples, Samples, Samples]:
    # Neighbouring frames are so alike that a third of them validates as well as all.
    return samples[role == "pool"], samples[role == "validation"][::3], samples[role == "test"]


def true_mirror(inputs: list[int], outputs: list[int]) -> st.Projection:
    """A mirror image swaps left and right, and also gives each joint's numbers these signs."""
    G = st.skeleton.mirror()
    return st.Projection(
        *(st.Representation(G).tensor(st.Representation(G, [np.diag(signs)])) for signs in (inputs, outputs))
    )


def turns(*, with_mirror: bool) -> st.Projection:
    """Turns about the vertical, from two vectors at each joint to one."""
    spin = np.array([[0, 0, -1], [0, 0, 0], [1, 0, 0]])
    mirror = true_mirror([-1, 1, 1] * 2, [-1, 1, 1])
    return st.Projection.from_matrices(
        generators=[(mirror.phi.images[0], mirror.psi.images[0])] if with_mirror else [],
        algebra=[(np.kron(np.eye(32), spin), np.kron(np.eye(16), spin))],
    )


def facing_forward(model: Model) -> Model:
    """The usual way round a free heading: turn the hips onto the x axis, predict, and turn back."""

    def heading(X: np.ndarray) -> np.ndarray:
        across = X[:, LEFT_HIP] - X[:, RIGHT_HIP]
        return np.arctan2(across[:, 2], across[:, 0])

    def aligned(samples: Samples) -> Samples:
        return Samples(turned(samples.X, -heading(samples.X)), turned(samples.Y, -heading(samples.X)))

    def fit(trial: Trial, **setting: Any) -> Predictor:
        predict = model.fit(
            Trial(aligned(trial.train), aligned(trial.validation), trial.loss, trial.seed), **setting
        )
        return lambda X: turned(predict(turned(X, -heading(X))), heading(X))

    return Model(fit, model.choices)


def lifting(positions: np.ndarray, role: np.ndarray, recipe: Recipe) -> Task:
    parts = split(photographed(positions, np.random.default_rng(0)), role)
    graph, mirror = st.skeleton.graph(), true_mirror([-1, 1], [-1, 1, 1])
    groups = {name: st.skeleton.chain()[name] for name in ("S16", "automorphisms", "mirror", "trivial")}
    strict = groups | {"true mirror": mirror, "discovered": Discovered(graph)}
    loosened = {"relaxed S16": groups["S16"], "relaxed true mirror": mirror}
    panels = {
        "linear": {label: regression(G) for label, G in strict.items()}
        | {label: regression(G, "relaxed") for label, G in loosened.items()}
        | {"ridge": ridge(), "the view, at depth 0": rule(lambda X: np.pad(X, ((0, 0), (0, 0), (0, 1))))},
        "kernel": {
            "trivial": kernel(None),
            "true mirror": kernel(mirror),
            "true mirror, RBF alone": kernel(mirror, ["rbf"]),
        },
        "G-Net": {label: recipe.network(G) for label, G in strict.items()}
        | {"relaxed true mirror": recipe.network(mirror, relaxed=True)},
        "G-Net (gc)": {label: recipe.network(groups[label], graph=graph) for label in ("S16", "trivial")}
        | {"true mirror": recipe.network(mirror, graph=graph, hidden=groups["mirror"])},
    }
    return Task("lifting", METRIC, *parts, joint_error(UNIT), SIZES, recipe, panels)


def forecasting(poses: np.ndarray, role: np.ndarray, recipe: Recipe) -> Task:
    parts = split(moving(*poses, np.random.default_rng(0)), role)
    nothing, both = st.trivial(16), turns(with_mirror=True)
    strict = {
        "trivial": nothing,
        "true mirror": true_mirror([-1, 1, 1] * 2, [-1, 1, 1]),
        "turns": turns(with_mirror=False),
        "turns and mirror": both,
        "discovered": Discovered(st.skeleton.graph()),
    }
    panels = {
        "linear": {label: regression(G) for label, G in strict.items()}
        | {
            "relaxed turns and mirror": regression(both, "relaxed"),
            "trivial, facing forward": facing_forward(regression(nothing)),
            "ridge, facing forward": facing_forward(ridge()),
            "the last pose": rule(lambda X: np.zeros_like(X[:, :, :3])),
            "the last step again": rule(lambda X: X[:, :, 3:]),
        },
        "G-Net": {
            "trivial": recipe.network(nothing),
            "true mirror": recipe.network(strict["true mirror"]),
            "turns and mirror": recipe.network(both),
            "trivial, facing forward": facing_forward(recipe.network(nothing)),
        },
    }
    return Task("forecast with free heading", METRIC, *parts, joint_error(STEP_UNIT), SIZES, recipe, panels)


def tasks(folder: Path, effort: float) -> Iterator[Task]:
    positions, subject, clip, frame = (
        read_array(folder / "cmu_16joint.npz", name) for name in ("positions", "subject", "clip", "frame")
    )
    if positions.shape != (len(subject), 16, 3) or len(np.unique(subject)) < 3:
        raise ValueError(
            f"positions has shape {positions.shape}; it needs (frames, 16, 3), from three subjects or more."
        )
    positions, role = positions.astype(float), roles(subject, clip)
    recipe = Recipe(
        [16, 16], math.ceil(400 * effort), 32, rates=[0.03, 0.01, 0.003, 0.1], stiffnesses=[10, 1, 100]
    )
    yield lifting(positions, role, recipe)

    row = {place: index for index, place in enumerate(zip(subject, clip, frame, strict=True))}
    triples = np.array([[row.get((s, c, f + step), -1) for step in (-STEP, 0, STEP)] for s, c, f in row])
    triples = triples[(triples >= 0).all(axis=1)]
    yield forecasting(positions[triples.T], role[triples[:, 1]], recipe)


if __name__ == "__main__":
    main("pose", tasks, __doc__)

"""Restore a masked square of an image, with square patches as the clusters.

The folder holds the publishers' IDX files (*images-idx3-ubyte, gzipped or not, in a subfolder for each
data set), or .npz files with an array `images`. Images are averaged down to 14 x 14 pixels. Without a
folder, scikit-learn's 8 x 8 digits are used.
"""

import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import symtheory as st
from experiments.study import Task, main
from experiments.training import Discovered, Model, Predictor, Recipe, Samples, Trial, linear, ridge
from symtheory.files.io import read_bytes
from symtheory.files.matrix_files import read_array

SIZES = (30, 100, 1000)
VALIDATION, TEST = 200, 500
SIDE = 14
PATCHES = (1, 2, 4, 7)  # on a side


def read_idx(path: Path) -> np.ndarray:
    content = read_bytes(path)
    shape = struct.unpack(">3I", content[4:16]) if len(content) >= 16 else None
    if content[:4] != b"\0\0\x08\x03" or shape is None or len(content) != 16 + math.prod(shape):
        raise ValueError(f"{path} is not a complete IDX file of images; download it again.")
    return np.frombuffer(content, np.uint8, offset=16).reshape(shape)


def data_sets(folder: Path | None) -> dict[str, np.ndarray]:
    """Square images with values from −1 to 1."""
    if folder is None:
        from sklearn.datasets import load_digits

        return {"digits": load_digits().images / 8 - 1}
    found = {path.stem: read_array(path, "images") for path in sorted(folder.glob("*.npz"))}
    # "train" sorts after "t10k", and so is the one that a folder keeps.
    files = {path.parent: path for path in sorted(folder.rglob("*images*idx3*ubyte*")) if path.is_file()}
    found |= {
        (home.parent if home.name == "raw" else home).resolve().name: read_idx(path)[:3000]
        for home, path in files.items()
    }
    if not found:
        raise ValueError(f"{folder} holds no .npz file and no file such as train-images-idx3-ubyte.gz.")
    for name, images in found.items():
        if (
            images.ndim != 3
            or images.shape[1] != images.shape[2]
            or len(images) < VALIDATION + TEST + SIZES[0]
        ):
            raise ValueError(
                f"{name} has shape {images.shape}; it needs {VALIDATION + TEST + SIZES[0]} square images."
            )
    return {name: images / 127.5 - 1 for name, images in found.items()}


def shrunk(images: np.ndarray) -> np.ndarray:
    """Average square blocks of pixels, where that leaves `SIDE` of them."""
    factor, rest = divmod(images.shape[1], SIDE)
    return images if rest else images.reshape(-1, SIDE, factor, SIDE, factor).mean(axis=(2, 4))


def masked(images: np.ndarray, rng: np.random.Generator) -> Samples:
    """A square of 5/7 of the side, at a random place in each image, is set to 0."""
    count, side = images.shape[:2]
    hole = round(side * 5 / 7)
    offsets = np.arange(side) - rng.integers(side - hole + 1, size=(2, count, 1))
    rows, columns = (offsets >= 0) & (offsets < hole)
    return Samples(
        (images * ~(rows[:, :, None] & columns[:, None, :])).reshape(count, -1, 1),
        images.reshape(count, -1, 1),
    )


def patches(side: int, count: int) -> st.Group:
    """All permutations within each of count x count patches, as equal as the side allows."""
    rows, columns = np.indices((side, side)).reshape(2, -1)
    return st.young(rows * count // side * count + columns * count // side)


def mean_image(trial: Trial) -> Predictor:
    return lambda X: np.where(X == 0, trial.train.Y.mean(axis=0), X)


def loss(difference: np.ndarray) -> float:
    return 100 * (difference**2).mean()


def tasks(folder: Path | None, effort: float) -> Iterator[Task]:
    recipe = Recipe([6], math.ceil(250 * effort), 32, rates=[0.01, 0.03, 0.003], stiffnesses=[3, 0.3, 30])
    for name, images in data_sets(folder).items():
        rng = np.random.default_rng(0)
        samples = masked(rng.permutation(shrunk(images)), rng)
        side = math.isqrt(samples.X.shape[1])
        groups = {f"{count} x {count} patches": patches(side, count) for count in PATCHES}
        strict = groups | {"trivial": st.trivial(side**2), "discovered": Discovered()}
        loosened = {f"relaxed {label}": groups[label] for label in ("1 x 1 patches", "7 x 7 patches")}
        panels = {
            "linear": {label: linear(G) for label, G in strict.items()}
            | {label: linear(G, "relaxed") for label, G in loosened.items()}
            | {"ridge on Y − X": ridge(lambda X: X)},
            "G-Net": {label: recipe.network(G) for label, G in strict.items()}
            | {"relaxed 7 x 7 patches": recipe.network(groups["7 x 7 patches"], relaxed=True)}
            | {"the mean image in the hole": Model(mean_image)},
        }
        pool, validation, test = (
            samples[VALIDATION + TEST :],
            samples[:VALIDATION],
            samples[VALIDATION:][:TEST],
        )
        yield Task(name, "squared error x 100", pool, validation, test, loss, SIZES, recipe, panels)


if __name__ == "__main__":
    main("inpainting", tasks, __doc__, needs_folder=False)

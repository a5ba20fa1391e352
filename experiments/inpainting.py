"""The paper's inpainting experiment: restore a masked square of a 28 x 28 image, with patches as the clusters.

The folder holds mnist_3000.npz and fashion_mnist_3000.npz, with the arrays `images` and `labels`; or the
subfolders mnist and fashion_mnist, with the publishers' train-images-idx3-ubyte.gz and train-labels-idx1-ubyte.gz.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch

import symtheory as st
from experiments import inpainting_report
from experiments.inpainting_report import PATCHES, Measured
from experiments.training import Model, Predictor, Samples, Trial, regression, ridge
from symtheory.files.io import read_bytes, replacing
from symtheory.files.matrix_files import read_array
from symtheory.learning.nn import GNet
from symtheory.plots import save_figure

SIDE = 28
TRAIN, VALIDATION, TEST = 80, 20, 1000
CHANNELS, RATE, STEPS = [1, 28, 1], 0.01, 500
# The authors always take all the steps. To save time, a network of over 10⁷ weights stops once its validation
# error has not fallen for this many steps. Smaller ones can rest on a plateau for longer.
PATIENCE = 50
STIFFNESSES = (0.03, 0.003)


@dataclass(frozen=True)
class Images:
    """A data set, with the authors' scaling of its grey levels, their hole, and their G-Net's test errors."""

    name: str
    stem: str
    mean: float
    spread: float
    hole: int
    theirs: tuple[float, ...]

    def read(self, folder: Path) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled images and their classes."""
        arrays, published = folder / f"{self.stem}_3000.npz", folder / self.stem
        if arrays.exists():
            images, labels = read_array(arrays, "images"), read_array(arrays, "labels")
        elif published.is_dir():
            images = read_idx(published / "train-images-idx3-ubyte.gz")
            labels = read_idx(published / "train-labels-idx1-ubyte.gz")
        else:
            raise ValueError(f"{folder} holds neither {arrays.name} nor a folder {published.name}.")
        if images.shape != (len(labels), SIDE, SIDE):
            raise ValueError(
                f"{self.name} has shape {images.shape}; it needs ({len(labels)}, {SIDE}, {SIDE})."
            )
        return (images / 255 - self.mean) / self.spread, labels


DATA_SETS = (
    Images("Fashion-MNIST", "fashion_mnist", 0.5, 0.5, 20, (23.48, 22.26, 16.94, 15.16, 14.47, 14.75)),
    Images("MNIST", "mnist", 0.1307, 0.3081, 14, (41.56, 40.53, 36.06, 34.68, 33.67, 33.92)),
)


def read_idx(path: Path) -> np.ndarray:
    content = read_bytes(path)
    start = 4 + 4 * content[3] if content[:3] == b"\0\0\x08" and len(content) > 4 else len(content) + 1
    shape = [int.from_bytes(content[place : place + 4]) for place in range(4, start, 4)]
    if len(content) != start + math.prod(shape):
        raise ValueError(f"{path} is not a complete IDX file of bytes; download it again.")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def masked(images: np.ndarray, hole: int, rng: np.random.Generator) -> Samples:
    """A square at a random place in each image is set to 0. Like the authors', it never takes the last pixel."""
    offsets = np.arange(SIDE) - rng.integers(SIDE - hole, size=(2, len(images), 1))
    rows, columns = (offsets >= 0) & (offsets < hole)
    holed = images * ~(rows[:, :, None] & columns[:, None, :])
    return Samples(holed.reshape(len(images), -1, 1), images.reshape(len(images), -1, 1))


def stratified(labels: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Return the first of these rows, so that each class has an equal share of the count."""
    classes = np.unique(labels)
    chosen = np.concatenate([rows[labels[rows] == label][: count // len(classes)] for label in classes])
    if len(chosen) < count:
        raise ValueError(f"there are too few images to take {count} more, equally from each class.")
    return chosen


def split(images: np.ndarray, labels: np.ndarray, hole: int, seeds: int) -> tuple[list[Trial], Samples]:
    """All seeds share the test images and their holes. Each draws its own training images, as a variance needs."""
    tested = stratified(labels, np.arange(len(images)), TEST)
    others, trials = np.setdiff1d(np.arange(len(images)), tested), []
    for seed in range(seeds):
        rng = np.random.default_rng([1, seed])
        drawn = rng.permutation(stratified(labels, rng.permutation(others), TRAIN + VALIDATION))
        samples = masked(images[drawn], hole, rng)
        trials.append(Trial(samples[:TRAIN], samples[TRAIN:], lambda error: (error**2).mean(), seed))
    return trials, masked(images[tested], hole, np.random.default_rng(0))


def patches(count: int) -> st.Group:
    """All permutations within each of count x count square patches."""
    rows, columns = np.indices((SIDE, SIDE)).reshape(2, -1) // (SIDE // count)
    return st.young(rows * count + columns)


def trained(G: st.Group, trial: Trial, stiffness: float = 0) -> Predictor:
    """Train by Adam on the full batch, and keep the step with the least validation error."""
    network = GNet(G, CHANNELS, relaxed=stiffness > 0, rng=trial.seed)
    X, Y = (torch.tensor(part, dtype=torch.float32) for part in (trial.train.X, trial.train.Y))

    @torch.no_grad()
    def predict(X: np.ndarray) -> np.ndarray:
        return network(torch.tensor(X, dtype=torch.float32)).numpy()

    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    is_large = sum(weight.numel() for weight in network.parameters()) > 10**7
    least, best_step, best = math.inf, 0, {}
    for step in range(STEPS):
        optimiser.zero_grad()
        (trial.loss(network(X) - Y) + stiffness * network.penalty()).backward()
        optimiser.step()
        if (error := trial.error(predict)) < least:
            least, best_step = error, step
            best = {name: value.clone() for name, value in network.state_dict().items()}
        elif is_large and step >= best_step + PATIENCE:
            break
    network.load_state_dict(best)
    return predict


def relaxed_network(G: st.Group, first: Trial) -> tuple[float, Model]:
    """The stiffness with the least validation error in the first trial, and the network that it gives."""
    fit_first = cache(lambda stiffness: trained(G, first, stiffness))
    chosen = min(STIFFNESSES, key=lambda stiffness: first.error(fit_first(stiffness)))
    return chosen, Model(lambda trial: fit_first(chosen) if trial is first else trained(G, trial, chosen))


def on_all_images(model: Model) -> Model:
    """A regression chooses its penalties on folds of its own, so it learns from the validation images too."""

    def fit(trial: Trial) -> Predictor:
        X, Y = (np.vstack([getattr(trial.train, side), getattr(trial.validation, side)]) for side in "XY")
        return model.fit(Trial(Samples(X, Y), trial.validation, trial.loss, trial.seed))

    return Model(fit)


def networks(first: Trial) -> Iterator[tuple[str, Model]]:
    for count in PATCHES:
        yield f"G-Net, k = {count}", Model(lambda trial, count=count: trained(patches(count), trial))
    stiffness, relaxed = relaxed_network(patches(7), first)
    yield f"G-Net, k = 7, relaxed with the stiffness {stiffness}", relaxed
    for count in (1, 7):
        yield f"linear, k = {count}, relaxed", on_all_images(regression(patches(count), "relaxed"))
    yield "linear, k = 28", on_all_images(regression(patches(SIDE)))
    yield "ridge on Y − X", on_all_images(ridge(lambda X: X))


def shared_fits(first: Trial) -> Iterator[tuple[str, Model]]:
    for count in PATCHES:
        yield f"shared, k = {count}", on_all_images(regression(patches(count), "shared", kernel="ntk"))
    yield "shared, k = 14, Matérn's kernel", on_all_images(regression(patches(14), "shared"))
    yield f"shared, k = 14, from the {TRAIN} images alone", regression(patches(14), "shared", kernel="ntk")


def measured(data: Images, trials: list[Trial], test: Samples, *, is_shared: bool) -> list[Measured]:
    rows, theirs = [], iter(data.theirs)
    for name, model in (shared_fits if is_shared else networks)(trials[0]):
        predictions = np.stack([model.fit(trial)(test.X) for trial in trials])
        rows.append(Measured.of(name, predictions, test.Y, next(theirs, None)))
        print(f"{data.name}, {name}: done after {time.process_time():.0f} s", file=sys.stderr, flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data are")
    parser.add_argument(
        "--out", type=Path, default=Path("symtheory-results"), help="for the table and the figure"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--shared", action="store_true", help="fit the shared tangent kernel in place of G-Net"
    )
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("--seeds must be 2 or more, to measure a variance.")
    torch.set_flush_denormal(True)  # Adam's moments of dead units would decay into very slow numbers
    try:
        # Both are read first, so that a missing file does not show only after half of the work.
        splits = {data: split(*data.read(options.folder), data.hole, options.seeds) for data in DATA_SETS}
        results = {
            data.name: measured(data, *parts, is_shared=options.shared) for data, parts in splits.items()
        }
    except (ValueError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    stem = "inpainting_shared" if options.shared else "inpainting"
    with replacing(options.out / f"{stem}.md") as scratch:
        scratch.write_text(inpainting_report.markdown(results), encoding="utf-8")
    save_figure(inpainting_report.figure(results), options.out / f"{stem}.png")
    print(f"Saved {stem}.md and {stem}.png in {options.out}.")


if __name__ == "__main__":
    main()

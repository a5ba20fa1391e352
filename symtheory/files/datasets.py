"""From two tables, or from one series, to a `Dataset`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symtheory.columns.names import Nodes, some
from symtheory.files.io import PathLike
from symtheory.files.samples import DataFile, read_pair, read_samples
from symtheory.files.times import check_times
from symtheory.learning.dataset import Dataset
from symtheory.learning.holdout import hold_out
from symtheory.learning.window import Window


def read_dataset(
    x_path: PathLike,
    targets: PathLike | Window,
    nodes: Nodes = None,
    channels: tuple[int, int] = (1, 1),
    holdout: float | None = None,
    remark: Callable[[str], None] = print,
) -> tuple[Dataset, Dataset]:
    """Return the samples to learn from, and those that are held out. `remark` is told how the files were read.

    The targets are a second file, or the later rows of the first as a `Window` cuts them.
    """
    if isinstance(targets, Window):
        x = read_samples(x_path, nodes, targets.channels)
        remark(str(x))
        check_times(x, remark)
        data = Dataset.of_series(x.values, x.layout, targets)
        source = {"x": x.path, "horizon": targets.horizon, "lags": targets.lags}
    else:
        x, y = read_pair(x_path, targets, nodes, channels)
        remark(f"{x}\n{y}")
        data = replace(Dataset.of(x.values, y.values), layouts=(x.layout, y.layout))
        source = {"x": x.path, "y": y.path}
    kept, held = hold_out(replace(data, source=source), holdout)
    (d, k), more = data.shape, f", and {len(held.X):,} more held out" if holdout else ""
    remark(f"{len(kept.X):,} samples of {d:,} inputs and {k:,} outputs to learn from{more}.")
    _remark_on_constants(x, len(x.values) - len(data.X) + len(kept.X), remark)
    return kept, held


def _remark_on_constants(x: DataFile, rows: int, remark: Callable[[str], None]) -> None:
    """Remark on constant columns. A stuck sensor is unlike every other node, which counts against symmetry."""
    names = x.layout.labels or [f"column {place + 1}" for place in range(x.layout.width)]
    constant = [names[column] for column in np.flatnonzero(np.ptp(x.values[:rows], axis=0) == 0)]
    if len(constant) == len(names):
        raise ValueError(f"every column of {x.path} is constant, so there is nothing to learn from.")
    if constant:
        verb = "is" if len(constant) == 1 else "are"
        remark(f"Note: in {x.path}, {some(constant)} {verb} constant; a faulty sensor is better left out.")

import gc
import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

from symtheory._core.checks import available_cores

plt.switch_backend("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_NEED_TORCH = ["symtheory/learning/nn", "symtheory/reps/projection/tensors.py", "docs/networks.md"]
collect_ignore = [] if find_spec("torch") else _NEED_TORCH


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """The workers fill the cores, and BLAS threads on top of them would only wait for each other."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return min(4, available_cores())


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        from symtheory._core.backends import BackendError, get_backend

        try:
            get_backend("cuda")
        except BackendError as error:
            pytest.skip(str(error))


def pytest_collection_finish():
    """Every full collection of garbage would walk through all the libraries' and the tests' objects."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def tmp_path(tmp_path_factory, monkeypatch):
    """What a test or an example writes stays out of the checkout. pytest's own would list all earlier folders."""
    monkeypatch.chdir(path := Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp())))
    yield path
    plt.close("all")

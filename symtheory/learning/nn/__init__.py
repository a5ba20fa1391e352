"""G-Net in PyTorch. This is the only package that imports it."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ImportError("symtheory.learning.nn needs PyTorch; install symtheory with the extra nn.")

from symtheory.learning.nn.gates import Gate
from symtheory.learning.nn.layers import EquivariantLinear
from symtheory.learning.nn.network import GNet

__all__ = ["EquivariantLinear", "GNet", "Gate"]

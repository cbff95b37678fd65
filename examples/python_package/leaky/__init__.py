"""A leaky ReLU for NumPy and PyTorch, on GPUs and CPUs."""

from pathlib import Path
from typing import Any

import accy

kernels = accy.load(Path(__file__).with_name("kernels.accy"))


def relu(x: Any, slope: float = 0.01) -> Any:
    """Returns an array of the same library, type and shape as x, on the same device."""
    return kernels["leaky.relu"](x=x, slope=slope).reshape(x.shape)

"""Builds accy bundles, and calls their kernels on NumPy, PyTorch, CuPy and JAX arrays.

kernels = accy.build({"instances": [{"family": "scan.prefix_sum"}]}, architectures=["cpu"])
sums = kernels["scan.prefix_sum"](data=numpy.ones(1000, "float32"))
"""

import importlib
from types import ModuleType

from accy._build import build
from accy._bundle import Bundle, load
from accy._core import Kernel
from accy._core import version as __version__
from accy._error import Error
from accy._values import Argument

__all__ = ["Argument", "Bundle", "Error", "Kernel", "__version__", "build", "load"]


def __getattr__(name: str) -> ModuleType:
    # It imports PyTorch, so it waits until it is asked for.
    if name == "torch":
        return importlib.import_module("accy.torch")
    raise AttributeError(f"module 'accy' has no attribute '{name}'")

"""Names, types and scalars, between Python and a bundle."""

import keyword
import math
import numbers
import sys
from typing import Any, Literal, NamedTuple

# NumPy, PyTorch, CuPy and the array API all use these names.
DTYPE_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}
ELEMENTS = {name: element for element, name in DTYPE_NAMES.items()}


class Argument(NamedTuple):
    """One argument of a kernel."""

    name: str
    access: Literal["scalar", "in", "out", "inout"]
    type: str
    """Like "f32", "f32x4" or "struct of 24 bytes"."""
    rank: int
    optional: bool
    default: bool | int | float | None
    """Of a scalar that is left out, and that no shape settles."""


def python_name(name: str) -> str:
    """The keyword that passes an argument: `in_` for `in`."""
    return sys.intern(name + "_" if keyword.iskeyword(name) else name)


def as_number(value: object) -> int | float | None:
    """Never reads a tensor, which could wait for a GPU or drop a gradient."""
    import numpy

    if isinstance(value, numpy.generic) or (type(value) is numpy.ndarray and value.ndim == 0):
        value = value.item() if value.dtype.kind not in "mM" else None
    if isinstance(value, numbers.Integral):
        return int(value)
    if not isinstance(value, numbers.Real):
        return None
    # One that is too large for a float stays finite, as an integer, and so is found to be out of range.
    too_large = sys.float_info.max < abs(value) < math.inf  # type: ignore[operator]
    return int(value) if too_large else float(value)  # type: ignore[call-overload]


def as_setting(value: object) -> object:
    """A parameter or a value of a manifest, with Python's own type in place of NumPy's, and "f32" for a dtype."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if numpy and isinstance(value, numpy.generic) and value.dtype.kind in "biuf":
        # By way of its text, a float32 0.1 stays 0.1.
        return float(str(value)) if value.dtype.kind == "f" else value.item()
    if numpy and isinstance(value, type) and value in numpy.sctypeDict.values():
        value = numpy.dtype(value)
    if (numpy and isinstance(value, numpy.dtype)) or (torch and isinstance(value, torch.dtype)):
        return ELEMENTS.get(str(value).removeprefix("torch."), value)
    return value


def is_bfloat16(array: Any) -> bool:
    """Whether it is a NumPy array of the type that ml_dtypes adds."""
    dtype = getattr(array, "dtype", None)
    return getattr(dtype, "name", None) == "bfloat16" and getattr(dtype, "isnative", False)

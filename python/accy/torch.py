"""Kernels as PyTorch operators, which torch.compile can trace."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from accy._core import Kernel, version
from accy._error import ARGUMENT_TYPE, USAGE, Error
from accy._libraries import gradient_objection, tangent_objection
from accy._values import DTYPE_NAMES, Argument, python_name

__all__ = ["register"]

# A library's operators go when it does.
_libraries: list[torch.library.Library] = []

_ELEMENTS = {
    **{f"torch.{name}": element for element, name in DTYPE_NAMES.items()},
    **{f"torch.complex{2 * bits}": f"f{bits}x2" for bits in (16, 32, 64)},
}
# Without the first, the compiler may hand over a tensor in another layout than eager code does.
_TAGS = (torch.Tag.needs_fixed_stride_order, torch.Tag.pt2_compliant_tag)
_TRANSFORM_KEY = "FuncTorchDynamicLayerFrontMode"


def register(kernels: Mapping[str, Kernel], namespace: str) -> None:
    """Defines `torch.ops.NAMESPACE.NAME` for each kernel of a bundle or a dict. NAME has `_` for each `.`.

    An operator takes the kernel's arguments, writes its outputs in place, and returns nothing.
    Its overload `new` allocates and returns them instead. That one takes its scalars by name.
    """
    if not (namespace.isidentifier() and namespace.isascii()):
        raise Error(USAGE, f"the namespace '{namespace}' must be an identifier")
    named: dict[str, Kernel] = {}
    for key, kernel in kernels.items():
        name = re.sub(r"\W", "_", key, flags=re.ASCII)
        if name in named or hasattr(getattr(torch.ops, namespace), name):
            raise Error(USAGE, f"'{key}' would be torch.ops.{namespace}.{name}, but that name is taken")
        named[name] = kernel
    library = torch.library.Library(namespace, "FRAGMENT")
    _libraries.append(library)
    for name, kernel in named.items():
        _define_in_place(library, name, kernel)
        if any(map(_is_allocated, kernel.arguments)) and any(map(_is_required_input, kernel.arguments)):
            _define_new(library, f"{name}.new", kernel)


def _is_allocated(argument: Argument) -> bool:
    return argument.access == "out" and not argument.optional


def _is_required_input(argument: Argument) -> bool:
    return argument.access in ("in", "inout") and not argument.optional


def _schema_type(argument: Argument, position: int) -> str:
    if argument.access != "scalar":
        return "Tensor" + f"(a{position}!)" * (argument.access != "in") + "?" * argument.optional
    if argument.type.startswith("struct"):
        return "Tensor?"
    # The tensors' types may decide whether it is an integer.
    return "Scalar[]?" if "x" in argument.type else "Scalar?"


def _schema_arguments(arguments: Sequence[Argument]) -> list[str]:
    words: list[str] = []
    has_default = True
    for position, argument in reversed(list(enumerate(arguments))):
        has_default = has_default and (argument.access == "scalar" or argument.optional)
        words.insert(0, f"{_schema_type(argument, position)} {python_name(argument.name)}{'=None' * has_default}")
    return words


def _check(kernel: Kernel, values: Mapping[str, Any], objection: Callable[[Any], str]) -> None:
    for name, value in values.items():
        if isinstance(value, torch.Tensor) and (why := objection(value)):
            raise Error(ARGUMENT_TYPE, f"{kernel.name}: '{name}' {why}")


def _add_to_cache_key(digest: str) -> None:
    """PyTorch's compile caches know an operator only by its name, and would give a rebuilt kernel its old graph."""
    if digest not in torch.compiler.config.cache_key_tag:
        torch.compiler.config.cache_key_tag += digest


def _fix_offset(tensor: torch.Tensor) -> None:
    """Inductor takes a written view's offset for 0 if it is a formula of dynamic sizes. So compile for their values."""
    offset: Any = tensor.storage_offset()
    if isinstance(offset, torch.SymInt) and not offset.node.expr.is_symbol:
        for size in offset.node.expr.free_symbols:
            offset.node.shape_env.evaluate_expr(size)


def _define(
    library: torch.library.Library, name: str, schema: str, kernel: Kernel, names: list[str], run: Any, infer: Any
) -> None:
    """`names` are those of the positional arguments. `infer` takes all values by name, and gives fake outputs."""
    full_name = f"{library.ns}::{name}"
    digest = hashlib.sha256(repr((version, full_name, schema, kernel._identity)).encode()).hexdigest()[:16]
    written = [python_name(it.name) for it in kernel.arguments if it.access in ("out", "inout")]

    def trace(*positional: Any, **named: Any) -> Any:
        # Here, and not on registering, since the tag is a thread's own, and the user may set it at any time.
        _add_to_cache_key(f"+accy-{digest}")
        values = dict(zip(names, positional, strict=False)) | named
        # Compiled code runs with gradients off, so only while it is traced can a lost gradient be noticed.
        _check(kernel, values, gradient_objection)
        for argument in written:
            if values.get(argument) is not None:
                _fix_offset(values[argument])
        return infer(values)

    # A call itself refuses a plain tensor's derivative, but torch.func hides its own from the call. PyTorch comes here
    # for each transform, and never without one. So other calls pay nothing, and register_autograd keeps its place.
    def transform(keys: torch.DispatchKeySet, *positional: Any, **named: Any) -> Any:
        is_forward = torch._C._functorch.peek_interpreter_stack().key() == torch._C._functorch.TransformType.Jvp
        values = dict(zip(names, positional, strict=False)) | named
        _check(kernel, values, tangent_objection if is_forward else gradient_objection)
        return default_transform.call_boxed(keys, *positional, **named)

    library.define(name + schema, tags=_TAGS)
    library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(full_name, trace, lib=library)
    default_transform = torch.library.get_kernel(full_name, _TRANSFORM_KEY)
    library.impl(name, transform, _TRANSFORM_KEY, with_keyset=True)


def _define_in_place(library: torch.library.Library, name: str, kernel: Kernel) -> None:
    names = [python_name(argument.name) for argument in kernel.arguments]
    schema = f"({', '.join(_schema_arguments(kernel.arguments))}) -> ()"
    _define(library, name, schema, kernel, names, kernel, lambda _: None)


def _define_new(library: torch.library.Library, name: str, kernel: Kernel) -> None:
    arguments = kernel.arguments
    buffers = [it for it in arguments if it.access != "scalar" and not _is_allocated(it)]
    scalars = [it for it in arguments if it.access == "scalar"]
    names = [python_name(it.name) for it in buffers]

    def run(*tensors: Any, **scalar_values: Any) -> Any:
        return kernel(**dict(zip(names, tensors, strict=False)), **scalar_values)

    def infer(values: Mapping[str, Any]) -> Any:
        like = next(values[it] for it in names if values.get(it) is not None)
        described = [_describe(it, values.get(python_name(it.name))) for it in arguments]
        outputs = [
            like.new_empty(shape, dtype=getattr(torch, DTYPE_NAMES[element]))
            for element, shape in kernel._infer_outputs(described, like.get_device() if like.is_cuda else -1)
        ]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    words = _schema_arguments(buffers) + ["*"] * bool(scalars) + _schema_arguments(scalars)
    returns = ", ".join("Tensor" for it in arguments if _is_allocated(it))
    _define(library, name, f"({', '.join(words)}) -> ({returns})", kernel, names, run, infer)


def _describe(argument: Argument, value: Any) -> Any:
    """As Kernel._infer_outputs takes it. The loader computes with numbers, so this fixes each symbol at its value."""
    if isinstance(value, torch.Tensor):
        if argument.access == "scalar":
            return bytes(value.numel())  # a struct, which no shape reads
        return _ELEMENTS.get(str(value.dtype), ""), [int(size) for size in value.shape]
    if isinstance(value, list):
        return [_describe(argument, lane) for lane in value]
    if isinstance(value, torch.SymInt | torch.SymBool):
        return int(value)
    return float(value) if isinstance(value, torch.SymFloat) else value

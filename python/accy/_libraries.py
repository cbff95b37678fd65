"""What accy knows of each array library. The extension asks once for each type of array."""

import functools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy

from accy._tensor_layout import TensorLayout, find_tensor_layout
from accy._values import DTYPE_NAMES

Shape = tuple[int, ...]

# As `__dlpack__` and `__dlpack_device__` number them.
LEGACY_STREAM = 1
NO_SYNCHRONISATION = -1
CUDA_DEVICE_TYPES = (2, 13)


@dataclass
class Library:
    """An array is read by the exchange API, else as a DLPack capsule, else by the buffer protocol."""

    # Why no array of this type will do.
    refusal: str = ""
    exchange_api: object = None
    export_capsule: Callable[[Any], object] | None = None
    # None if each array says.
    is_writable: bool | None = None
    # Takes an array to allocate beside, a shape, an element type and an alignment. Without it, the exchange API's.
    empty: Callable[[Any, Shape, str, int], Any] | None = None
    # Takes a GPU's number. The exchange API's comes first.
    current_stream: Callable[[int], int] | None = None
    # Takes an array in managed memory, if DLPack's device number for it is not its GPU's.
    gpu_of: Callable[[Any], int] | None = None

    # NumPy's arrays are read from their own fields.
    is_numpy: bool = False

    # PyTorch's. `objection` is asked about each tensor, unless the next three show that it is plain.
    requires_grad: object = None
    forward_ad_globals: dict[str, Any] | None = None
    tensor_layout: TensorLayout | None = None
    objection: Callable[[Any], str] | None = None
    mark_written: Callable[[tuple[Any]], object] | None = None
    # Gives what keeps a tensor's memory alive.
    storage_of: Callable[[Any], object] | None = None


def library_of(array_type: type[Any]) -> Library:
    def is_a(module: str, name: str) -> bool:
        return issubclass(array_type, getattr(sys.modules.get(module), name, ()))

    if is_a("numpy.ma", "MaskedArray"):
        return Library(refusal="is a masked array, and a kernel would not see its mask; pass its .filled(...)")
    if issubclass(array_type, numpy.ndarray | numpy.generic):
        return Library(empty=numpy_empty, is_numpy=issubclass(array_type, numpy.ndarray))
    if is_a("torch", "Tensor"):
        return torch_library(array_type)
    if is_a("cupy", "ndarray"):
        return cupy_library()
    if array_type.__module__.partition(".")[0] in ("jax", "jaxlib"):
        return Library(export_capsule=export, is_writable=False)
    if hasattr(array_type, "__dlpack__") or hasattr(array_type, "__dlpack_c_exchange_api__"):
        return Library(
            exchange_api=getattr(array_type, "__dlpack_c_exchange_api__", None),
            export_capsule=export,
            empty=array_api_empty if hasattr(array_type, "__array_namespace__") else None,
        )
    return Library()


def export(array: Any, stream: int = LEGACY_STREAM) -> object:
    on_gpu = array.__dlpack_device__()[0] in CUDA_DEVICE_TYPES
    options = {"stream": stream} if on_gpu else {}
    try:
        return array.__dlpack__(**options, max_version=(1, 0), copy=False)
    except TypeError:  # it is older than DLPack 1.0
        return array.__dlpack__(**options)


def array_api_empty(like: Any, shape: Shape, element: str, alignment: int) -> Any:
    namespace = like.__array_namespace__()
    return namespace.empty(shape, dtype=getattr(namespace, DTYPE_NAMES[element]), device=like.device)


NUMPY_DTYPES = {element: numpy.dtype(name) for element, name in DTYPE_NAMES.items() if element != "bf16"}
# What each library's own allocator promises. CuPy's gives 256, which is the most that a kernel may ask.
NUMPY_ALIGNMENT = 16
TORCH_ALIGNMENT = 16


def numpy_dtype(element: str) -> numpy.dtype[Any]:
    if element != "bf16":
        return NUMPY_DTYPES[element]
    return numpy.dtype(getattr(sys.modules.get("ml_dtypes"), "bfloat16", "V2"))


def numpy_empty(like: Any, shape: Shape, element: str, alignment: int) -> Any:
    dtype = numpy_dtype(element)
    if alignment <= NUMPY_ALIGNMENT:
        return numpy.empty(shape, dtype)
    memory = numpy.empty(math.prod(shape) * dtype.itemsize + alignment, numpy.uint8)
    return numpy.ndarray(shape, dtype, memory, -memory.ctypes.data % alignment)


def cupy_library() -> Library:
    cupy = sys.modules["cupy"]

    def empty(like: Any, shape: Shape, element: str, alignment: int) -> Any:
        with like.device:
            return cupy.empty(shape, numpy_dtype(element))

    def current_stream(gpu: int) -> int:
        with cupy.cuda.Device(gpu):
            return int(cupy.cuda.get_current_stream().ptr)

    return Library(
        export_capsule=functools.partial(export, stream=NO_SYNCHRONISATION),
        is_writable=True,
        empty=empty,
        current_stream=current_stream,
        gpu_of=lambda array: int(array.device.id),
    )


def gradient_objection(tensor: Any) -> str:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        return (
            "requires a gradient, which a kernel does not give; "
            "pass its .detach(), or call under torch.no_grad() or in a torch.autograd.Function"
        )
    return ""


def tangent_objection(tensor: Any) -> str:
    torch = sys.modules["torch"]
    forward_ad = torch.autograd.forward_ad
    if forward_ad._current_level < 0 or not torch._C._is_fwd_grad_enabled():
        return ""
    # Unpacking makes a view, which an operator's implementation is otherwise kept from.
    with torch._C._SetExcludeDispatchKeyGuard(torch.DispatchKey.ADInplaceOrView, False):
        if forward_ad.unpack_dual(tensor).tangent is None:
            return ""
    return (
        "has a forward-mode tangent, which a kernel does not carry; "
        "pass its .detach(), or call in a torch.autograd.Function that has a jvp"
    )


def torch_objection(tensor: Any) -> str:
    """Why a kernel that read this tensor's memory would go wrong. Empty if it would not."""
    if why := gradient_objection(tensor) or tangent_objection(tensor):
        return why
    if tensor.is_neg():
        return "is negated lazily, so its memory has the wrong sign; pass its .resolve_neg()"
    if tensor.is_conj():
        return "is conjugated lazily, so its memory has the wrong sign; pass its .resolve_conj()"
    end, room = tensor.storage_offset() * tensor.element_size() + tensor.nbytes, tensor.untyped_storage().nbytes()
    if tensor.numel() != 0 and end > room:
        return f"needs {end} bytes of its storage, which has only {room}; resize the storage back first"
    return ""


def torch_library(tensor_type: type[Any]) -> Library:
    torch = sys.modules["torch"]
    if tensor_type.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return Library(
            refusal=f"is a {tensor_type.__name__}, whose values need not be in its memory; "
            "pass a plain tensor, or use accy.torch.register for tracing"
        )
    exchange_api = getattr(tensor_type, "__dlpack_c_exchange_api__", None)
    dtypes = {element: getattr(torch, name, None) for element, name in DTYPE_NAMES.items()}

    def empty(like: Any, shape: Shape, element: str, alignment: int) -> Any:
        tensor = like.new_empty(shape, dtype=dtypes[element])
        if alignment <= TORCH_ALIGNMENT or tensor.data_ptr() % alignment == 0:
            return tensor
        # The storage is sliced, and not the tensor, since compiled code takes an output's storage offset to be 0.
        memory = like.new_empty(tensor.nbytes + alignment, dtype=torch.uint8).untyped_storage()
        start = -memory.data_ptr() % alignment
        return like.new_empty(0, dtype=tensor.dtype).set_(memory[start : start + tensor.nbytes], 0, shape)

    def mark_written(tensors: tuple[Any]) -> None:
        if not tensors[0].is_inference():
            torch.autograd.graph.increment_version(tensors[0])

    return Library(
        exchange_api=exchange_api,
        export_capsule=torch.utils.dlpack.to_dlpack,
        is_writable=True,
        empty=empty,
        current_stream=lambda gpu: torch.cuda.current_stream(gpu).cuda_stream,
        requires_grad=torch.Tensor.requires_grad,
        forward_ad_globals=vars(torch.autograd.forward_ad),
        storage_of=torch.Tensor.untyped_storage,
        tensor_layout=None if exchange_api is None else find_tensor_layout(torch),
        objection=torch_objection,
        # The releases that have the exchange API do the same in one call of their own.
        mark_written=mark_written if exchange_api is None else torch._C._increment_version,
    )

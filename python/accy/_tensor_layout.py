"""Finds where this release of PyTorch keeps what makes a tensor more than its memory.

Asking is_neg() and requires_grad of five tensors would take as long as the rest of a call. So the extension reads two
words of each tensor's TensorImpl, and asks only if they are not those of a plain tensor. It also goes straight
to the function behind the exchange API, whose wrapper takes twice as long as it does, and to the Python
object of a storage that has one.
"""

import ctypes
import functools
from typing import Any, NamedTuple

MOST_IMPL_BYTES = 256
MOST_STORAGE_BYTES = 96
# at::toDLPackNonOwning(const at::Tensor&, DLTensor*, bool read_only)
DESCRIBE_SYMBOL = "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensorb"


class TensorLayout(NamedTuple):
    impl_offset: int  # in the Python object, of the pointer to the TensorImpl
    autograd_offset: int  # in the TensorImpl, of a pointer that is null unless autograd knows the tensor
    keys_offset: int  # and of its dispatch keys
    lazy_mask: int  # the keys of is_neg() and is_conj()
    storage_offset: int  # in the TensorImpl, of the pointer to the StorageImpl
    storage_object_offset: int  # in the StorageImpl, of the pointer to its Python object, which is null until asked for
    describe: int  # the address of DESCRIBE_SYMBOL, or 0 in a release that lacks it


def word_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value


def offset_of(values: list[int], addresses: list[int], size: int) -> int | None:
    """The first at which each address has its value."""
    return next((at for at in range(0, size, 8) if [word_at(it + at) for it in addresses] == values), None)


@functools.cache
def find_tensor_layout(torch: Any) -> TensorLayout | None:
    """None unless sample tensors show all of it."""
    plain = torch.empty(1, dtype=torch.complex64, device="cpu")
    samples = (plain, torch._neg_view(plain), plain.conj())
    impls = [tensor._cdata for tensor in samples]
    keys = [torch._C._dispatch_keys(tensor).raw_repr() for tensor in samples]
    impl_offset = offset_of(impls, [id(tensor) for tensor in samples], torch._C.TensorBase.__basicsize__)
    keys_offset = offset_of(keys, impls, MOST_IMPL_BYTES)
    negated, conjugated = keys[1] & ~keys[0], keys[2] & ~keys[0]
    if impl_offset is None or keys_offset is None or not (negated & ~conjugated and conjugated & ~negated):
        return None

    leaf = torch.empty(1, dtype=torch.float32, device="cpu")
    nulls = [at for at in range(0, keys_offset, 8) if word_at(leaf._cdata + at) == 0]
    leaf.requires_grad = True
    changed = [at for at in nulls if word_at(leaf._cdata + at) != 0]
    describe = ctypes.cast(getattr(ctypes.CDLL(torch._C.__file__), DESCRIBE_SYMBOL, 0), ctypes.c_void_p).value or 0
    # Nothing here keeps the storages' Python objects, so this also shows that they last as long as their storages.
    storages = [tensor.untyped_storage()._cdata for tensor in (plain, leaf)]
    objects = [id(tensor.untyped_storage()) for tensor in (plain, leaf)]
    storage_offset = offset_of(storages, [plain._cdata, leaf._cdata], keys_offset)
    object_offset = offset_of(objects, storages, MOST_STORAGE_BYTES)
    if len(changed) != 1 or storage_offset is None or object_offset is None:
        return None
    return TensorLayout(
        impl_offset, changed[0], keys_offset, negated | conjugated, storage_offset, object_offset, describe
    )

"""Finds where this release of PyTorch keeps what makes a tensor more than its memory.

Asking is_neg() and requires_grad of five tensors would take as long as the rest of a call. So the extension reads a few
words of each tensor's TensorImpl and StorageImpl, and asks only if they are not those of a plain tensor. It also goes
straight to the functions behind the exchange API and increment_version(), whose wrappers take longer than they do, and
to the Python object of a storage that has one.
"""

import ctypes
import functools
from typing import Any, NamedTuple

MOST_IMPL_BYTES = 256
MOST_STORAGE_BYTES = 96
# at::toDLPackNonOwning(const at::Tensor&, DLTensor*, bool read_only)
DESCRIBE_SYMBOL = "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensorb"
# torch::autograd::impl::bump_version(const at::Tensor&)
BUMP_VERSION_SYMBOL = "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE"


class TensorLayout(NamedTuple):
    impl_offset: int  # in the Python object, of the pointer to the TensorImpl
    autograd_offset: int  # in the TensorImpl, of a pointer that is null unless autograd knows the tensor
    keys_offset: int  # and of its dispatch keys
    lazy_mask: int  # the keys of is_neg() and is_conj()
    versioned_mask: int  # a key that only a tensor with a version has
    start_offset: int  # in the TensorImpl, of its storage_offset()
    storage_offset: int  # and of the pointer to the StorageImpl
    storage_object_offset: int  # in the StorageImpl, of the pointer to its Python object, which is null until asked for
    storage_bytes_offset: int  # and of its nbytes()
    describe: int  # the address of DESCRIBE_SYMBOL, or 0 in a release that lacks it
    bump_version: int  # the same of BUMP_VERSION_SYMBOL


def word_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value


def offset_of(values: list[int], addresses: list[int], size: int) -> int | None:
    """The first at which each address has its value."""
    return next((at for at in range(0, size, 8) if [word_at(it + at) for it in addresses] == values), None)


def address_of(torch: Any, symbol: str) -> int:
    return ctypes.cast(getattr(ctypes.CDLL(torch._C.__file__), symbol, 0), ctypes.c_void_p).value or 0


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
    # Nothing here keeps the storages' Python objects, so this also shows that they last as long as their storages.
    storages = [tensor.untyped_storage()._cdata for tensor in (plain, leaf)]
    objects = [id(tensor.untyped_storage()) for tensor in (plain, leaf)]
    storage_offset = offset_of(storages, [plain._cdata, leaf._cdata], keys_offset)
    object_offset = offset_of(objects, storages, MOST_STORAGE_BYTES)
    bytes_offset = offset_of([plain.nbytes, leaf.nbytes], storages, MOST_STORAGE_BYTES)
    starts = [37, 41]
    views = [torch.empty(100, device="cpu")[start:] for start in starts]
    start_offset = offset_of(starts, [view._cdata for view in views], keys_offset)
    if (
        len(changed) != 1
        or start_offset is None
        or storage_offset is None
        or object_offset is None
        or bytes_offset is None
    ):
        return None
    return TensorLayout(
        impl_offset=impl_offset,
        autograd_offset=changed[0],
        keys_offset=keys_offset,
        lazy_mask=negated | conjugated,
        versioned_mask=torch._C.DispatchKeySet(torch.DispatchKey.ADInplaceOrView).raw_repr(),
        start_offset=start_offset,
        storage_offset=storage_offset,
        storage_object_offset=object_offset,
        storage_bytes_offset=bytes_offset,
        describe=address_of(torch, DESCRIBE_SYMBOL),
        bump_version=address_of(torch, BUMP_VERSION_SYMBOL),
    )

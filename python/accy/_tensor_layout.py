"""Finds where this release of PyTorch keeps what makes a tensor more than its memory.

Asking is_neg() and requires_grad of five tensors would take as long as the rest of a call. So the extension reads two
words of each tensor's TensorImpl, and asks only if they are not those of a plain tensor.
"""

import ctypes
import functools
from typing import Any, NamedTuple

MOST_IMPL_BYTES = 256


class TensorLayout(NamedTuple):
    impl_offset: int  # in the Python object, of the pointer to the TensorImpl
    autograd_offset: int  # in the TensorImpl, of a pointer that is null unless autograd knows the tensor
    keys_offset: int  # and of its dispatch keys
    lazy_mask: int  # the keys of is_neg() and is_conj()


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
    return TensorLayout(impl_offset, changed[0], keys_offset, negated | conjugated) if len(changed) == 1 else None

"""Checks that a NumPy or ctypes record is laid out as a kernel's struct is. The loader checks only its size."""

import ctypes
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy

from accy._values import DTYPE_NAMES

CTYPES_POINTERS = (ctypes._Pointer, ctypes._CFuncPtr, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p)  # type: ignore[attr-defined]
# NumPy's kinds that may stand for a type, where that is more than its own. A bundle tells no `char` from an 8-bit
# integer, and a half is often held as its bits.
KINDS = {"pointer": "iu", "enum": "iu", "i8": "iuS", "u8": "uS", "f16": "fu", "bf16": "u"}


class Given(NamedTuple):
    """A number in the caller's record. Places and sizes are in bits."""

    path: str  # "rows.length" for rows[3].length
    start: int
    bits: int
    dtype: numpy.dtype[Any]
    in_union: bool

    @property
    def is_bit_field(self) -> bool:
        return self.bits != 8 * self.dtype.itemsize


class Wanted(NamedTuple):
    """A number in the kernel's struct."""

    path: str
    start: int
    bits: int
    kinds: str
    is_bit_field: bool
    label: str


def numbers_in_dtype(
    dtype: numpy.dtype[Any], path: str = "", start: int = 0, in_union: bool = False
) -> Iterator[Given]:
    if dtype.fields is not None:
        for name, (member, offset, *_) in dtype.fields.items():
            yield from numbers_in_dtype(member, f"{path}.{name}".lstrip("."), start + 8 * offset)
    elif dtype.subdtype is not None or dtype.kind == "c" or (dtype.kind == "S" and dtype.itemsize > 1):
        part = "S1" if dtype.kind == "S" else dtype.base if dtype.subdtype else numpy.zeros((), dtype).real.dtype
        element = numpy.dtype(part)
        for offset in range(0, dtype.itemsize, element.itemsize or 1):
            yield from numbers_in_dtype(element, path, start + 8 * offset, in_union)
    else:
        yield Given(path, start, 8 * dtype.itemsize, dtype, in_union)


def numbers_in_ctype(ctype: Any, path: str = "", start: int = 0, in_union: bool = False) -> Iterator[Given]:
    """Neither NumPy nor the buffer protocol can describe a bit-field or a union."""
    if issubclass(ctype, ctypes.Structure | ctypes.Union):
        in_union = in_union or issubclass(ctype, ctypes.Union)
        for owner in ctype.__mro__:
            for name, member, *width in vars(owner).get("_fields_", ()):
                field = vars(owner)[name]
                for number in numbers_in_ctype(
                    member, f"{path}.{name}".lstrip("."), start + 8 * field.offset, in_union
                ):
                    # A bit-field's size has its first bit in the low half.
                    yield (
                        number._replace(start=number.start + (field.size & 0xFFFF), bits=width[0]) if width else number
                    )
    elif issubclass(ctype, ctypes.Array):
        element: Any = ctype._type_
        for offset in range(0, ctypes.sizeof(ctype), ctypes.sizeof(element) or 1):
            yield from numbers_in_ctype(element, path, start + 8 * offset, in_union)
    else:
        plain = numpy.uintp if issubclass(ctype, CTYPES_POINTERS) else "U1" if ctype is ctypes.c_wchar else ctype
        yield from numbers_in_dtype(numpy.dtype(plain), path, start, in_union)


def numbers_in(records: object) -> list[Given]:
    owner = records.obj if isinstance(records, memoryview) else records
    ctype: Any = type(owner)
    while issubclass(ctype, ctypes.Array):
        ctype = ctype._type_
    if issubclass(ctype, ctypes.Structure | ctypes.Union):
        return list(numbers_in_ctype(ctype))
    return list(numbers_in_dtype(numpy.asarray(records).dtype))


def numbers_of_field(name: str, type_name: str, start: int) -> Iterator[Wanted]:
    """A bundle names only an array's last element. The others lie before it."""
    if enum := re.match(r"enum of (\d+)", type_name):
        lanes, bits, kinds = "", 8 * int(enum[1]), KINDS["enum"]
    elif type_name.startswith("pointer"):
        lanes, bits, kinds = "", 64, KINDS["pointer"]
    else:
        element, _, lanes = type_name.partition(":")[0].partition("x")
        if element not in DTYPE_NAMES:
            return
        bits, kinds = 8 if element == "bool" else int(element.lstrip("biuf")), KINDS.get(element, element[0])
    width = re.search(r":(\d+)$", type_name)
    count = math.prod(int(last) + 1 for last in re.findall(r"\[(\d+)\]", name.rpartition(".")[2]))
    path, label = re.sub(r"\[\d+\]", "", name), f"{name or 'a lane'} ({type_name})"
    for index in range((1 - count) * int(lanes or 1), int(lanes or 1)):
        yield Wanted(path, start + index * bits, int(width[1]) if width else bits, kinds, bool(width), label)


def holds(given: Given, wanted: Wanted) -> bool:
    same_place = (given.start, given.bits) == (wanted.start, wanted.bits)
    return same_place and given.dtype.isnative and given.dtype.kind in wanted.kinds


def overlap(a: Given | Wanted, b: Given | Wanted) -> bool:
    return a.start < b.start + b.bits and b.start < a.start + a.bits


def complaint(given: Given | None, wanted: Wanted) -> str:
    there = "no field"
    if given is not None:
        notes = f", {given.bits} bits" * given.is_bit_field + ", in a union" * given.in_union
        there = f"{given.path} ('{given.dtype.str}'{notes})"
    return f"has {there} at byte {wanted.start // 8}, where the kernel has {wanted.label}"


def mismatch(records: object, fields: list[tuple[str, str, int]]) -> str:
    """Why the records are not a struct with these fields, each a name, a type and a bit offset. Empty if they are."""
    given = numbers_in(records)
    if any(number.dtype.hasobject for number in given):
        return "holds Python objects"
    wanted = [number for field in fields for number in numbers_of_field(*field)]
    paths = {number.path for number in given}
    given_at: dict[int, list[Given]] = {}
    for number in given:
        given_at.setdefault(number.start, []).append(number)

    def is_held(it: Wanted) -> bool:
        # The names may be the caller's own, but one of the struct's must be in its place.
        return any(holds(at, it) and (at.path == it.path or it.path not in paths) for at in given_at.get(it.start, ()))

    held = {it for it in wanted if is_held(it)}
    for it in wanted:
        # One of a union's members is enough.
        if it in held or any(overlap(it, other) for other in held):
            continue
        there = [number for number in given if overlap(number, it)]
        # NumPy has no bit-fields, so whole integers stand for them.
        if (
            it.is_bit_field
            and there
            and all(at.dtype.kind in "iu" and at.dtype.isnative and not at.is_bit_field for at in there)
        ):
            continue
        return complaint(there[0] if there else None, it)

    # Whatever the caller may have put in a union, the kernel must read as that.
    for number in given:
        if number.in_union:
            rivals = [it for it in wanted if overlap(number, it)]
            if rivals and not any(holds(number, it) for it in rivals):
                return complaint(number, rivals[0])
    return ""

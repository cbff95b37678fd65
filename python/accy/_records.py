"""Checks that a NumPy or ctypes record is laid out as a kernel's struct is. The loader checks only its size."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy

from accy._values import DTYPE_NAMES


class Number(NamedTuple):
    path: str  # "rows.length" for rows[3].length
    offset: int
    dtype: numpy.dtype[Any]


def numbers_in(dtype: numpy.dtype[Any], path: str = "", offset: int = 0) -> Iterator[Number]:
    if dtype.fields is not None:
        for name, (member, start, *_) in dtype.fields.items():
            yield from numbers_in(member, f"{path}.{name}" if path else name, offset + start)
    elif dtype.subdtype is not None or dtype.kind == "c":
        element = dtype.base if dtype.subdtype else numpy.zeros((), dtype).real.dtype
        for start in range(0, dtype.itemsize, element.itemsize):
            yield from numbers_in(element, path, offset + start)
    else:
        yield Number(path, offset, dtype)


def numbers_of_field(name: str, type_name: str, offset: int) -> Iterator[Number]:
    """None for a bit-field, which NumPy lacks. An unsigned integer stands for a pointer, an enum or a bf16."""
    if enum := re.match(r"enum of (\d+)", type_name):
        type_name = f"u{8 * int(enum[1])}"
    element, _, lanes = ("u64" if type_name.startswith("pointer") else type_name).partition("x")
    if element in DTYPE_NAMES:
        dtype = numpy.dtype("uint16" if element == "bf16" else DTYPE_NAMES[element])
        for lane in range(int(lanes or 1)):
            yield Number(re.sub(r"\[\d+\]", "", name), offset + lane * dtype.itemsize, dtype)


def holds(given: Number, wanted: Number, given_paths: set[str]) -> bool:
    if not given.dtype.isnative or given.dtype.itemsize != wanted.dtype.itemsize:
        return False
    kinds = "biuS" if wanted.dtype.kind != "f" else "fu" if wanted.dtype.itemsize == 2 else "f"
    # The names may be the caller's own, but one of the struct's must be in its place.
    return given.dtype.kind in kinds and (given.path == wanted.path or wanted.path not in given_paths)


def overlap(a: Number, b: Number) -> bool:
    return a.offset < b.offset + b.dtype.itemsize and b.offset < a.offset + a.dtype.itemsize


def mismatch(records: object, fields: list[tuple[str, str, int]]) -> str:
    """Why the records are not a struct with these fields, each a name, a type and an offset. Empty if they are."""
    dtype = numpy.asarray(records).dtype
    if dtype.hasobject:
        return "holds Python objects"
    given = {number.offset: number for number in numbers_in(dtype)}
    paths = {number.path for number in given.values()}
    wanted = [(field, number) for field in fields for number in numbers_of_field(*field)]
    for (name, type_name, _), number in wanted:
        found = given.get(number.offset)
        if found is not None and holds(found, number, paths):
            continue
        if any(other is not number and overlap(other, number) for _, other in wanted):
            continue  # a union's members
        there = "no field" if found is None else f"{found.path} ('{found.dtype.str}')"
        return f"has {there} at byte {number.offset}, where the kernel has {name or 'a lane'} ({type_name})"
    return ""

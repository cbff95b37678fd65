"""An open bundle, and its kernels by name."""

import difflib
import inspect
import os
from collections.abc import Iterator, Mapping

from accy import _core
from accy._core import Kernel
from accy._error import NOT_FOUND, USAGE, Error, UnknownNameError
from accy._values import Argument, as_setting, python_name

AnyPath = str | os.PathLike[str]
Parameter = str | bool | int | float
# A bundle's header has the checksum of its metadata, which has those of its code.
HEADER_BYTES = 64


class Bundle(Mapping[str, Kernel]):
    """Maps each family and each target to its kernel. `accy.load` and `accy.build` return one."""

    __module__ = "accy"
    # A mapping would compare all of its kernels.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, handle: _core.Bundle, header: bytes) -> None:
        self._handle = handle
        self._header = header
        # By name, the operations that it may run. A target that has a family's name is reached through the family.
        self._operations: dict[str, set[str]] = {}
        entries = handle.entries()
        for _, family, operation in entries:
            self._operations.setdefault(family, set()).add(operation)
        for target, _, operation in entries:
            self._operations.setdefault(target, {operation})
        self._kernels: dict[object, Kernel] = {}

    def kernel(self, name: str, /, *, device: str | None = None, **parameters: Parameter) -> Kernel:
        """A family's kernel with these parameters, or a target's.

        Each call's arrays settle the parameters that are types, and the others have their defaults.
        `device` is "cpu", "emulator", "cuda" or "cuda:N". Without it, the arrays choose.
        """
        if name not in self._operations:
            close = difflib.get_close_matches(str(name), self._operations, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"it has {', '.join(list(self)[:20]) or 'none'}"
            raise UnknownNameError(NOT_FOUND, f"the bundle has no family or target '{name}'; {hint}")
        words = {parameter: parameter_word(parameter, value) for parameter, value in parameters.items()}
        key = (name, device, *sorted(words.items()))
        if key not in self._kernels:
            kernel = Kernel(self._handle, name, words, "" if device is None else str(device))
            kernel._identity = repr((self._header, name, sorted(words.items())))
            document(kernel, {it for it in self._operations[name] if agrees(it, words)})
            self._kernels.setdefault(key, kernel)
        return self._kernels[key]

    def __getitem__(self, name: str) -> Kernel:
        return self._kernels.get((name, None)) or self.kernel(name)

    def __contains__(self, name: object) -> bool:
        return name in self._operations

    def __iter__(self) -> Iterator[str]:
        return iter(self._operations)

    def __len__(self) -> int:
        return len(self._operations)

    def __repr__(self) -> str:
        families = sorted({family for _, family, _ in self._handle.entries()})
        return f"<accy.Bundle of {', '.join(families)}>"

    def __deepcopy__(self, memo: object) -> "Bundle":
        return self


def load(path: AnyPath, *, tuning: AnyPath | None = None) -> Bundle:
    """Opens a bundle, which is code: load only what you trust. `tuning` is a file from `accy pack-tuning`."""
    handle = _core.Bundle(c_string(path))
    with open(path, "rb") as file:
        header = file.read(HEADER_BYTES)
    if tuning is not None:
        handle.attach_tuning(_core.Bundle(c_string(tuning)))
    return Bundle(handle, header)


def c_string(text: AnyPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(USAGE, f"{os.fspath(text)!r} has a NUL character")
    return encoded


def parameter_word(name: str, value: Parameter) -> str:
    setting = as_setting(value)
    word = str(setting).lower() if isinstance(setting, bool) else str(setting)
    if not word or set(name + word) & set(",= \0"):
        raise Error(USAGE, f"the parameter '{name}' must be one word or number, but is {value!r}")
    return word


def agrees(operation: str, words: dict[str, str]) -> bool:
    settings = (setting.partition("=") for setting in operation.split(","))
    return all(words.get(name, value) == value for name, _, value in settings)


def describe(argument: Argument) -> str:
    if argument.access == "scalar":
        return argument.type + ("" if argument.default is None else f", by default {argument.default}")
    return f"{'optional ' * argument.optional}{argument.access} array of {argument.type}, rank {argument.rank}"


def document(kernel: Kernel, operations: set[str]) -> None:
    """Gives it what help() and inspect.signature() show."""
    names = [python_name(argument.name) for argument in kernel.arguments]
    width = max(map(len, names), default=0)
    lines = [f"{kernel.name}({', '.join(names)})", ""]
    lines += [f"  {name:{width}}  {describe(argument)}" for name, argument in zip(names, kernel.arguments, strict=True)]
    lines += [
        "",
        "Leave out a scalar that the shapes settle. An `out` array that is left out is allocated and returned.",
    ]
    if len(operations) > 1:
        lines += ["", "The arrays' types and Bundle.kernel's parameters choose among:", ""]
        lines += [f"  {operation}" for operation in sorted(operations)]
    kernel.__doc__ = "\n".join(lines)
    kernel.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in names]
    )

from inspect import Signature
from typing import Any, final

from accy._values import Argument

version: str

class Bundle:
    def __init__(self, path: bytes, /) -> None: ...
    def attach_tuning(self, source: Bundle, /) -> None: ...
    def entries(self) -> list[tuple[str, str, str]]:
        """Each entry's target, family and operation."""

@final
class Kernel:
    """A family or a target of a bundle. Call it with arrays and scalars."""

    __signature__: Signature
    _identity: str
    """Differs between any two kernels that differ, and is the same in every process."""

    def __init__(self, bundle: Bundle, name: str, parameters: dict[str, str], device: str, /) -> None: ...
    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        """Returns the outputs that were left out: None, one array, or a tuple of them."""

    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> list[Argument]:
        """In the order of a call, with the types that they have when no array chooses others."""

    def _infer_outputs(self, values: list[object], place: int, /) -> list[tuple[str, list[int]]]: ...

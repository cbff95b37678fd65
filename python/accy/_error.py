# The loader's codes that this half of the package raises itself.
USAGE = 1
NOT_FOUND = 5
ARGUMENT_TYPE = 10


class Error(RuntimeError):
    """A refused call, a bad bundle or a failed build. `code` is the loader's accy_status."""

    __module__ = "accy"

    def __init__(self, code: int, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class UnknownNameError(Error, KeyError):
    """A bundle is a mapping, so this is a KeyError too."""

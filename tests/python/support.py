import contextlib
import subprocess
import sys
import textwrap

import pytest

import accy

USAGE, IO, BAD_BUNDLE, NOT_FOUND, NO_CODE = 1, 2, 3, 5, 8
ARGUMENT_COUNT, ARGUMENT_TYPE, OUT_OF_RANGE, MISALIGNED, OVERLAP, SHAPE = 9, 10, 11, 14, 15, 22


@contextlib.contextmanager
def refuses(code, pattern):
    with pytest.raises(accy.Error, match=pattern) as caught:
        yield
    assert caught.value.code == code


def run_python(source, *arguments):
    """In a process of its own, which must end cleanly and quietly. Returns its output."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout

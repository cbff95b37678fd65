"""The `accy` command, which is the program in this package."""

import os
import signal
import sys

from accy._build import PROGRAM


def main() -> None:
    # The program would inherit that Python ignores these.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["accy", *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""The `flagsweep` command of the wheel."""

import os
import signal
import sys

from ._program import environment, program


def main() -> None:
    """Becomes the program, with NVIDIA's wheels within its reach."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)  # or a recorded program would inherit that
    os.execve(program(), ["flagsweep", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()

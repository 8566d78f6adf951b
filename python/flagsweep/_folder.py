"""A run's folder."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

PathLike = str | os.PathLike[str]


def remove(path: Path, maker: int) -> None:
    if os.getpid() == maker:  # and not a forked child that exits
        shutil.rmtree(path, ignore_errors=True)


class Folder:
    """The user's, or a temporary one that lasts as long as this object."""

    def __init__(self, path: PathLike | None) -> None:
        self.path = Path(os.path.abspath(tempfile.mkdtemp(prefix="flagsweep-") if path is None else path))
        self.removal = weakref.finalize(self, remove, self.path, os.getpid())
        if path is not None:
            self.keep()

    def keep(self) -> None:
        self.removal.detach()

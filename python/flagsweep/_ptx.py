"""PTX that a framework made, as files for the config."""

import linecache
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ._errors import InputError
from ._toml import Table

STUDY_FOLDER = "study-ptx"
FILE = re.compile(r'(\.file\s+\d+\s+")([^"]+)"')


class PtxFiles:
    """Writes PTX into a run's folder, and notes the user's files that it names."""

    def __init__(self, folder: Path, is_library: Callable[[str], bool]) -> None:
        self.folder = folder
        self.is_library = is_library
        self.made_from: dict[str, str] = {}  # by the name in the PTX
        self.forget_studies()

    def readable(self, path: str) -> str:
        """A notebook's cell is in no file, so it gets one."""
        if path not in self.made_from and not self.is_library(path):
            if os.path.isfile(path):
                self.made_from[path] = os.path.abspath(path)
            elif lines := linecache.getlines(path) or linecache.getlines(os.path.basename(path)):
                copy = self.folder / "cells" / (re.sub(r"[^\w-]", "", Path(path).stem) + ".py")
                copy.parent.mkdir(exist_ok=True)
                copy.write_text("".join(lines), encoding="utf-8")
                self.made_from[path] = str(copy)
        return self.made_from.get(path, path)

    def write(self, path: str, ptx: str) -> str:
        (self.folder / path).parent.mkdir(exist_ok=True)
        text = FILE.sub(lambda found: f'{found[1]}{self.readable(unescaped(found[2]))}"', ptx)
        (self.folder / path).write_text(text, encoding="utf-8")
        return path

    def write_study(self, line: str, ptx: str) -> None:
        self.write(f"{STUDY_FOLDER}/{line or 'default'}.ptx", ptx)

    def forget_studies(self) -> None:
        for stale in (self.folder / STUDY_FOLDER).glob("*.ptx"):
            stale.unlink()

    def keys(self, by_options: Mapping[str, str]) -> Table:
        source = {line: self.write(f"ptx/{at}.ptx", ptx) for at, (line, ptx) in enumerate(by_options.items())}
        return {"source": source, "study_ptx": STUDY_FOLDER, "made_from": list(self.made_from.values()) or None}


def unescaped(path: str) -> str:
    """LLVM writes a path's bytes beyond ASCII in octal."""
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), os.fsencode(path)))


def refuse_includes(has_any: object, framework: str) -> None:
    if has_any:
        raise InputError(f"defines and include_dirs are for CUDA C++, and this is a {framework} kernel")

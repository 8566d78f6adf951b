"""Finding and running the program."""

import functools
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import Error, InputError, MachineError

PROGRESS = re.compile(r"\[ *(\d+)(?:/(\d+)|%)[^]]*\] ?(.*)")
WAITING = re.compile(r"\[\d+ s\] ")
SECONDS_TO_STOP = 10


def program() -> str:
    """The one that FLAGSWEEP names, else the wheel's own, else the one on PATH."""
    own = (folder / "_prefix/bin/flagsweep" for folder in folders_of("flagsweep"))  # an editable install has two
    wanted = os.environ.get("FLAGSWEEP") or str(next(filter(Path.exists, own), "flagsweep"))
    found = shutil.which(wanted)
    if found is None:
        raise MachineError(f"the program '{wanted}' was not found; install the wheel, or set FLAGSWEEP to its path")
    return os.path.abspath(found)


def folders_of(package: str) -> list[Path]:
    """Found without importing it."""
    spec = importlib.util.find_spec(package)
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or []]


def environment() -> dict[str, str]:
    """This interpreter's wheels come after all else that the program tries, activated or not."""
    variables = dict(os.environ)
    nvidia = folders_of("nvidia")
    # Triton's PTX may be too new for any assembler but its own.
    assemblers = [folder / tools for folder in nvidia for tools in ("cu13/bin", "cuda_nvcc/bin")]
    assemblers += [folder / "backends/nvidia/bin" for folder in folders_of("triton")]
    for name, folders in (
        ("VIRTUAL_ENV", [folder.parent for folder in nvidia]),
        ("PATH", [Path(sysconfig.get_path("scripts")), *assemblers]),
    ):
        known = [variables[name]] if variables.get(name) else []
        if paths := known + [str(folder) for folder in folders if folder.is_dir()]:
            variables[name] = os.pathsep.join(paths)
    return variables


@dataclass
class Outcome:
    passed: bool  # the exit status was 0, and not 1
    text: str
    remarks: list[str]


def follow(lines: Iterable[str], progress: bool | None) -> list[str]:
    """Turns the lines of progress into a bar, and returns the others."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar: Any = None
    remarks = []
    try:
        for line in lines:
            if WAITING.match(line):
                continue
            step = PROGRESS.match(line)
            if step is None:
                remarks.append(line.rstrip("\n"))
            elif progress:
                if bar is None:
                    from tqdm.auto import tqdm

                    bar = tqdm(total=int(step[2] or 100), unit="variant" if step[2] else "%", leave=False)
                bar.update(int(step[1]) - bar.n)
                bar.set_description_str(step[3])
    finally:
        if bar is not None:
            bar.close()
    return remarks


def stop(process: "subprocess.Popen[str]") -> None:
    """As Ctrl-C would, so that finished rows are kept. The workers end with the program."""
    try:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


def call(*words: object, cwd: Path | None = None, progress: bool | None = False) -> Outcome:
    """Runs a command. Any exit status above 1 becomes an exception."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
        subprocess.Popen(
            [program(), *map(str, words)],
            cwd=cwd,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            remarks = follow(process.stderr or (), progress)
            status = process.wait()
        except BaseException:
            stop(process)
            raise
        output.seek(0)
        text = output.read()
    if status in (0, 1):
        return Outcome(status == 0, text, remarks)
    if status == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    first = next((at for at, line in enumerate(remarks) if re.search(r"\berror: ", line)), 0)
    message = "\n".join(remarks[first:]).removeprefix("flagsweep: ").removeprefix("error: ") or text
    raise {2: InputError, 3: MachineError}.get(status, Error)(message or f"flagsweep ended with status {status}")


@functools.cache
def architecture(backend: str) -> int:
    """Of the device that a sweep will use. The program is asked, so that CUDA never starts in this process."""
    if backend != "emulator":
        try:
            report = call("doctor").text
        except MachineError as lack:
            report = str(lack)
        if found := re.search(r", sm_(\d+), ", report):
            return int(found[1])
    return 90

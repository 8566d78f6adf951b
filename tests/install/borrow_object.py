"""Usage: borrow_object.py CHECKOUT CLONE COMPILER ARGUMENT...

A compiler launcher that saves the clone a second full build. It takes the checkout's object where that was made
by the same command from the same files, and otherwise compiles. ccache cannot tell cheaply, since CMake's unity
files name their sources by absolute path.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

checkout, clone, *command = sys.argv[1:]
build = Path(checkout, "build")
output = command[command.index("-o") + 1]


def essence(words):
    """Without what cannot change the object: warnings, and the request for a list of dependencies."""
    kept = [word for before, word in zip(["", *words], words, strict=False) if before not in ("-MT", "-MF")]
    return [word.replace(clone, checkout) for word in kept if not word.startswith(("-W", "-M"))]


def inputs_of_original():
    """Nothing, unless the checkout has built `output` with an equal command."""
    commands = [entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())]
    if not any(output in other and essence(shlex.split(other)) == essence(command) for other in commands):
        return []
    heading, *files = subprocess.check_output(["ninja", "-t", "deps", output], cwd=build, text=True).splitlines()
    return [build / file.strip() for file in files if file] if heading.endswith("(VALID)") else []


def is_the_same_in_clone(file):
    if file.stat().st_mtime_ns > (build / output).stat().st_mtime_ns:
        return False
    if not file.is_relative_to(checkout):
        return True
    twin = Path(clone, file.relative_to(checkout))
    return twin.exists() and twin.read_bytes().replace(os.fsencode(clone), os.fsencode(checkout)) == file.read_bytes()


inputs = inputs_of_original()
if not inputs or not all(map(is_the_same_in_clone, inputs)):
    os.execvp(command[0], command)
shutil.copyfile(build / output, output)
Path(command[command.index("-MF") + 1]).write_text(f"{output}: {command[-1]}\n")

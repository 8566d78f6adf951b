"""Does what a page says, as its reader would. A fault is an AssertionError."""

import functools
import itertools
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import tomllib

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = pathlib.Path(os.environ.get("FLAGSWEEP", ROOT / "build/flagsweep")).resolve()
NEEDS = ("gpu", "cluster", "minutes", "setup")

# The docs show the emulator's output, which must not depend on whether this machine has a GPU.
ON_THE_EMULATOR = f"""#!/bin/sh
case "$*" in
*--backend*) ;;
"run "* | "blame "* | "search "*) command=$1 && shift && set -- "$command" --backend emulator "$@" ;;
esac
exec {shlex.quote(str(PROGRAM))} "$@"
"""


def require(holds, complaint):
    if not holds:
        raise AssertionError(complaint)


@functools.cache
def options_of(command):
    usage = subprocess.run([PROGRAM, command, "--help"], capture_output=True, text=True, check=False)
    require(usage.returncode == 0, f"flagsweep has no command '{command}'")
    return set(re.findall(r"--[a-z][\w-]*", usage.stdout))


def check_options(command, arguments):
    for option in (word.partition("=")[0] for word in arguments if re.match("--[a-z]", word)):
        require(option in options_of(command), f"flagsweep {command} has no option {option}")
    options_of(command)


def simple_commands(script):
    """The words of each, without redirections' targets and leading assignments."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word and not word.strip("();<>|&"):
                if words:
                    yield words
                words = [word] if word.strip("();|&") else []
            elif words or not re.match(r"\w+=", word):
                words.append(word)


def is_shown_in(line, output):
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
    return any(re.fullmatch(pattern, " ".join(printed.split())) for printed in ["", *output.splitlines()])


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def completed(fragment):
    """A config that has the fragment's keys, each at its own level."""
    keys = tomllib.loads(fragment)
    top = {key: keys.pop(key) for key in ("seed", "gate", "flags", "variants", "run") if key in keys}
    output = {"name": "y", "type": "f32", "shape": 1, "role": "out"}
    kernel = {"name": "k", "source": "k.cu", "grid": 1, "block": 1, "args": [output]}
    top["kernel"] = [kernel | keys.pop("kernel", {}) | keys]
    return "".join(f"{key} = {as_toml(value)}\n" for key, value in top.items())


class Reader:
    def __init__(self, folder, cache):
        self.folder = folder
        for name in ("configs", "kernels_src", "tests/cases", "results/sample"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("scripts", "docs", "benchmarks"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").mkdir()
        (folder / "build/flagsweep").write_text(ON_THE_EMULATOR)
        (folder / "build/flagsweep").chmod(0o755)
        self.environment = os.environ | {"PATH": f"{folder}/build:{os.environ['PATH']}", "XDG_CACHE_HOME": cache}

    def follow(self, block):
        marks = block.marks
        require(set(marks) <= {"file", "status", "needs"}, f"unknown words in the fence: {marks}")
        require(marks.get("needs", "gpu") in NEEDS, f"'needs' is one of {NEEDS}")
        if "file" in marks:
            self.write(marks["file"], block.text)
        if block.language == "toml":
            self.check_config(block)
        commands = block.commands()
        for number, (script, shown) in enumerate(commands, 1):
            if "needs" in marks:
                self.inspect(script, files_exist=marks["needs"] != "setup")
            else:
                self.run(script, shown, int(marks.get("status", 0)) if number == len(commands) else 0)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def execute(self, *command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, text=True, timeout=600, check=False, **streams
        )

    def run(self, script, shown, status):
        # The docs test is itself run by these, and they install packages.
        building = re.search(
            r"scripts/(run|test|lint|fuzz|bundle|slurm)|\b(cmake|ctest|apt|apt-get|sudo|git)\s", script
        )
        require(not building, "a block that builds, installs or submits needs the word needs=setup")
        done = self.execute("bash", "-e", "-o", "pipefail", "-c", script)
        require(done.returncode == status, f"{script}\nexit status {done.returncode}, not {status}:\n{done.stdout}")
        missing = [line for line in shown if not is_shown_in(line, done.stdout)]
        require(not missing, "\n".join([script, "did not print:", *missing, "but:", done.stdout]))

    def plan(self, *arguments):
        done = self.execute(PROGRAM, "plan", *arguments)
        require(done.returncode == 0 and "warning:" not in done.stdout, f"plan {arguments}:\n{done.stdout}")

    def check_config(self, block):
        is_whole = "[[kernel]]" in block.text
        if is_whole and "needs" not in block.marks:
            name = "configs/block.toml" if '"../' in block.text else "block.toml"
            return self.plan(block.marks.get("file") or self.write(name, block.text))
        # The name of the kernel is the first thing checked after loading.
        name = self.write("block.toml", block.text if is_whole else completed(block.text))
        done = self.execute(PROGRAM, "plan", name, "--kernel", "none such")
        return require("no kernel is named 'none such'" in done.stdout, done.stdout)

    def inspect(self, script, files_exist):
        syntax = self.execute("bash", "-n", "-c", script)
        require(syntax.returncode == 0, syntax.stdout)
        for program, *arguments in simple_commands(script):
            if program.startswith(("scripts/", "benchmarks/")):
                require((ROOT / program).exists(), f"there is no {program}")
            name = pathlib.PurePath(program).name
            if name == "flagsweep" and arguments:
                check_options(arguments[0], arguments[1:])
            if name in ("flagsweep", "slurm-sweep"):
                self.plan_config_among(arguments, files_exist)

    def plan_config_among(self, arguments, files_exist):
        choices = [word for pair in itertools.pairwise(arguments) if pair[0] in ("--kernel", "--set") for word in pair]
        for config in (word for word in arguments if word.endswith(".toml")):
            if files_exist or (self.folder / config).exists():
                self.plan(config, *choices)

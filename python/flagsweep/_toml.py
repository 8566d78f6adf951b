"""Writing a config."""

import json
import numbers
import os
from collections.abc import Mapping

import numpy as np

from ._errors import InputError

Table = dict[str, object]
HEADING = "# Written by flagsweep.sweep. The program's commands take it like any config.\n"


def inline(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(value) if -(2**63) <= int(value) < 2**63 else f'"{value}"'
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, Mapping):
        return "{ " + ", ".join(pairs(value)) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    raise InputError(f"a config cannot hold {value!r}, which is a {type(value).__name__}")


def pairs(table: Mapping[str, object]) -> list[str]:
    """Keys whose value is None are left out."""
    keys = {key: key if key.isascii() and key.isidentifier() else inline(key) for key in map(str, table)}
    return [f"{keys[str(key)]} = {inline(value)}" for key, value in table.items() if value is not None]


def config_text(kernel: Table, arguments: list[Table], run: Mapping[str, object] | None) -> str:
    """Each key and each argument has a line of its own, so that a message's line tells which is meant."""
    lines = [*pairs({"run": run}), "", "[[kernel]]", *pairs(kernel), "args = ["]
    return HEADING + "\n".join([*lines, *(f"  {inline(argument)}," for argument in arguments), "]\n"])

"""Sweep CUDA compiler flags over a kernel, from NumPy arrays to a DataFrame or a failing test.

The package prepares a case and drives the `flagsweep` program, so a kernel's crash never takes the interpreter.
"""

from ._arguments import Buffer, array, inout, out, scratch
from ._errors import ArgumentError, CompileError, Error, FrameworkError, InputError, MachineError
from ._result import Result, Search, Study, load, run
from ._sweep import sweep

__all__ = [
    "ArgumentError",
    "Buffer",
    "CompileError",
    "Error",
    "FrameworkError",
    "InputError",
    "MachineError",
    "Result",
    "Search",
    "Study",
    "array",
    "inout",
    "load",
    "out",
    "run",
    "scratch",
    "sweep",
]

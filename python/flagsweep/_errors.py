"""The exceptions."""


class Error(Exception):
    """The base of all of flagsweep's exceptions."""


class InputError(Error, ValueError):
    """A parameter, a config or a data file is wrong."""


class ArgumentError(InputError, TypeError):
    """An entry of `args` does not fit the kernel. The message names it."""


class CompileError(InputError):
    """The kernel's baseline does not compile."""


class MachineError(Error, RuntimeError):
    """The machine lacks or lost something, such as NVRTC, a GPU or disk space."""


class FrameworkError(Error, RuntimeError):
    """This version of Numba or Triton lacks a hook, or the kernel needs a feature that PTX alone cannot carry."""

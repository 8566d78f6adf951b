"""Numba kernels: their signature, their parameters and their variants."""

import dataclasses
import enum
import functools
import inspect
import warnings
import weakref
from typing import Any

import numba
import numpy as np

from . import _flags, _numba_ptx, _nvvm_ir
from ._arguments import HostBuffer, dense_strides, in_kernels_order
from ._case import Kernel, Parameters, Request
from ._errors import ArgumentError, FrameworkError, InputError
from ._flags import FAST, Flags
from ._program import architecture
from ._ptx import PtxFiles, refuse_includes

LINKED_FAST_MATH = (
    "{} is swept as with lto=False. Numba's link step drops the flags that fastmath=True implies, so the kernel's own "
    "launches keep subnormal sums and products that use_fast_math flushes"
)
compilers: "weakref.WeakKeyDictionary[Any, dict[object, _numba_ptx.Compiler]]" = weakref.WeakKeyDictionary()


def type_of(name: str, value: object) -> Any:
    """As Numba types it at a launch."""
    try:
        if not isinstance(value, HostBuffer):
            return numba.typeof(value)
        layout = value.own_order() if sum(size > 1 for size in value.shape) > 1 else "C"
        return numba.types.Array(numba.from_dtype(value.dtype), len(value.shape), layout)
    except Exception as fault:
        raise ArgumentError(f"argument {name!r}: Numba has no type for it: {fault}") from None


def signature_for(kernel: Any, args: dict[str, object]) -> tuple[Any, ...]:
    own = tuple(type_of(name, value) for name, value in args.items())
    if getattr(kernel, "_can_compile", True):
        return own
    # The decorator has signatures.
    fits = kernel.typingctx.can_convert
    for signature in sorted(kernel.signatures, key=lambda each: sum(a != b for a, b in zip(own, each, strict=True))):
        if all(map(fits, own, signature)):
            return tuple(signature)
    name, given, wanted = next(
        each for each in zip(args, own, kernel.signatures[0], strict=True) if not fits(*each[1:])
    )
    raise ArgumentError(f"argument {name!r} is {given}, but the kernel's signature has {wanted}")


def add_parameter(parameters: Parameters, name: str, value: Any, kind: Any) -> None:
    """In Numba's calling convention."""
    if isinstance(value, HostBuffer):
        order = value.own_order()
        size, itemsize = int(np.prod(value.shape)), value.dtype.itemsize
        for part, number in (("meminfo", 0), ("parent", 0), ("size", size), ("itemsize", itemsize)):
            parameters.add_scalar(f"{name}__{part}", number, np.int64)
        parameters.add_buffer(name, value, order)
        for part, numbers in (("shape", value.shape), ("stride", dense_strides(value.shape, itemsize, order))):
            for axis, number in enumerate(numbers):
                parameters.add_scalar(f"{name}__{part}{axis}", number, np.int64)
    elif isinstance(value, tuple):
        for index, (item, item_kind) in enumerate(zip(value, kind, strict=True)):
            add_parameter(parameters, f"{name}__{index}", item, item_kind)
    elif isinstance(value, enum.Enum):
        add_parameter(parameters, name, value.value, kind.dtype)
    elif str(kind).startswith("complex"):
        parameters.add_scalar(f"{name}__real", value.real, str(kind.underlying_float))
        parameters.add_scalar(f"{name}__imag", value.imag, str(kind.underlying_float))
    elif isinstance(value, int | float | np.number | np.bool_):
        parameters.add_scalar(name, value, str(kind))
    else:
        raise ArgumentError(f"argument {name!r} is a {type(value).__name__}; pass an array, a number or a tuple")


def prepare(compiler: _numba_ptx.Compiler, files: PtxFiles, command: str, baseline: str, variant: str) -> None:
    first, second = _flags.split(baseline)[0], _flags.split(variant)[0]
    files.forget_studies()
    for flags in {first, second}:
        files.write_study(flags.line(), compiler.ptx(flags))
        if marked := compiler.ptx(flags, _nvvm_ir.with_marks):
            files.write_study(f"{flags.line()} -DFLAGSWEEP_MARKS", marked)
    if command != "blame":
        return
    # Mixes start from the more precise of the two in each flag, and are compared with two looser builds.
    usual = Flags()
    start = Flags(*(getattr(usual if getattr(first, n) != getattr(second, n) else first, n) for n in _flags.NAMES))
    loose = {name: getattr(first, name) and getattr(second, name) for name in ("fmad", "prec_div", "prec_sqrt")}
    twin = dataclasses.replace(start, **loose)
    for flags in {start, twin, Flags(prec_div=False, fast_intrinsics=True)}:
        files.write_study(flags.line(), compiler.ptx(flags))
        if first.fast_intrinsics != second.fast_intrinsics and (ptx := compiler.ptx(flags, _numba_ptx.with_switches)):
            own_file = next(iter(files.made_from.values()), "")
            files.write_study(f"{flags.line()} -DFLAGSWEEP_SWITCHES", ptx.replace(_nvvm_ir.SWITCH_FILE, own_file))


def describe(kernel: Any, request: Request) -> Kernel:
    settings = getattr(kernel, "targetoptions", None)
    if "CUDADispatcher" not in {kind.__name__ for kind in type(kernel).__mro__} or settings is None:
        raise InputError(f"a {type(kernel).__name__} of Numba's cannot be swept; pass a @cuda.jit kernel")
    function = kernel.py_func
    if settings.get("device"):
        raise InputError(f"{function.__name__} is a device function; pass the kernel that calls it")
    for option in ("debug", "link", "extensions"):
        if settings.get(option):
            raise FrameworkError(f"{function.__name__} has {option}= in @cuda.jit, which flagsweep cannot reproduce")
    refuse_includes(request.has_defines or request.include_dirs, "Numba")

    args = in_kernels_order(request.args, function.__name__, list(inspect.signature(function).parameters), {})
    signature = signature_for(kernel, args)
    for (name, value), kind in zip(args.items(), signature, strict=True):
        add_parameter(request.parameters, name, value, kind)

    arch = request.arch or architecture(request.backend)
    options = {name: settings[name] for name in ("opt", "launch_bounds") if settings.get(name) is not None}
    known = compilers.setdefault(kernel, {})
    compiler = known.setdefault((signature, arch), _numba_ptx.Compiler(function, signature, arch, **options))

    if settings.get("fastmath") and settings.get("lto"):
        warnings.warn(LINKED_FAST_MATH.format(function.__name__), stacklevel=4)
    own, others = _flags.split(_flags.on_top_of(FAST if settings.get("fastmath") else Flags(), request.options))
    spell = functools.partial(_flags.on_top_of, own)
    lines = _flags.every_combination(own) if request.variants is None else list(map(spell, request.variants))
    if registers := settings.get("max_registers"):
        others = f"-maxrregcount={registers} {others}"
    files = PtxFiles(request.parameters.folder, lambda path: "/numba/" in path or path.endswith((".h", ".hpp")))
    files.readable(function.__code__.co_filename)
    keys = files.keys(compiler.under_each([_flags.split(line)[0] for line in lines]))
    prepare(compiler, files, "run", lines[0], lines[0])
    keys |= {"name": request.name or function.__name__, "entry": _numba_ptx.ENTRY, "framework": "numba"}
    if "-D" in others:
        raise InputError("a macro in options cannot change a Numba kernel")
    return Kernel(keys | {"variants": lines, "options": [others]}, spell, functools.partial(prepare, compiler, files))

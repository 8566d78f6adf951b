"""PTX of a Numba kernel under any of the flags, with no GPU.

Numba's only switch is `fastmath`. The other flags are options of NVVM, so the IR is caught on its way there.
"""

import functools
import itertools
import math
import os
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

import numba
from numba import cuda
from numba.cuda import dispatcher, mathimpl
from numba.cuda.cudadrv import nvvm

from . import _nvvm_ir
from ._errors import CompileError, FrameworkError, MachineError
from ._flags import NAMES, Flags

ENTRY = "flagsweep_kernel"
DRIVERS_OWN = {"vprintf", "malloc", "free", "__assertfail"}
patching = threading.Lock()


def lacks(what: str) -> FrameworkError:
    version = getattr(sys.modules.get("numba_cuda", numba), "__version__", "of an unknown version")
    return FrameworkError(f"this Numba ({version}) {what}; flagsweep is tested with numba-cuda 0.30")


def hook(module: Any, name: str) -> Any:
    if not hasattr(module, name):
        raise lacks(f"has no {module.__name__}.{name}")
    return getattr(module, name)


def unresolved(ptx: str) -> set[str]:
    return set(re.findall(r"\.extern \.func\s+(?:\([^)]*\)\s*)?([\w$]+)", ptx)) - DRIVERS_OWN


def linked_ptx(modules: list[bytes], options: list[str]) -> str:
    """Not by cuda.core's Linker, which before 1.3 spells the flags in a way that nvJitLink refuses."""
    from cuda.bindings import nvjitlink

    options = [*options, "-lto", "-ptx", "-lineinfo"]
    linker = nvjitlink.create(len(options), options)
    try:
        for index, module in enumerate(modules):
            nvjitlink.add_data(linker, nvjitlink.InputType.ANY, module, len(module), f"module{index}")
        nvjitlink.complete(linker)
        ptx = bytearray(nvjitlink.get_linked_ptx_size(linker))
        nvjitlink.get_linked_ptx(linker, ptx)
        return ptx.decode()
    except nvjitlink.nvJitLinkError as fault:
        log = bytearray(nvjitlink.get_error_log_size(linker))
        nvjitlink.get_error_log(linker, log)
        raise FrameworkError(log.rstrip(b"\0\n ").decode(errors="replace") or str(fault)) from fault
    finally:
        nvjitlink.destroy(linker)


class Lowered(NamedTuple):
    modules: list[str]  # of NVVM IR
    options: dict[str, Any]  # for NVVM
    linked: list[Any]


class Compiler:
    """Of one function, for one signature and device."""

    def __init__(self, function: Any, signature: tuple[Any, ...], arch: int, **options: Any) -> None:
        self.function = function
        self.signature = signature
        self.arch = arch
        self.options = options
        self.lowered = functools.cache(self.lower)
        self.ptx = functools.cache(self.compile)

    def caught(self, compile: Callable[..., Any], fastmath: bool, **options: Any) -> tuple[Any, Lowered]:
        """What one of Numba's functions returns, and what it gave NVVM on the way."""
        capability = divmod(self.arch, 10)
        compile_ir, compile_cuda = hook(nvvm, "compile_ir"), hook(dispatcher, "compile_cuda")
        hook(dispatcher, "get_current_device")

        def with_lines(*args: Any, **options: Any) -> Any:
            return compile_cuda(*args, **{**options, "lineinfo": not options.get("debug")})

        options |= {"cc": capability, "lineinfo": True, "fastmath": fastmath, **self.options}
        # The last two serve the device functions that the kernel calls.
        with (
            patching,
            mock.patch.object(nvvm, "compile_ir", side_effect=compile_ir) as watched,
            mock.patch.object(dispatcher, "compile_cuda", with_lines),
            mock.patch.object(dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=capability)),
        ):
            try:
                code, _ = compile(self.function, self.signature, **options)
            except Exception as fault:
                kinds = {kind.__name__ for kind in type(fault).__mro__}
                if kinds & {"NvvmSupportError", "DynamicLibNotFoundError"}:
                    raise MachineError(
                        f"Numba lacks one of CUDA's libraries; install flagsweep[numba]: {fault}"
                    ) from fault
                if "NumbaError" in kinds:
                    raise CompileError(f"Numba cannot compile {self.function.__name__}: {fault}") from fault
                raise
        if watched.call_count != 1:
            raise lacks("does not compile through nvvm.compile_ir, where the flags are set")
        (modules,), given = watched.call_args
        given = {name: value for name, value in given.items() if name != "fastmath"}
        return code, Lowered([modules] if isinstance(modules, str) else list(modules), given, [])

    def lower(self, fastmath: bool) -> Lowered:
        ptx, lowered = self.caught(cuda.compile_ptx, fastmath)
        if unresolved(ptx):  # as for float16, whose arithmetic is in CUDA C++
            codes, lowered = self.caught(hook(cuda, "compile_all"), fastmath, device=False, abi="numba", output="ltoir")
            modules = [_nvvm_ir.as_linkable(each) for each in lowered.modules]
            lowered = Lowered(modules, lowered.options, codes[1:])
        # The mangled name counts compilations, and equal code must have one name.
        entry = re.search(r'@"([^"]+)", !"kernel"', "".join(lowered.modules))
        if entry is None:
            raise lacks("marks its kernel in a way that flagsweep does not know")
        return lowered._replace(modules=[module.replace(entry[1], ENTRY) for module in lowered.modules])

    def compile(self, flags: Flags, edit: Callable[[str], str] | None = None) -> str:
        """Empty if there is an `edit`, and it changes nothing."""
        modules, options, linked = self.lowered(flags.fast_intrinsics)
        if flags.fast_intrinsics and flags.prec_div:
            modules = [_nvvm_ir.with_precise_division(each) if ENTRY in each else each for each in modules]
        if edit is not None and modules == (modules := list(map(edit, modules))):
            return ""
        switches = {"fma": flags.fmad, "prec_div": flags.prec_div, "prec_sqrt": flags.prec_sqrt, "ftz": flags.ftz}
        code = nvvm.compile_ir(modules, **options | switches)
        ptx = self.link(code, linked, switches) if "gen-lto" in options else code.decode()
        return re.sub(r"^\.common \.global .*NumbaEnv.*\n", "", ptx.rstrip("\0"), flags=re.MULTILINE)

    def link(self, own: bytes, others: list[Any], switches: dict[str, bool]) -> str:
        """With link-time optimisation, as a launch does it."""
        from cuda.core import ObjectCode

        name = self.function.__name__
        if not all(isinstance(each, ObjectCode) for each in others):
            raise FrameworkError(f"{name} is linked with compiled code, which the flags cannot reach")
        options = [f"-{switch.replace('_', '-')}={on:d}" for switch, on in switches.items()]
        try:
            ptx = linked_ptx([own, *(each.code for each in others)], [f"-arch=sm_{self.arch}", *options])
        except Exception as fault:
            raise FrameworkError(f"{name} must be linked with other code, and nvJitLink fails: {fault}") from fault
        if needed := unresolved(ptx):
            raise FrameworkError(f"{name} needs {min(needed)} from a library that flagsweep cannot link")
        return ptx

    def under_each(self, wanted: list[Flags]) -> dict[str, str]:
        """By options. Equal code must mean that a flag has nothing to change, and not that it was ignored."""
        for flags in wanted:
            self.lowered(flags.fast_intrinsics)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:  # NVVM lets other threads run
            made = dict(zip(wanted, pool.map(self.ptx, wanted), strict=True))
        for (first, first_ptx), (second, second_ptx) in itertools.combinations(made.items(), 2):
            for name in NAMES:
                if first_ptx == second_ptx and getattr(first, name) != getattr(second, name):
                    require_effect(name, self.arch)
        return {flags.line(): ptx for flags, ptx in made.items()}


def with_switches(module: str) -> str:
    """`fastmath` leaves the calls in device functions alone."""
    functions = hook(mathimpl, "unarys_fastmath") | hook(mathimpl, "binarys_fastmath")
    return _nvvm_ir.with_switches(module, functions) if ENTRY in module else module


def every_flag_matters(x: Any) -> None:
    x[0] = (x[1] * x[2] + x[3]) / x[4] + math.sqrt(x[5]) + math.log(x[6])


@functools.cache
def witness(arch: int) -> Compiler:
    return Compiler(every_flag_matters, (numba.float32[::1],), arch)


def require_effect(name: str, arch: int) -> None:
    if witness(arch).ptx(Flags()) == witness(arch).ptx(Flags().flipped(name)):
        raise lacks(f"ignores the option {name}")

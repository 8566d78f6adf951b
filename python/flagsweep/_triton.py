"""Triton kernels: PTX under each of Triton's options, with no GPU."""

import ast
import functools
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

from . import _flags
from ._arguments import DTYPES, HostBuffer, in_kernels_order
from ._case import Kernel, Parameters, Request
from ._errors import ArgumentError, CompileError, FrameworkError, InputError
from ._flags import Flags
from ._program import architecture
from ._ptx import PtxFiles, refuse_includes

SCALARS = DTYPES | {"fp16": "float16", "fp32": "float32", "fp64": "float64"}
SCALARS |= {"i1": "bool", "u1": "bool"}
# The config knows an option of Triton's as a macro.
OPTION = re.compile(r"(?<!\S)(?:-D)?([a-z\d]+(?:_[a-z]+)+|maxnreg)=(\S+)")
# Others change the launch, or are accepted and have no effect.
VARIABLE = ("enable_reflect_ftz", "fp32_default", "num_stages", "maxnreg")
OLD_INLINED_PLACE = re.compile(r"\.loc\s+(\d+) \d+ \d+ +// .*@\[ (\S+):(\d+):(\d+)( \])+$", re.MULTILINE)


def lacks(what: str) -> FrameworkError:
    return FrameworkError(f"this Triton ({triton.__version__}) {what}; flagsweep is tested with 3.6 and 3.9")


def is_library(path: str) -> bool:
    return "/triton/language/" in path


@functools.cache
def ptx_version() -> int | None:
    """That of Triton's `ptxas`, which the program can find. Triton itself may use a newer one of another name."""
    from triton.backends.nvidia import compiler

    assembler = Path(compiler.__file__).parent / "bin/ptxas"
    if not assembler.exists() or not hasattr(compiler, "ptx_get_version"):
        return None
    release = re.search(r"release (\d+\.\d+)", subprocess.check_output([assembler, "--version"], text=True))
    return int(compiler.ptx_get_version(release[1])) if release else None


class Pointer:
    """All that Triton asks of a tensor when it compiles. The program's buffers are aligned."""

    def __init__(self, name: str, dtype: np.dtype[Any]) -> None:
        if dtype.kind == "c" or dtype.names:
            raise ArgumentError(f"argument {name!r}: Triton has no type for {dtype}")
        self.dtype = dtype.name

    def data_ptr(self) -> int:
        return 0


def unwrapped(kernel: Any, args: dict[str, object]) -> Any:
    """Adds to `args` what @triton.heuristics and @triton.autotune would."""
    while not isinstance(kernel, triton.JITFunction):
        if hasattr(kernel, "configs"):
            chosen = kernel.configs[0] if len(kernel.configs) == 1 else getattr(kernel, "best_config", None)
            for name, value in (chosen.all_kwargs() if chosen else {}).items():
                args.setdefault(name, value)
        elif isinstance(getattr(kernel, "values", None), dict):
            for name, heuristic in kernel.values.items():
                given = {
                    key: each.described.given if isinstance(each, HostBuffer) else each for key, each in args.items()
                }
                args.setdefault(name, heuristic(given))
        else:
            raise InputError(f"a {type(kernel).__name__} of Triton's cannot be swept; pass a @triton.jit kernel")
        kernel = kernel.fn
    return kernel


def at_call_sites(ptx: str) -> str:
    """Triton 3.6 tells only in a comment which of the user's lines its own library was inlined at."""
    files = dict(re.findall(r'\.file\s+(\d+) "([^"]+)"', ptx))
    numbers = {path.rpartition("/")[2]: number for number, path in files.items()}

    def moved(place: re.Match[str]) -> str:
        is_lost = is_library(files.get(place[1], "")) and place[2] in numbers
        return f".loc\t{numbers[place[2]]} {place[3]} {place[4]}" if is_lost else place[0]

    return OLD_INLINED_PLACE.sub(moved, ptx)


class SourceInFile(ASTSource):  # type: ignore[misc]
    """Triton's cache ignores the path, so a moved or copied kernel would get PTX that names its old file."""

    def hash(self) -> str:
        return f"{super().hash()}-{self.fn.fn.__code__.co_filename!a}"


class Compiler:
    """Of one kernel for one set of arguments, specialised as a launch would be."""

    def __init__(self, kernel: Any, args: dict[str, object], arch: int) -> None:
        make_binder = getattr(triton.runtime.jit, "create_function_from_signature", None)
        if make_binder is None or not hasattr(kernel, "_pack_args") or not hasattr(triton, "knobs"):
            raise lacks("cannot specialise a kernel without a device")
        self.kernel = kernel
        self.target = GPUTarget("cuda", arch, 32)
        self.backend = make_backend(self.target)
        self.known = vars(self.backend.parse_options({"enable_fp_fusion": True}))
        if hasattr(triton.knobs.language, "fp32_default"):
            self.known = self.known | {"fp32_default": None}
        names = [parameter.name for parameter in kernel.params]
        self.options = {name: value for name, value in args.items() if name in self.known and name not in names}
        defaults = {parameter.name: parameter.default for parameter in kernel.params if parameter.has_default}
        own = {name: value for name, value in args.items() if name not in self.options}
        self.args = in_kernels_order(own, kernel.__name__, names, defaults)
        self.bound = {name: self.bind(name, value) for name, value in self.args.items()}
        packed = kernel._pack_args(
            self.backend,
            {"enable_fp_fusion": True},
            *make_binder(kernel.signature, kernel.params, self.backend)(**self.bound),
        )
        _, self.signature, self.constants, self.attributes = packed

    def bind(self, name: str, value: object) -> object:
        is_constant = next(each.is_constexpr for each in self.kernel.params if each.name == name)
        if isinstance(value, HostBuffer) and not is_constant:
            return Pointer(name, value.dtype)
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, HostBuffer) or not (is_constant or value is None or isinstance(value, int | float)):
            wanted = "a constant" if is_constant else "an array, a number or None"
            raise ArgumentError(f"argument {name!r} must be {wanted}")
        return value

    def options_of(self, line: str) -> dict[str, object] | None:
        """None if Triton has nothing for the line."""
        flags, others = _flags.split(line)
        if flags != Flags(fmad=flags.fmad):
            return None
        options = self.options | {"enable_fp_fusion": flags.fmad}
        for name, text in OPTION.findall(others) + re.findall(r"(maxrregcount)[= ](\d+)", others):
            name = "maxnreg" if name == "maxrregcount" else name
            if name not in VARIABLE:
                raise InputError(f"{name} cannot be a variant; those can: enable_fp_fusion, {', '.join(VARIABLE)}")
            if name not in self.known:
                raise lacks(f"has no option {name}")
            options[name] = ast.literal_eval(text) if re.fullmatch(r"\d+|True|False|None", text) else text
        return None if re.search(r"(?<!\S)-(?!-?maxrregcount|Xptxas|O\d)", OPTION.sub("", others)) else options

    def compile(self, options: dict[str, object]) -> Any:
        source = SourceInFile(self.kernel, self.signature, self.constants, self.attributes)
        usual = {"debug": bool(self.kernel.debug), "ptx_version": ptx_version()}
        try:
            with triton.knobs.language.scope():
                if "fp32_default" in options:
                    triton.knobs.language.fp32_default = options["fp32_default"]
                return triton.compile(source, target=self.target, options=usual | options)
        except triton.TritonError as fault:
            raise CompileError(f"Triton cannot compile {self.kernel.__name__}: {fault}") from fault


def spelled(own: Flags, line: str) -> str:
    line = re.sub(r"enable_fp_fusion=(\w+)", lambda found: f"-fmad={found[1].lower()}", line)
    line = re.sub(r"(?<!\S)-{0,2}ftz=(false|0)", "enable_reflect_ftz=False", line)
    return OPTION.sub(r"-D\1=\2", _flags.on_top_of(own, line))


def add_parameters(parameters: Parameters, compiler: Compiler, compiled: list[Any], programs: int) -> None:
    for name, value in compiler.args.items():
        if isinstance(value, HostBuffer):
            parameters.add_buffer(name, value, None)
        elif compiler.signature[name] != "constexpr":
            parameters.add_scalar(name, compiler.bound[name], SCALARS[compiler.signature[name]])
    declared = re.search(r"\.entry [^(]*\(([^)]*)\)", compiled[0].asm["ptx"])
    appended = (declared[1].count(".param ") if declared else 0) - len(parameters.passed)
    if not 0 <= appended <= 2:
        raise lacks("passes a kernel's parameters in a way that flagsweep does not know")
    for use in ("global", "profile")[:appended]:
        if size := max(getattr(each.metadata, f"{use}_scratch_size", 0) for each in compiled):
            parameters.add(f"{use}__scratch", {"type": "u8", "shape": size * programs, "role": "scratch"})
        else:
            parameters.add_null(f"{use}__scratch")


def describe(kernel: Any, request: Request) -> Kernel:
    refuse_includes(request.has_defines or request.include_dirs, "Triton")
    if request.options:
        raise InputError("Triton takes no options of nvcc's; put its own, such as num_warps, in args")
    args = dict(request.args)
    kernel = unwrapped(kernel, args)
    if request.block is not None:
        threads = int(np.prod(request.block))
        if threads % 32 or threads & (threads - 1) or args.setdefault("num_warps", threads // 32) != threads // 32:
            raise InputError(f"block is {request.block}, but a Triton kernel has 32 * num_warps threads; leave it out")
    compiler = Compiler(kernel, args, request.arch or architecture(request.backend))
    own = Flags(fmad=bool(compiler.backend.parse_options(dict(compiler.options)).enable_fp_fusion))
    spell = functools.partial(spelled, own)
    variants = request.variants
    if variants is None:
        flushing = compiler.options.get("enable_reflect_ftz", compiler.known.get("enable_reflect_ftz"))
        variants = ["", f"enable_fp_fusion={not own.fmad}"]
        variants += [] if flushing is None else [f"{line} enable_reflect_ftz={not flushing}" for line in variants]
    lines = list(map(spell, variants))

    compiled = {}
    for line in lines:
        if (options := compiler.options_of(line)) is not None:
            flags, others = _flags.split(line)
            compiled[f"{flags.line()} {others}".strip()] = compiler.compile(options)
        elif not compiled:
            raise InputError(f"Triton has no option for the baseline {line!r}")
    facts = [each.metadata for each in compiled.values()]
    if facts[0].num_ctas > 1 or getattr(facts[0], "launch_cooperative_grid", False):
        raise FrameworkError(
            f"{kernel.__name__} needs a cluster or a cooperative launch, which flagsweep does not make"
        )
    request.grid = request.grid(compiler.bound) if callable(request.grid) else request.grid
    request.block = 32 * facts[0].num_warps
    add_parameters(request.parameters, compiler, list(compiled.values()), int(np.prod(request.grid)))

    files = PtxFiles(request.parameters.folder, is_library)

    def prepare(command: str, baseline: str, variant: str) -> None:
        """`blame` compares the two ways of fusing, whichever the sweep had."""
        others = _flags.split(variant := spell(variant))[1]
        for line in (others, f"-fmad=false {others}".strip()):
            if (options := compiler.options_of(line)) is not None:
                files.write_study(line, at_call_sites(compiler.compile(options).asm["ptx"]))

    keys = files.keys({line: at_call_sites(each.asm["ptx"]) for line, each in compiled.items()})
    keys |= {"name": request.name or kernel.__name__, "entry": facts[0].name, "framework": "triton", "variants": lines}
    return Kernel(keys | {"dynamic_shared_bytes": max(each.shared for each in facts)}, spell, prepare)

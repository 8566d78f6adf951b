"""The single call."""

import operator
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _cuda
from ._arguments import HostBuffer, Shape, Tolerance, check_arguments, library_of
from ._case import Kernel, Parameters, Request
from ._errors import ArgumentError, CompileError, InputError
from ._folder import Folder, PathLike
from ._reference import references
from ._result import CONFIG, Backend, Origin, Result, run_in
from ._toml import HEADING, Table, config_text


def describe(kernel: Any, request: Request) -> Kernel:
    if isinstance(kernel, str | os.PathLike):
        return _cuda.describe_source(kernel, request)
    if library_of(kernel) == "cupy":
        return _cuda.describe_cupy(kernel, request)
    if library_of(kernel) == "numba":
        from . import _numba

        return _numba.describe(kernel, request)
    if library_of(kernel) == "triton":
        from . import _triton

        return _triton.describe(kernel, request)
    raise InputError(
        f"the kernel is a {type(kernel).__name__}; pass CUDA text, a path, a function under @cuda.jit or "
        "@triton.jit, or a cupy.RawKernel"
    )


def sizes(what: str, value: Any) -> list[int]:
    try:
        return [operator.index(size) for size in (value if isinstance(value, Sequence) else [value])]
    except TypeError:
        raise InputError(f"{what} must be one to three whole numbers, not {value!r}") from None


def listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def in_users_terms(fault: InputError, config: str) -> InputError:
    """The user never saw the config, so its line gives way to the parameter or argument that is on it."""
    place = re.match(rf"{re.escape(CONFIG)}:(\d+)(?::\d+)?: (?:error: )?(.*)", str(fault))
    if place is None:
        return fault
    line = config.split("\n")[int(place[1]) - 1]
    if argument := re.match(r'  \{ name = "(\w+)"', line):
        return ArgumentError(f"argument {argument[1]!r}: {place[2]}")
    return InputError(f"{line.partition(' = ')[0]}: {place[2]}" if " = " in line else place[2])


def refuse_misfit(result: Result) -> None:
    """A variant's failure is a row, but nothing can be learnt if the baseline never starts."""
    status, message = result.rows[0]["status"], result.rows[0]["message"]
    if status == "compile_error":
        raise CompileError(message)
    if status == "launch_error" and re.match(r"argument \d+ |kernel '.*' takes \d+ argument", message):
        message = message.replace("the config gives", "args has")
        raise ArgumentError(message.replace('write value = "null" and no type', "pass None"))


def sweep(
    kernel: Any,
    *,
    args: Mapping[str, object],
    grid: Any,
    block: Shape | None = None,
    name: str | None = None,
    reference: Any = None,
    variants: Sequence[str] | None = None,
    tolerance: Tolerance | None = None,
    dynamic_shared_bytes: int = 0,
    options: str | Sequence[str] = (),
    defines: Mapping[str, object] | None = None,
    include_dirs: PathLike | Sequence[PathLike] = (),
    symbols: Mapping[str, object] | None = None,
    compiler: Literal["nvrtc", "nvcc"] | None = None,
    arch: int | None = None,
    libraries: Sequence[str] | None = None,
    flops: float | None = None,
    bytes: float | None = None,
    run: Mapping[str, object] | None = None,
    backend: Backend = "auto",
    out: PathLike | None = None,
    progress: bool | None = None,
) -> Result:
    """Builds a kernel under each variant, runs it on a GPU or the emulator, and judges its outputs.

    Args:
        kernel: CUDA text, the path of a `.cu` or `.ptx` file, a function under Numba's `@cuda.jit` or under
            `@triton.jit`, or a `cupy.RawKernel`.
        args: The kernel's arguments by name: numbers, arrays, None for a null pointer, and at least one `out` or
            `inout`. For Triton also its constants, and options such as `num_warps`.
        grid: One to three sizes. For Triton it may be a function of the arguments.
        block: One to three sizes. Triton needs none.
        name: The `__global__` function, with any template arguments, where the source has several. For the other
            kinds of kernel, the name in the results.
        reference: The true outputs: an array, a dict of arrays by output, or a function that makes either from
            the inputs that it names. Or a formula, "promote", "shadow", or a table as in a config.
        variants: Lines of options, the baseline first. Each goes on top of the kernel's own flags. By default,
            every combination of the math flags that the framework has.
        tolerance: Limits such as `{"rel_l2_err": 1e-6}` or `{"atol": 1e-6, "rtol": 1e-4}`.
        dynamic_shared_bytes: For each block.
        options: nvcc's options for every variant.
        defines: Macros for CUDA C++. A list of values makes a case of each.
        include_dirs: Folders of headers.
        symbols: Arrays for `__constant__` and `__device__` variables, by name.
        compiler: For CUDA C++; by default NVRTC.
        arch: Compile for this architecture, such as 80, and not for the device's.
        libraries: Further rows, such as "serial" with a BLAS reference, or "perturbed".
        flops: The work of one run, for `gflops`.
        bytes: The traffic of one run, for `gbytes_per_s`.
        run: The config's `[run]` table, such as `{"timeout_s": 10}`.
        backend: "auto" takes the emulator only where no NVIDIA driver is installed.
        out: A folder to keep the config, data and reports in. By default, a temporary one.
        progress: Whether to show a bar. By default, in a terminal or a notebook.

    Raises:
        ArgumentError: An argument does not fit the kernel.
        CompileError: The baseline does not compile. Any other failure of a variant is a row.
        InputError: Another parameter is wrong.
        FrameworkError: Numba or Triton cannot give the PTX.
        MachineError: NVRTC, the GPU or something else is missing.
    """
    if not isinstance(args, Mapping):
        raise ArgumentError(f"args must be a dict of the kernel's arguments by name, not a {type(args).__name__}")
    lines = None if variants is None else listed(variants)
    if lines is not None and not (lines and all(isinstance(line, str) for line in lines)):
        raise InputError(f'variants must be lines of options, such as ["", "-use_fast_math"], not {variants!r}')
    checked = check_arguments(args)
    folder = Folder(out)
    folder.path.mkdir(parents=True, exist_ok=True)
    config = folder.path / CONFIG
    if config.exists() and not config.read_bytes().startswith(HEADING.encode()):
        raise InputError(f"{config} is not one that sweep wrote; choose another folder for out")

    parameters = Parameters(folder.path)
    folders = [os.path.abspath(each) for each in listed(include_dirs)]
    request = Request(
        name, checked, grid, block, lines, " ".join(listed(options)), folders, bool(defines), backend, arch, parameters
    )
    described = describe(kernel, request)
    for symbol, buffer in check_arguments(symbols or {}).items():
        if not isinstance(buffer, HostBuffer):
            raise ArgumentError(f"symbol {symbol!r} must be an array")
        parameters.declare(symbol, buffer, buffer.described.order or "C", symbol)
    if not parameters.outputs:
        raise ArgumentError("no argument is an output; use flagsweep.out(shape, dtype) or flagsweep.inout(array)")

    keys: Table = described.keys | {
        "compiler": compiler or described.keys.get("compiler"),
        "defines": defines,
        "grid": sizes("grid", request.grid),
        "block": sizes("block", request.block),
        "dynamic_shared_bytes": dynamic_shared_bytes or described.keys.get("dynamic_shared_bytes"),
        "launch": parameters.launch(),
        "reference": None if reference is None else references(reference, checked, parameters),
        "tolerance": tolerance,
        "libraries": None if libraries is None else listed(libraries),
        "flops": flops,
        "bytes": bytes,
    }
    text = config_text(keys, parameters.tables, run)
    config.write_text(text, encoding="utf-8")
    origin = Origin(
        CONFIG, folder.path, backend, [], described.spell, described.prepare, parameters.placements, progress
    )
    try:
        result = run_in(folder, origin)
    except InputError as fault:
        raise in_users_terms(fault, text) from None
    refuse_misfit(result)
    return result

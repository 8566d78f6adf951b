"""Kernels in CUDA C++: text, a file, or a cupy.RawKernel."""

import functools
import inspect
import linecache
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _flags
from ._arguments import DTYPES, HostBuffer, in_kernels_order, library_of
from ._case import Kernel, Request
from ._errors import ArgumentError, FrameworkError, InputError
from ._program import call, folders_of
from ._toml import Table

INCLUDE_OPTION = re.compile(r"""(?<!\S)(-I\s*|--include-path[= ])([^\s'"]+)""")
known_signatures: dict[tuple[str, ...], list[dict[str, Any]]] = {}


def files_that_may_hold(text: str) -> Iterator[str]:
    """Those of the callers, and then those of the modules that have it, or its kernel, in a variable."""
    frame = inspect.currentframe()
    while frame is not None:
        yield frame.f_code.co_filename
        frame = frame.f_back
    for module in list(sys.modules.values()):
        variables = vars(module) if type(module) is type(sys) else {}
        for value in list(variables.values()):
            if value is text or (type(value).__name__ == "RawKernel" and value.code == text):
                yield str(variables.get("__file__"))


def write_text(text: str, folder: Path) -> tuple[Path, str | None]:
    """Where the text stands in a Python file, it keeps its line numbers. Returns the copy and that file."""
    origin = None
    body = text.strip()
    for file in files_that_may_hold(text):
        linecache.checkcache(file)
        lines = "".join(linecache.getlines(file))
        if (at := lines.find(body)) >= 0 and '"' not in file:
            origin = os.path.abspath(file) if os.path.exists(file) else file
            text = "\n" * lines.count("\n", 0, at) + body + "\n"
            break
    copy = folder / "kernel.cu"
    copy.write_text(text, encoding="utf-8")
    return copy, origin


def kernels_in(source: Path, entry: str | None, include_dirs: Sequence[str]) -> list[dict[str, Any]]:
    """As `init` sees them."""
    words = [f"--include-dir={folder}" for folder in include_dirs]
    words += [f"--kernel={entry.partition('<')[0]}"] if entry else []
    text = source.read_text(encoding="utf-8", errors="replace")
    key = (text, *words)
    # A header of the user's may have changed since.
    if key not in known_signatures or re.search(r'#\s*include\s*"', text):
        known_signatures[key] = tomllib.loads(call("init", source, *words).text).get("kernel", [])
    return known_signatures[key]


def signature_of(source: Path, request: Request, include_dirs: Sequence[str]) -> tuple[str, list[Any] | None]:
    """The kernel's name, and its parameters if they can be told. The run checks their types in any case."""
    try:
        kernels = kernels_in(source, request.name, include_dirs)
    except InputError as fault:
        if request.name is None:
            raise InputError(f"give the kernel's name, since it cannot be read from the source: {fault}") from None
        return request.name, None
    names = [kernel.get("entry", kernel["name"]) for kernel in kernels]
    if request.name is None and (len(names) != 1 or "<" in names[0]):
        raise InputError(f"give the kernel's name, with any template arguments; the source has {', '.join(names)}")
    lists = [[argument for argument in kernel["args"] if "symbol" not in argument] for kernel in kernels]
    return request.name or names[0], lists[0] if len(lists) == 1 else None


def matched(args: dict[str, object], kernel: str, names: list[str]) -> dict[str, object]:
    """By name. Other names than the kernel's, as for a parameter called `in`, are taken in their order."""
    if len(args) == len(names) and all(own == name or own not in names for own, name in zip(args, names, strict=True)):
        return args
    return in_kernels_order(args, kernel, names, {})


def scalar_type(name: str, value: object, declared: str | None) -> Any:
    if isinstance(value, np.generic):
        return value.dtype
    if not isinstance(value, int | float | complex):
        raise ArgumentError(f"argument {name!r} is a {type(value).__name__}; pass an array, a number or None")
    return DTYPES.get(declared or "") or {bool: "bool", float: "float32", complex: "complex64"}.get(
        type(value), "int32"
    )


def describe(source: Path, origin: str | None, request: Request, is_cupy: bool = False) -> Kernel:
    options = INCLUDE_OPTION.sub(lambda found: "-I" + shlex.quote(os.path.abspath(found[2])), request.options)
    own, others = _flags.split(options + " -ftz=true" * is_cupy)
    include_dirs = request.include_dirs + [os.path.abspath(found[1]) for found in INCLUDE_OPTION.findall(others)]
    if source.suffix == ".ptx" and request.name is None:
        raise InputError("give the name of the kernel in the PTX")
    name, declared = (request.name, None) if source.suffix == ".ptx" else signature_of(source, request, include_dirs)
    args = matched(request.args, str(name), [each["name"] for each in declared]) if declared else request.args
    # A macro may change a type, and `init` saw none.
    has_types = declared and not request.has_defines and not re.search(r"(?<!\S)(-D|--define)", others)
    for index, (own_name, value) in enumerate(args.items()):
        if isinstance(value, HostBuffer):
            order = value.own_order() if is_cupy else value.described.order or "C"
            is_on_device = is_cupy and library_of(value.described.given) in ("cupy", "torch")
            request.parameters.add_buffer(own_name, value, None if is_on_device else order)
        elif value is None:
            request.parameters.add_null(own_name)
        else:
            wanted = declared[index].get("type") if declared and has_types else None
            if is_cupy and type(value) is float:
                wanted = "f64"  # as CuPy passes it, which is garbage in a `float`
            request.parameters.add_scalar(own_name, value, scalar_type(own_name, value, wanted))

    spell = functools.partial(_flags.on_top_of, own)
    usual = None if own == _flags.Flags() else _flags.every_combination(own)
    folder = request.parameters.folder
    keys: Table = {
        "name": name,
        "framework": "cupy" if is_cupy else "python",
        "source": source.name if source.parent == folder else source,
        "made_from": origin and [origin],
        "variants": usual if request.variants is None else list(map(spell, request.variants)),
        "options": [f"{others} -arch=sm_{request.arch}" if request.arch else others],
        "include_dirs": request.include_dirs or None,
    }
    return Kernel(keys, spell)


def describe_source(kernel: "str | os.PathLike[str]", request: Request) -> Kernel:
    if isinstance(kernel, str) and ("\n" in kernel or "{" in kernel):
        request.include_dirs.append(os.getcwd())
        return describe(*write_text(kernel, request.parameters.folder), request)
    if not os.path.isfile(kernel):
        raise InputError(f"the kernel {os.fspath(kernel)!r} is neither CUDA text nor a file")
    return describe(Path(os.path.abspath(kernel)), None, request)


def describe_cupy(kernel: Any, request: Request) -> Kernel:
    code = getattr(kernel, "code", None)
    if not isinstance(code, str) or not code or not hasattr(kernel, "name"):
        raise InputError(f"a {type(kernel).__name__} of CuPy's cannot be swept; pass a RawKernel that has its code")
    if kernel.enable_cooperative_groups and "this_grid" in code:
        raise FrameworkError(f"{kernel.name} needs a cooperative launch, which flagsweep does not make")
    label, request.name = request.name, kernel.name
    request.options = f"{shlex.join(kernel.options)} {request.options}"
    if "cupy/" in code:  # CuPy's complex numbers take these from Thrust, whose headers are left out as host code
        request.options += " '-DTHRUST_NAMESPACE_BEGIN=namespace thrust {' '-DTHRUST_NAMESPACE_END=}'"
    request.include_dirs += [str(folder / "_core/include") for folder in folders_of("cupy")]
    described = describe(*write_text(code, request.parameters.folder), request, is_cupy=True)
    described.keys |= {"name": label or kernel.name, "entry": kernel.name, "compiler": kernel.backend}
    return described

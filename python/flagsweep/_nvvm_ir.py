"""Edits to the NVVM IR that Numba makes, for what its options cannot do."""

import re
from collections.abc import Mapping

# %".5" = call float @"__nv_expf"(float %".4"), !dbg !43
CALL = re.compile(
    r'^  %"(?P<result>[^"]+)" = call (?:\w+ )*?(?P<type>float|double) @"__nv_(?P<function>\w+)"'
    r"\((?P<operands>[^()\n]*)\), !dbg (?P<place>!\d+)$",
    re.MULTILINE,
)
# Those of Python's `math` and of libdevice that the emulator can compute itself.
MARKED = set(
    "exp exp2 exp10 expm1 log log2 log10 log1p cbrt rcbrt sin cos tan sinpi cospi asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc erfinv erfcinv normcdf normcdfinv lgamma tgamma pow hypot atan2 fmod remainder".split()
)
SWITCH_FILE = "FLAGSWEEP_FILE"  # stands for the kernel's path, which an `asm` could not hold


def with_precise_division(module: str) -> str:
    """`fastmath` picks an approximate division whatever NVVM's option says."""
    pattern = r'call (?:\w+ )*?float @"__nv_fast_fdividef"\(float ([^,]+), float ([^)]+)\)'
    return re.sub(r"= fdiv fast ", "= fdiv ", re.sub(pattern, r"fdiv float \1, \2", module))


def as_linkable(module: str) -> str:
    """NVRTC declares the version of its line information in another way, and the linker wants them alike."""
    return module.replace('i32 2, !"Debug Info Version"', 'i32 1, !"Debug Info Version"')


def with_marks(module: str) -> str:
    """Each call of the math library gets the library's file for its code, and ends in a line that names it."""
    program = re.search(r"distinct !DISubprogram\(.*\b(type: !\d+), (unit: !\d+)", module)
    if program is None:
        return module
    first = 1 + max(map(int, re.findall(r"^!(\d+) = ", module, re.MULTILINE)))
    nodes = [
        '!DIFile(directory: "/", filename: "__nv_flagsweep_library")',
        f'distinct !DISubprogram(name: "library", linkageName: "library", file: !{first}, scope: !{first}, line: 1, '
        f"isDefinition: true, isOptimized: true, {program[1]}, {program[2]})",
    ]

    def marked(call: re.Match[str]) -> str:
        kind, result, operands = call["type"], call["result"], call["operands"]
        function = call["function"].removeprefix("fast_").removesuffix("f" if kind == "float" else "")
        if function not in MARKED:
            return call[0]
        nodes.append(f"!DILocation(line: 1, column: 1, scope: !{first + 1}, inlinedAt: {call['place']})")
        in_ptx = "f32" if kind == "float" else "f64"
        count = operands.count(",") + 3
        slots = ", ".join(f"${index}" for index in range(count))
        return (
            f'  %"{result}.raw" = call {kind} @"__nv_{call["function"]}"({operands}), !dbg !{first + len(nodes) - 1}\n'
            f'  %"{result}" = call {kind} asm "// flagsweep.{function}.{in_ptx} {slots};", '
            f'"={",".join(kind[0] * count)}"({kind} %"{result}.raw", {operands}), !dbg {call["place"]}'
        )

    edited = CALL.sub(marked, module)
    if edited == module:
        return module
    return edited + "".join(f"\n!{first + index} = {node}" for index, node in enumerate(nodes)) + "\n"


def with_switches(module: str, fast_functions: Mapping[str, str]) -> str:
    """Each call that `fastmath` would replace is made both ways, with a switch that `blame` can turn."""
    lines = dict(re.findall(r"^(!\d+) = !DILocation\(.*\bline: (\d+)", module, re.MULTILINE))
    declarations = set()

    def switched(call: re.Match[str]) -> str:
        function, result, operands, place = call["function"], call["result"], call["operands"], call["place"]
        if function == "tanhf":
            name, fast = "tanh.approx.f32", 'asm "tanh.approx.f32 $0, $1;", "=f,f"'
        elif function in fast_functions:
            name, fast = f"libdevice.{fast_functions[function]}", f'@"__nv_{fast_functions[function]}"'
            if f"declare float {fast}" not in module:
                declarations.add(f"\ndeclare float {fast}({', '.join(['float'] * (operands.count(',') + 1))})\n")
        else:
            return call[0]
        switch = f"mov.b32 $0, 0; // flagsweep switch: math.{function[:-1]} {name} {lines[place]} {SWITCH_FILE}"
        steps = [
            f'%"{result}.precise" = call float @"__nv_{function}"({operands})',
            f'%"{result}.fast" = call float {fast}({operands})',
            f'%"{result}.switch" = call i32 asm "{switch}", "=r"()',
            f'%"{result}.is_on" = icmp ne i32 %"{result}.switch", 0',
            f'%"{result}" = select i1 %"{result}.is_on", float %"{result}.fast", float %"{result}.precise"',
        ]
        return "\n".join(f"  {step}, !dbg {place}" for step in steps)

    edited = CALL.sub(switched, module)
    return edited + "".join(sorted(declarations))

"""The five math flags of a line of options.

The program has the last word: PTX is filed under the flags that it was made with, so a line that is misread here
finds no PTX, and never another variant's.
"""

import dataclasses
import itertools
import re
import shlex
from dataclasses import dataclass

from ._errors import InputError

SWITCH = re.compile(r"(?<!\S)-{0,2}(fmad|prec-div|prec-sqrt|ftz)(?:=|\s+)(true|false|1|0)(?!\S)")
FAST_MATH = re.compile(r"(?<!\S)-{0,2}use_fast_math(?!\S)")


@dataclass(frozen=True)
class Flags:
    fmad: bool = True
    prec_div: bool = True
    prec_sqrt: bool = True
    ftz: bool = False
    fast_intrinsics: bool = False

    def line(self) -> str:
        usual = dataclasses.asdict(FAST if self.fast_intrinsics else Flags())
        changed = [(name, value) for name, value in dataclasses.asdict(self).items() if value != usual[name]]
        words = [f"-{name.replace('_', '-')}={str(value).lower()}" for name, value in changed]
        return " ".join(["-use_fast_math"] * self.fast_intrinsics + words)

    def flipped(self, name: str) -> "Flags":
        return dataclasses.replace(self, **{name: not getattr(self, name)})


FAST = Flags(prec_div=False, prec_sqrt=False, ftz=True, fast_intrinsics=True)
NAMES = [field.name for field in dataclasses.fields(Flags)]


def split(line: str) -> tuple[Flags, str]:
    """The flags in effect, and the other options."""
    if line.strip() == "default":
        return Flags(), ""
    switches = {name.replace("-", "_"): value in ("true", "1") for name, value in SWITCH.findall(line)}
    flags = dataclasses.replace(FAST if FAST_MATH.search(line) else Flags(), **switches)
    return flags, FAST_MATH.sub("", SWITCH.sub("", line)).strip()


def on_top_of(own: Flags, line: str) -> str:
    """The line as the program must get it, where the kernel has flags of its own. "default" drops those."""
    if line.strip() == "default":
        return ""
    if FAST_MATH.search(line):  # it implies three flags, which the kernel's own must not hold back
        own = Flags(fmad=own.fmad)
    return f"{own.line()} {line}".strip()


def identity(line: str) -> tuple[Flags, list[str]]:
    """Equal for a variant's label and the usual spellings of its options."""
    flags, others = split(line)
    try:
        # Triton's options are macros to the program, and have no D in its labels.
        words = [word.lstrip("-").removeprefix("D") for word in shlex.split(others)]
        return flags, [part for word in words for part in word.split("=", 1) if part]
    except ValueError as fault:
        raise InputError(f"cannot read the options {line!r}: {fault}") from None


def every_combination(own: Flags) -> list[str]:
    """The kernel's own flags first, and then those nearest to them."""
    combinations = [Flags(*values) for values in itertools.product((True, False), repeat=len(NAMES))]
    combinations.sort(key=lambda flags: sum(getattr(flags, name) != getattr(own, name) for name in NAMES))
    return [flags.line() for flags in combinations]

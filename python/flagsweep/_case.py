"""A kernel's parameters as a config's `args`, with their data files."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import BITS, HostBuffer, Order, dtype_of, type_name
from ._errors import ArgumentError
from ._toml import Table


@dataclass(frozen=True)
class Placement:
    """How an array lies in its buffer. One with gaps or reversed axes is a flat buffer of all that it spans."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    steps: tuple[int, ...] | None = None  # in elements, for such an array

    @property
    def start(self) -> int:
        return sum(-step * (size - 1) for size, step in zip(self.shape, self.steps or (), strict=False) if step < 0)

    def view(self, flat: NDArray[Any]) -> NDArray[Any]:
        strides = [step * flat.itemsize for step in self.steps or ()]
        return np.ndarray(self.shape, flat.dtype, flat.view(np.uint8).data, self.start * flat.itemsize, strides)

    def to_buffer(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.steps is None:
            return np.ascontiguousarray(values)
        span = 1 + sum(abs(step) * (size - 1) for size, step in zip(self.shape, self.steps, strict=True))
        flat = np.zeros(span, values.dtype)
        self.view(flat)[...] = values
        return flat

    def from_buffer(self, stored: NDArray[Any]) -> NDArray[Any]:
        flat = np.ascontiguousarray(stored).reshape(-1).view(self.dtype)
        return flat.reshape(self.shape) if self.steps is None else self.view(flat).copy()


def save(path: Path, values: NDArray[Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # an earlier result may still map it
    np.save(path, values.view(BITS[values.dtype.name]) if values.dtype.name in BITS else values)


def fields_of(dtype: np.dtype[Any]) -> list[Table]:
    return [
        {"name": name, "type": type_name(kind.base), "shape": kind.shape or None, "at": offset}
        for name, (kind, offset, *_) in (dtype.fields or {}).items()
    ]


def converted(value: Any, dtype: np.dtype[Any]) -> Any:
    """Only a float may be rounded on the way."""
    is_whole = dtype.kind in "iub"
    if not isinstance(value, int | float | complex | np.generic) or (is_whole and isinstance(value, float)):
        raise TypeError(f"the kernel takes {dtype} there, and {value!r} is a {type(value).__name__}")
    if dtype.kind == "b" and value not in (0, 1):
        raise ValueError(f"{value} is no bool")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # NumPy only warns of a float that overflows
        return dtype.type(value)


def scalar_table(value: Any) -> Table:
    if value.dtype.names:
        if any(value.dtype[name].shape for name in value.dtype.names):
            raise TypeError("a struct that is passed by value cannot have an array among its fields")
        fields = [{**each, **scalar_table(value[each["name"]])} for each in fields_of(value.dtype)]
        return {"fields": fields, "size": value.dtype.itemsize}
    kind = value.dtype.kind
    parts = [float(value.real), float(value.imag)] if kind == "c" else [int(value) if kind in "iub" else float(value)]
    # In hexadecimal, so that no digit is left to be rounded.
    exact = [part.hex() if isinstance(part, float) and np.isfinite(part) else part for part in parts]
    return {"type": type_name(value.dtype), "value": exact if kind == "c" else exact[0]}


@dataclass
class Parameters:
    """Grows by one parameter at a time, in the kernel's order."""

    folder: Path
    tables: list[Table] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)  # the names of those tables that the kernel takes
    placements: dict[str, Placement] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)
    names: dict[HostBuffer, str] = field(default_factory=dict)

    def add(self, name: str, table: Table) -> None:
        self.tables.append({"name": name, **table})
        self.passed.append(name)

    def add_null(self, name: str) -> None:
        self.add(name, {"value": "null"})

    def add_scalar(self, name: str, value: object, dtype: Any) -> None:
        try:
            wanted = dtype_of(dtype)
            is_ready = isinstance(value, np.generic) and value.dtype == wanted
            self.add(name, scalar_table(value if is_ready else converted(value, wanted)))
        except (TypeError, ValueError, OverflowError, Warning) as fault:
            raise ArgumentError(f"argument {name!r}: {fault}") from None

    def add_buffer(self, name: str, buffer: HostBuffer, order: Order | None) -> None:
        """With no `order`, the kernel finds the array at its own strides."""
        first = self.names.setdefault(buffer, name)
        if first == name:
            self.declare(name, buffer, order)
        offset = self.placements[first].start * buffer.dtype.itemsize
        if first == name and offset == 0:
            self.passed.append(name)
        else:
            self.add(name if first != name else f"{name}__start", {"points_to": first, "offset": offset})

    def declare(self, name: str, buffer: HostBuffer, order: Order | None, symbol: str | None = None) -> None:
        described, dtype, steps = buffer.described, buffer.dtype, None
        if order is None and (described.order or buffer.has_order("C") or buffer.has_order("F")):
            order = buffer.own_order()
        if order is None:
            if any(stride % dtype.itemsize for stride in buffer.strides or ()):
                raise ArgumentError(f"argument {name!r}: its strides are no whole number of elements")
            steps = tuple(stride // dtype.itemsize for stride in buffer.strides or ())
        placement = self.placements[name] = Placement(buffer.shape, dtype, steps)
        table: Table = {"name": name, "shape": buffer.shape or 1, "role": described.role, "symbol": symbol}
        table |= {"fields": fields_of(dtype), "size": dtype.itemsize} if dtype.names else {"type": type_name(dtype)}
        if buffer.values is not None:
            stored = placement.to_buffer(buffer.values)
            table |= {"shape": stored.shape, "file": f"inputs/{name}.npy"}
            save(self.folder / str(table["file"]), stored)
        is_by_column = order == "F" and len(buffer.shape) > 1
        table |= {"layout": "col" if is_by_column else None, "tolerance": described.tolerance, "range": described.range}
        self.tables.append(table)
        if described.role in ("out", "inout"):
            self.outputs.append(name)
            for member in dtype.names or ():
                self.placements[f"{name}.{member}"] = Placement(buffer.shape + dtype[member].shape, dtype[member].base)

    def launch(self) -> list[Table] | None:
        """Needed only where the kernel does not take all of `args`."""
        usual = [table["name"] for table in self.tables if not table.get("symbol")]
        return None if usual == self.passed else [{"args": self.passed}]


@dataclass
class Request:
    """What `sweep` was given, for the module of the kernel's framework."""

    name: str | None
    args: dict[str, object]
    grid: Any
    block: Any
    variants: Sequence[str] | None
    options: str
    include_dirs: list[str]
    has_defines: bool
    backend: str
    arch: int | None
    parameters: Parameters


def no_preparation(command: str, baseline: str, variant: str) -> None:
    pass


@dataclass
class Kernel:
    """What that module makes of it."""

    keys: Table
    spell: Callable[[str], str]  # a user's variant as the program must get it
    prepare: Callable[[str, str, str], None] = no_preparation  # makes what blame, trace or search will need

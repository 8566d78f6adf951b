"""What a user may put in `args`, as NumPy arrays on the host."""

import dataclasses
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Order = Literal["C", "F"]
Shape = int | Sequence[int]
Tolerance = Mapping[str, float | bool]

# By NumPy's name, the config's type.
TYPES = {
    **{f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bool": "bool",
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
    "complex64": "float2",
    "complex128": "double2",
}
DTYPES = {name: dtype for dtype, name in TYPES.items()}
# ml_dtypes' types travel as their bits.
BITS = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}


@dataclass(frozen=True, eq=False)
class Buffer:
    """An array in device memory, as `out`, `inout`, `scratch` and `array` describe it."""

    role: Literal["in", "inout", "out", "scratch"]
    given: Any = None  # the user's own array
    shape: Any = ()
    dtype: Any = None
    order: Order | None = None
    tolerance: Tolerance | None = None
    range: tuple[float, float] | None = None


def out(shape: Shape, dtype: Any, *, order: Order = "C", tolerance: Tolerance | None = None) -> Buffer:
    """An output that the kernel must fill. It starts as NaNs, so an element that is never written is noticed.

    `dtype` is NumPy's, ml_dtypes' or PyTorch's. `tolerance` replaces the sweep's for this output.
    """
    return Buffer("out", shape=shape, dtype=dtype, order=order, tolerance=tolerance)


def inout(
    array: Any,
    *,
    order: Order | None = None,
    tolerance: Tolerance | None = None,
    range: tuple[float, float] | None = None,
) -> Buffer:
    """An output that starts each run as a copy of `array`, which is never changed itself.

    Passing the same result of `inout` for two arguments makes them one buffer, as in an in-place call.
    """
    return Buffer("inout", array, order=order, tolerance=tolerance, range=range)


def scratch(shape: Shape, dtype: Any) -> Buffer:
    """Working memory, which starts each run as zeros and is not judged."""
    return Buffer("scratch", shape=shape, dtype=dtype, order="C")


def array(array: Any, *, order: Order | None = None, range: tuple[float, float] | None = None) -> Buffer:
    """An input, with the `order` in which the kernel finds it in memory, or the `range` that `search` may try."""
    return Buffer("in", array, order=order, range=range)


def library_of(value: object) -> str:
    """The top package of the type or of a base, such as "torch". None is imported to find that out."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((name for name in packages if name in ("torch", "cupy", "numba", "triton")), packages[0])


def dtype_of(dtype: Any) -> np.dtype[Any]:
    if library_of(dtype) == "torch":
        dtype = str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) and dtype in BITS:
        import ml_dtypes  # noqa: F401 (it tells NumPy the names)
    plain: np.dtype[Any] = np.dtype(dtype)
    return plain if plain.isnative else plain.newbyteorder("=")


def to_host(given: Any) -> NDArray[Any]:
    if library_of(given) == "torch":
        import torch

        dtype = dtype_of(given.dtype)
        tensor = given.detach().cpu().resolve_conj().resolve_neg()
        if dtype.name in BITS:
            tensor = tensor.view(torch.int16 if dtype.itemsize == 2 else torch.uint8)
        return np.asarray(tensor.numpy()).view(dtype)
    if library_of(given) == "cupy":
        given = given.get()
    elif hasattr(given, "copy_to_host"):
        given = given.copy_to_host()
    if np.ma.is_masked(given):
        raise TypeError("a kernel cannot see its mask")
    values = np.asarray(given)
    return values.astype(dtype_of(values.dtype), copy=False)


def is_array(value: object) -> bool:
    return not isinstance(value, np.generic) and hasattr(value, "shape") and hasattr(value, "dtype")


def type_name(dtype: np.dtype[Any]) -> str:
    if dtype.name not in TYPES:
        raise TypeError(f"a kernel cannot take {dtype}; the types are {', '.join(TYPES)}")
    return TYPES[dtype.name]


@dataclass(frozen=True, eq=False)
class HostBuffer:
    """A checked `Buffer`."""

    described: Buffer
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    values: NDArray[Any] | None = None
    strides: tuple[int, ...] | None = None  # in bytes, of the user's own array

    def has_order(self, order: Order) -> bool:
        """Whether the user's array lies that way, with no gaps."""
        dense = dense_strides(self.shape, self.dtype.itemsize, order)
        return all(size == 1 or a == b for size, a, b in zip(self.shape, self.strides or dense, dense, strict=True))

    def own_order(self) -> Order:
        return self.described.order or ("F" if self.has_order("F") and not self.has_order("C") else "C")


def dense_strides(shape: Sequence[int], itemsize: int, order: Order) -> tuple[int, ...]:
    inner = (shape[axis + 1 :] if order == "C" else shape[:axis] for axis in range(len(shape)))
    return tuple(itemsize * int(np.prod(sizes, dtype=np.int64)) for sizes in inner)


def check_buffer(buffer: Buffer) -> HostBuffer:
    if buffer.order not in (None, "C", "F"):
        raise ValueError(f'its order must be "C" or "F", not {buffer.order!r}')
    if buffer.role in ("out", "scratch"):
        sizes = buffer.shape if isinstance(buffer.shape, Sequence) else [buffer.shape]
        checked = HostBuffer(buffer, tuple(map(operator.index, sizes)), dtype_of(buffer.dtype))
    elif is_array(buffer.given):
        values = to_host(buffer.given)
        checked = HostBuffer(buffer, values.shape, values.dtype, values, getattr(buffer.given, "strides", None))
        if library_of(buffer.given) == "torch":
            checked = dataclasses.replace(checked, strides=tuple(n * values.itemsize for n in buffer.given.stride()))
    else:
        raise TypeError(f"it is a {type(buffer.given).__name__}, which has no dtype; make it a NumPy array")
    if min(checked.shape, default=1) < 1:
        raise ValueError(f"its shape {checked.shape} has no elements; for a null pointer, pass None")
    for dtype in [checked.dtype[field].base for field in checked.dtype.names or ()] or [checked.dtype]:
        type_name(dtype)
    return checked


def check_arguments(args: Mapping[str, object]) -> dict[str, object]:
    """With a `HostBuffer` for each array. Scalars stay as they are, since the kernel has a say in their type."""
    checked: dict[str, object] = {}
    outputs: dict[Buffer, HostBuffer] = {}
    for name, value in args.items():
        try:
            if not isinstance(name, str) or not name.isidentifier():
                raise TypeError("its name must be an identifier")
            if is_array(value) and not isinstance(value, Buffer):
                value = array(value)
            if isinstance(value, Buffer) and value.role != "in":
                if value not in outputs:
                    outputs[value] = check_buffer(value)
                value = outputs[value]
            checked[name] = check_buffer(value) if isinstance(value, Buffer) else value
        except (TypeError, ValueError) as fault:
            raise ArgumentError(f"argument {name!r}: {fault}") from None
    return checked


def in_kernels_order(
    args: Mapping[str, object], kernel: str, names: Sequence[str], defaults: Mapping[str, object]
) -> dict[str, object]:
    """Matches the arguments to the kernel's parameters by name."""
    missing = [name for name in names if name not in args and name not in defaults]
    unknown = [name for name in args if name not in names]
    if missing or unknown:
        faults = [f"argument {name!r} is missing" for name in missing]
        faults += [f"argument {name!r} is not one of its parameters" for name in unknown]
        raise ArgumentError(f"{kernel} takes ({', '.join(names)}): {'; '.join(faults)}")
    return {name: args[name] if name in args else defaults[name] for name in names}

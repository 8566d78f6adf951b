"""The user's reference, as the config's."""

import copy
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._arguments import BITS, HostBuffer, is_array, library_of, to_host
from ._case import Parameters, save
from ._errors import ArgumentError, InputError


def as_given(value: object) -> object:
    """A copy, so that a reference that works in place changes nothing."""
    if not isinstance(value, HostBuffer):
        return value
    given = value.described.given
    return given.detach().clone() if library_of(given) == "torch" else copy.copy(given)


def evaluate(function: Callable[..., object], args: Mapping[str, object]) -> object:
    """It gets the inputs that its parameters name, or else all of them in order."""
    inputs = {
        name: value for name, value in args.items() if not isinstance(value, HostBuffer) or value.values is not None
    }
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # as for some of NumPy's own
        parameters = []
    kinds = {parameter.kind for parameter in parameters}
    if not parameters or kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.POSITIONAL_ONLY}:
        takes_nothing = not parameters and inspect.isfunction(function)
        return function() if takes_nothing else function(*map(as_given, inputs.values()))
    named = [each for each in parameters if each.kind != each.VAR_KEYWORD]
    needed = [each.name for each in named if each.default is each.empty]
    if unknown := [name for name in needed if name not in inputs]:
        if unknown == needed and len(needed) == len(inputs):
            return function(*map(as_given, inputs.values()))
        raise ArgumentError(f"the reference takes {unknown[0]!r}, but the inputs are {', '.join(inputs)}")
    wanted = inputs if len(named) < len(parameters) else [each.name for each in named if each.name in inputs]
    return function(**{name: as_given(inputs[name]) for name in wanted})


def file_reference(output: str, truth: object, parameters: Parameters) -> Mapping[str, object]:
    if output.partition(".")[0] not in parameters.outputs or output not in parameters.placements:
        raise ArgumentError(f"the reference has {output!r}, but the outputs are {', '.join(parameters.outputs)}")
    placement = parameters.placements[output]
    values = to_host(truth)
    if values.dtype.name in BITS or (values.dtype.kind in "iu" and placement.dtype.name in BITS):
        values = values.astype(np.float64)  # numbers, which must not be taken for bits
    if placement.dtype.kind == "c" and values.dtype.kind in "iuf":
        values = values.astype(np.complex128)
    if values.dtype.kind not in "biufc":
        raise ArgumentError(f"the reference for {output!r} is {truth!r:.80}, and must be an array of numbers")
    shapes = [[size for size in shape if size != 1] for shape in (values.shape, placement.shape)]
    if shapes[0] != shapes[1] and (min(map(len, shapes)) > 1 or values.size != np.prod(placement.shape)):
        raise ArgumentError(f"the reference for {output!r} has shape {values.shape}, and not {placement.shape}")
    path = f"reference-{output}.npy"
    save(parameters.folder / path, placement.to_buffer(values.reshape(placement.shape)))
    return {"output": output, "file": path}


def is_as_in_toml(reference: object) -> bool:
    keys = ("op", "expr", "file")
    return isinstance(reference, Mapping) and any(isinstance(reference.get(key), str | os.PathLike) for key in keys)


def references(reference: Any, args: Mapping[str, object], parameters: Parameters) -> list[Mapping[str, object]]:
    if callable(reference):
        reference = evaluate(reference, args)
        if reference is None:
            raise InputError("the reference returned None; it must return an array, or a dict of them by output")
    if is_as_in_toml(reference):
        return [{**reference, "file": os.path.abspath(reference["file"])} if "file" in reference else reference]
    if isinstance(reference, Mapping):
        return [
            {"output": name, "expr": truth} if isinstance(truth, str) else file_reference(name, truth, parameters)
            for name, truth in reference.items()
        ]
    if isinstance(reference, Sequence) and reference and all(map(is_as_in_toml, reference)):
        return [table for each in reference for table in references(each, args, parameters)]
    if reference in ("promote", "shadow") if isinstance(reference, str) else False:
        return [{"op": reference}]
    is_several = isinstance(reference, tuple | list) and all(map(is_array, reference))
    truths = list(reference) if is_several else [reference]
    if len(truths) != len(parameters.outputs):
        raise ArgumentError(f"the outputs are {', '.join(parameters.outputs)}: give the reference as a dict by name")
    return references(dict(zip(parameters.outputs, truths, strict=True)), args, parameters)

"""Numba kernels, compiled by the real Numba."""

import linecache
import math
import runpy

import numpy as np
import pytest
from helpers import ROOT, column, line_of, require, uniform

import flagsweep

require("numba_cuda")
from numba import cuda, float32  # noqa: E402
from numba.cuda.cudadrv import nvvm  # noqa: E402


def sweep_1d(kernel, x, **more):
    args = {"x": x, "y": flagsweep.out(x.shape, x.dtype)}
    return flagsweep.sweep(kernel, grid=1, block=x.size, args=args, **more)


def test_the_example_tells_fma_from_a_transposed_operand():
    path = ROOT / "examples/numba_matmul.py"
    example = runpy.run_path(str(path))
    fused = example["compare_with_numpy"](example["matmul"], n=16)
    assert "fmad=false gives exactly the bits of reference-C.npy" in fused.explain() and not fused.diagnoses
    fused.check()
    mixed_up = example["compare_with_numpy"](example["matmul_mixed_up"], n=16)
    (found,) = mixed_up.diagnoses
    assert (found["cause"], found["file"], found["line"]) == ("layout", str(path), line_of(path, "B[col, k]"))
    assert "pass B.T" in found["advice"]


@cuda.jit
def quotient(a, b):
    return a / b


@cuda.jit
def every_flag(inputs, outputs):
    x, y = inputs[cuda.threadIdx.x], outputs[cuda.threadIdx.x]
    a, b, c = x[0], x[1], x[2]
    y[0] = a * b + c
    y[1] = quotient(x[3], x[4])
    y[2] = math.sqrt(x[5])
    y[3] = x[6] * x[6]
    y[4] = math.sin(x[7])
    y[5] = x[3] / x[8]


def test_each_flag_changes_its_own_operation_and_no_other():
    x = uniform((64, 9), 1, 2) * np.float32([1, 1, -1, 1, 1, 1, 1e-20, 1000, 1])
    intrinsics = "-use_fast_math -ftz=false -prec-div=true -prec-sqrt=true"
    changed = {
        "-fmad=false": {0},
        "-prec-div=false": {1, 5},
        "-prec-sqrt=false": {2},
        "-ftz=true": {3},
        intrinsics: {4},
    }
    args = {"inputs": x, "outputs": flagsweep.out((64, 6), np.float32)}
    result = flagsweep.sweep(every_flag, grid=1, block=64, args=args, variants=["", *changed, "-DX"])
    for variant, elements in changed.items():
        differing = result.output("outputs", variant) != result.output("outputs")
        assert set(np.flatnonzero(differing.any(axis=0))) == elements, variant
    assert np.array_equal(result.output("outputs", "-fmad=false")[:, 0], x[:, 0] * x[:, 1] + x[:, 2])
    assert result.rows[-1]["status"] == "unsupported" and "Numba" in result.rows[-1]["message"]


@cuda.jit
def wave(x, y):
    i = cuda.grid(1)
    level = math.exp(float32(-1e-5) * x[i])
    phase = math.sin(x[i])  # the large angle
    y[i] = float32(3) * level / (x[i] / float32(1000)) + phase


def test_studies_name_lines_of_this_file():
    x = uniform(32, 1000, 2000)
    result = sweep_1d(wave, x, variants=["", "-use_fast_math"], reference="shadow", tolerance={"rel_l2_err": 1e-6})
    result.check()
    truth = 3 * np.exp(np.float32(-1e-5) * x.astype(float)) / (x.astype(float) / 1000) + np.sin(x.astype(float))
    error = np.linalg.norm(result.output("y") - truth) / np.linalg.norm(truth)
    assert result.rows[0]["rel_l2_err"] == pytest.approx(error, rel=1e-4)
    assert column(result, "compile_with")["use_fast_math"] == "cuda.jit(function, fastmath=True, lto=False)"
    blame = result.blame("use_fast_math")
    (blamed,) = blame.rows
    assert (blamed["file"], blamed["line"]) == (__file__, line_of(__file__, "# the large" + " angle"))
    assert blamed["flag"] == "fast_intrinsics" and "libdevice.fast_expf for math.exp" in blame.text
    traced = max(result.trace("use_fast_math").rows, key=lambda row: row["error_share"] or 0)
    assert traced["line"] == blamed["line"] and "math.sin" in traced["source"]
    assert result.search("use_fast_math", tries=256).inputs["x"].shape == x.shape


CELL = """from numba import cuda, float32
@cuda.jit(fastmath=True)
def reverse(x, y):
    tile = cuda.shared.array(64, float32)
    i = cuda.threadIdx.x
    tile[i] = x[i]
    y[i] = tile[63 - i]
"""


@pytest.mark.filterwarnings("ignore:reverse is swept")
def test_a_race_in_a_notebooks_cell_has_its_line_and_numbas_advice(monkeypatch):
    name = "/no/such/ipykernel/17.py"
    monkeypatch.setitem(linecache.cache, name, (len(CELL), None, CELL.splitlines(True), name))
    cell = {"__name__": "__main__"}
    exec(compile(CELL, name, "exec"), cell)
    result = sweep_1d(cell["reverse"], uniform(64), variants=["", "default"], reference=lambda x: x[::-1])
    assert list(column(result, "status")) == ["use_fast_math", "default"]
    race = next(found for found in result.diagnoses if found["cause"] == "race")
    assert "tile[" in linecache.getline(race["file"], race["line"]) and "cuda.syncthreads()" in race["advice"]


@cuda.jit
def kinds(a, b, pair, turn, wanted, y):
    row, col = cuda.grid(2)
    if wanted:
        y[row, col] = (a[row, col] + b[row, col] * pair[0] + pair[1]) * turn


@pytest.mark.slow
def test_arrays_of_any_layout_and_scalars_of_any_kind():
    whole = np.arange(48, dtype=np.float32).reshape(6, 8)
    a, b = np.asfortranarray(whole[:3, :4]), whole[::-2, ::2]
    y = flagsweep.out((3, 4), np.complex128, order="F")
    args = {"y": y, "a": a, "b": b, "pair": (2, np.float32(0.5)), "turn": 1j, "wanted": True}
    result = flagsweep.sweep(kinds, grid=1, block=(3, 4), args=args, variants=[""])
    assert np.array_equal(result.output("y"), (a + b * 2 + 0.5) * 1j)
    with pytest.raises(flagsweep.ArgumentError, match="argument 'wanted' is a str"):
        flagsweep.sweep(kinds, grid=1, block=1, args=args | {"wanted": "yes"})
    with pytest.raises(flagsweep.CompileError, match="Numba cannot compile kinds"):
        flagsweep.sweep(kinds, grid=1, block=1, args=args | {"pair": 1})


def test_a_numba_that_ignores_an_option_is_refused(monkeypatch):
    from flagsweep import _numba_ptx

    real = nvvm.compile_ir
    monkeypatch.setattr(nvvm, "compile_ir", lambda ir, **options: real(ir, **options | {"fma": True}))
    monkeypatch.setattr(_numba_ptx, "witness", _numba_ptx.witness.__wrapped__)

    @cuda.jit
    def square(x, y):
        y[0] = x[0] * x[0] + x[0]

    with pytest.raises(flagsweep.FrameworkError, match="ignores the option fmad"):
        sweep_1d(square, uniform(1), variants=["", "-fmad=false"])

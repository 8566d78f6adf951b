"""Numba kernels that take long to compile."""

import numpy as np
import pytest
from helpers import column, require, uniform

import flagsweep

require("numba_cuda")
from numba import cuda  # noqa: E402


@cuda.jit
def square_plus(x, y):
    i = cuda.grid(1)
    y[i] = x[i] * x[i] + x[i]


def sweep(kernel, x, **more):
    return flagsweep.sweep(kernel, grid=1, block=x.size, args={"x": x, "y": flagsweep.out(x.size, x.dtype)}, **more)


def test_all_combinations_run_by_default():
    result = sweep(square_plus, uniform(64))
    assert len(result.rows) == 32 and result.rows[0]["variant"] == "default"
    assert len(set(column(result, "code_id").values())) == 4  # only fmad and ftz have anything to change


def test_float16_is_linked_as_at_a_launch():
    x = uniform(64, dtype=np.float16)
    result = sweep(square_plus, x, variants=["", "-fmad=false", "-use_fast_math"])
    assert np.array_equal(result.output("y", "fmad=false"), x * x + x)
    assert np.array_equal(result.output("y"), (x.astype(float) ** 2 + x).astype(np.float16))
    assert set(column(result, "status").values()) == {"ok"}


def test_flags_reach_the_arithmetic_of_a_device_function_in_cuda_cpp():
    source = cuda.CUSource('extern "C" __device__ int in_cpp(float* y, float x) { *y = x * x + x; return 0; }')
    in_cpp = cuda.declare_device("in_cpp", "float32(float32)", link=source)

    @cuda.jit
    def calls_cpp(x, y):
        i = cuda.grid(1)
        y[i] = in_cpp(x[i])

    x = uniform(64)
    result = sweep(calls_cpp, x, variants=["", "-fmad=false"])
    assert np.array_equal(result.output("y", "fmad=false"), x * x + x)
    assert np.array_equal(result.output("y"), (x.astype(float) ** 2 + x).astype(np.float32))
    assert not np.array_equal(result.output("y"), x * x + x)


def test_a_kernel_whose_launches_differ_from_its_baseline_says_so():
    with pytest.warns(UserWarning, match="swept as with lto=False"):
        sweep(cuda.jit(square_plus.py_func, fastmath=True, lto=True), uniform(4), variants=[""])

"""CuPy's kernels, and PyTorch's tensors."""

import numpy as np
import pytest
from helpers import column, require, uniform

import flagsweep

SCALE = r"""
#include <cupy/complex.cuh>
extern "C" __global__ void scale(const float* x, float factor, float* y) {
    y[threadIdx.x] = complex<float>(x[threadIdx.x], 0).real() * factor * SIGN;
}
"""


def test_the_baseline_of_a_raw_kernel_flushes_as_cupys_own_does():
    kernel = require("cupy").RawKernel(SCALE, "scale", options=("-DSIGN=-1",))
    x = np.float32([1e-20, 1])
    args = {"x": x, "factor": np.float32(1e-20), "y": flagsweep.out(2, np.float32)}
    result = flagsweep.sweep(kernel, grid=(1,), block=(2,), args=args, variants=["", "-ftz=false", "-fmad=false"])
    assert list(column(result, "status")) == ["ftz=true", "default", "fmad=false ftz=true"]
    assert result.output("y").tolist() == result.output("y", "-fmad=false").tolist() == [0, -x[0]]
    assert np.array_equal(result.output("y", "-ftz=false"), -x * x[0])
    assert "CuPy always adds -ftz=true" in column(result, "compile_with")["default"]
    with pytest.raises(flagsweep.ArgumentError, match=r"\('factor'\) is a scalar f64"):
        flagsweep.sweep(kernel, grid=1, block=2, args=args | {"factor": 2.0}, variants=[""])


def test_tensors():
    torch = require("torch")
    source = """#include <cuda_bf16.h>
    __global__ void twice(const __nv_bfloat16* x, __nv_bfloat16* y) {
        y[threadIdx.x] = x[threadIdx.x] + x[threadIdx.x];
    }
    """
    x = torch.tensor(uniform((4, 3)), requires_grad=True).bfloat16().T
    args = {"x": x, "y": flagsweep.out(x.shape, x.dtype)}
    result = flagsweep.sweep(source, grid=1, block=12, args=args, variants=[""], reference=lambda x: x.mul_(2))
    assert result.rows[0]["max_abs_err"] == 0
    assert np.array_equal(result.output("y").astype(np.float32), 2 * x.detach().float().numpy())

"""A CuPy kernel whose smallest results are 0, because CuPy compiles with -ftz=true."""

import cupy
import numpy as np

import flagsweep

decay = cupy.RawKernel(
    """
extern "C" __global__ void decay(int n, const float* t, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 0.5f * expf(-t[i]);
}
""",
    "decay",
)


def sweep_decay(t):
    return flagsweep.sweep(
        decay,
        grid=(t.size + 127) // 128,
        block=128,
        args={"n": np.int32(t.size), "t": t, "y": flagsweep.out(t.shape, t.dtype)},
        reference="0.5 * exp(-t)",
        variants=["", "-ftz=false"],
        tolerance={"max_ulp": 4},
    )


if __name__ == "__main__":
    print(sweep_decay(np.linspace(0, 100, 1000, dtype=np.float32)).explain())

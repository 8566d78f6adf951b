"""Times a repeated `flagsweep.sweep` of two variants of a small kernel, on the emulator."""

import statistics
import timeit

import numpy as np

import flagsweep

SOURCE = """
__global__ void softplus(int n, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = logf(1 + expf(x[i]));
}
"""


def call() -> None:
    x = np.random.default_rng().standard_normal(1024, dtype=np.float32)
    args = {"n": x.size, "x": x, "y": flagsweep.out(x.shape, np.float32)}
    truth = np.log1p(np.exp(x.astype(np.float64)))
    flagsweep.sweep(
        SOURCE, grid=8, block=128, args=args, reference=truth, variants=["", "-use_fast_math"], backend="emulator"
    )


if __name__ == "__main__":
    first, *later = timeit.repeat(call, number=1, repeat=21)
    print(f"first call {first:.3f} s; then a median of {statistics.median(later):.3f} s, at most {max(later):.3f} s")

"""Two Numba matrix products that differ from NumPy's: is it FMA, or a row/column mix-up?

Run it with `python examples/numba_matmul.py`. It needs no GPU.
"""

import numpy as np
from numba import cuda, float32

import flagsweep


@cuda.jit
def matmul(A, B, C):
    row, col = cuda.grid(2)
    if row < C.shape[0] and col < C.shape[1]:
        total = float32(0)
        for k in range(A.shape[1]):
            total += A[row, k] * B[k, col]
        C[row, col] = total


@cuda.jit
def matmul_mixed_up(A, B, C):
    row, col = cuda.grid(2)
    if row < C.shape[0] and col < C.shape[1]:
        total = float32(0)
        for k in range(A.shape[1]):
            total += A[row, k] * B[col, k]
        C[row, col] = total


def numpy_product(A, B):
    """Rounds each product and adds them in order. `A @ B` goes to a BLAS, whose bits depend on the CPU."""
    return (A[:, :, np.newaxis] * B).sum(axis=1)


def compare_with_numpy(kernel, n=48):
    A, B = np.random.default_rng(1).standard_normal((2, n, n), dtype=np.float32)
    return flagsweep.sweep(
        kernel,
        grid=(n // 16, n // 16),
        block=(16, 16),
        args={"A": A, "B": B, "C": flagsweep.out((n, n), np.float32)},
        reference=numpy_product,
        variants=["", "-fmad=false"],
        tolerance={"rel_l2_err": 1e-6},
    )


if __name__ == "__main__":
    for kernel in (matmul, matmul_mixed_up):
        print(compare_with_numpy(kernel).explain())

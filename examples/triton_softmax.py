"""A Triton softmax under each of Triton's options, and the lines that its error comes from."""

import numpy as np
import triton
import triton.language as tl

import flagsweep


@triton.jit
def softmax(y, x, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    values = tl.load(x + at, mask=columns < n, other=-float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + at, powers / tl.sum(powers), mask=columns < n)


def sweep_softmax(x):
    rows, n = x.shape
    return flagsweep.sweep(
        softmax,
        grid=rows,
        args={"y": flagsweep.out(x.shape, x.dtype), "x": x, "n": n, "BLOCK": triton.next_power_of_2(n)},
        reference="exp(x) / sum(exp(x))",
        tolerance={"rel_l2_err": 1e-6},
    )


if __name__ == "__main__":
    result = sweep_softmax(np.random.default_rng(1).standard_normal((16, 1000), dtype=np.float32))
    print(result.explain(), result.trace(), sep="\n")
    result.check()

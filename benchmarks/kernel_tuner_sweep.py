"""Gives Kernel Tuner the work of sweep/bench.toml.

Flags are no tunable parameter there. This takes the fastest route to them: one tune_kernel call a kernel,
whose source generator rewrites the option list.
"""

import itertools
import time
import warnings
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from harness import HERE
from kernel_tuner import tune_kernel
from kernel_tuner.accuracy import AccuracyObserver
from numpy.typing import NDArray

TRUTHS = ("true", "false")
FLAG_SETS = [
    [f"--fmad={fmad}", f"--prec-div={div}", f"--prec-sqrt={sqrt}", f"--ftz={ftz}", *["--use_fast_math"] * fast]
    for fmad, div, sqrt, ftz, fast in itertools.product(TRUTHS, TRUTHS, TRUTHS, TRUTHS, (0, 1))
]
random = np.random.default_rng(1)


@dataclass
class Problem:
    size: int | tuple[int, int]
    arguments: list[Any]
    answer: NDArray[Any]  # for the last argument
    axes: dict[str, list[int]] = field(default_factory=lambda: {"BLOCK": [128, 256, 512]})
    launch: dict[str, list[str]] = field(default_factory=lambda: {"block_size_names": ["BLOCK"]})


def uniform(low: float, high: float, *shape: int) -> NDArray[np.float32]:
    return random.uniform(low, high, shape).astype(np.float32)


def sgemm(n: int = 2048) -> Problem:
    a, b = uniform(-1, 1, n, n), uniform(-1, 1, n, n)
    arguments = [np.int32(n), a, b, np.zeros_like(a)]
    return Problem((n, n), arguments, a.astype("f8") @ b, {"TILE": [8, 16, 32]}, {"block_size_names": ["TILE", "TILE"]})


def softmax(n: int = 4096) -> Problem:
    x = uniform(-8, 8, n, n)
    powers = np.exp(x.astype("f8"))
    answer = powers / powers.sum(1, keepdims=True)
    return Problem(
        n, [np.int32(n), x, np.zeros_like(x)], answer, launch={"block_size_names": ["BLOCK"], "grid_div_x": []}
    )


def saxpy(n: int = 1 << 24) -> Problem:
    x, y, alpha = uniform(-1, 1, n), uniform(-1, 1, n), np.float32(1.7)
    return Problem(n, [np.int32(n), alpha, x, y], float(alpha) * x.astype("f8") + y)


def gravity(n: int = 8192) -> Problem:
    body = uniform(0, 1, n, 4)
    x, y, z, mass = body.astype("f8").T
    softening = float(np.float32(0.01))
    answer = [(mass / np.sqrt((x - x[i]) ** 2 + (y - y[i]) ** 2 + (z - z[i]) ** 2 + softening)).sum() for i in range(n)]
    return Problem(n, [np.int32(n), body, np.zeros(n, "f4")], np.array(answer))


def tune(name: str, problem: Problem) -> int:
    source = (HERE / "sweep" / f"{name}.cu").read_text()
    options = ["--std=c++17"]

    def generate(params: dict[str, int]) -> str:
        options[1:] = FLAG_SETS[params["flag_set"]]
        return source

    rows, _ = tune_kernel(
        name,
        generate,
        problem.size,
        problem.arguments,
        {**problem.axes, "flag_set": list(range(len(FLAG_SETS)))},
        lang="nvcuda",
        compiler_options=options,
        answer=[None] * (len(problem.arguments) - 1) + [problem.answer],
        verify=lambda *_, **__: True,
        observers=[AccuracyObserver("maximum")],
        quiet=True,
        **problem.launch,
    )
    parts = {
        part: round(sum(row[f"{part}_time"] for row in rows) / 1e3, 1)
        for part in ("compile", "verification", "benchmark")
    }
    print(name, parts, "distinct errors", len({row["error"] for row in rows}), flush=True)
    return len(rows)


def main() -> None:
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    variants = sum(tune(make.__name__, make()) for make in (sgemm, softmax, saxpy, gravity))
    print(f"Kernel Tuner {version('kernel_tuner')}: {variants} variants in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()

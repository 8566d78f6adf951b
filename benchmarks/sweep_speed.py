"""Times flagsweep, cold and warm, and then Kernel Tuner, on the 384 variants of sweep/bench.toml."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from harness import HERE, command_line, rows_in, timed

FEWEST_SAMPLES = 7


def sweep(binary: Path, scratch: Path) -> tuple[float, str]:
    """Both tools run with the driver's cache off, so that neither gains from an earlier run."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache"), "CUDA_CACHE_DISABLE": "1"}
    seconds, printed = timed(
        [binary, "run", HERE / "sweep/bench.toml", "--backend=gpu", "--fresh", "--profile", "--out", scratch / "out"],
        environment,
    )
    rows = rows_in(scratch / "out")
    if len(rows) != 384 or not all(
        row["status"] == "ok" and row["rel_l2_err"] and row["deterministic"] and int(row["samples"]) >= FEWEST_SAMPLES
        for row in rows
    ):
        raise SystemExit(f"the sweep did not do all of its work:\n{printed}")
    return seconds, printed[printed.index("Where the time went") :]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--alone", action="store_true", help="leave Kernel Tuner out")
    options = parser.parse_args()

    runs: dict[str, list[tuple[float, str]]] = {"cold": [], "warm": []}
    for _ in range(options.repeats):
        with tempfile.TemporaryDirectory() as scratch:
            for results in runs.values():
                results.append(sweep(options.flagsweep, Path(scratch)))
    medians = {}
    for cache, results in runs.items():
        medians[cache], profile = statistics.median_high(results)
        each = ", ".join(f"{seconds:.2f}" for seconds, _ in results)
        print(f"flagsweep, {cache} cache: median {medians[cache]:.2f} s of {each}\n{profile}", flush=True)
    if options.alone:
        return
    seconds, printed = timed(
        [sys.executable, HERE / "kernel_tuner_sweep.py"], {**os.environ, "CUDA_CACHE_DISABLE": "1"}
    )
    print(f"{printed}Kernel Tuner, whole process: {seconds:.1f} s")
    for cache, median in medians.items():
        print(f"flagsweep, {cache} cache: {seconds / median:.1f} times as fast")


if __name__ == "__main__":
    main()

"""Compares `flagsweep search` with random inputs at the same budget."""

import argparse
import statistics
import tempfile
import tomllib
from pathlib import Path

from harness import HERE, command_line, rows_in, timed

NEEDLES = HERE.parent / "tests/cases/search/needles.toml"
NEEDLE_VARIANTS = {"double_root": "fmad=false", "log_ratio": "use_fast_math"}
HARD = HERE / "search/hard.toml"


def search(arguments: argparse.Namespace, config: Path, kernel: str, *options: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [arguments.flagsweep, "search", config, "--kernel", kernel, "--backend", arguments.backend]
        timed([*command, "--out", folder, *options])
        return rows_in(Path(folder), "search.csv")[0]


def kernels_in(config: Path) -> list[str]:
    return [kernel["name"] for kernel in tomllib.loads(config.read_text())["kernel"]]


def compare_with_random(arguments: argparse.Namespace) -> None:
    print("| Kernel | Variant | Search: ulp | tries | Random: ulp | tries |\n|---|---|--:|--:|--:|--:|")
    cases = [(NEEDLES, kernel, ["--variant", variant]) for kernel, variant in NEEDLE_VARIANTS.items()]
    for config, kernel, chosen in cases + [(HARD, kernel, []) for kernel in kernels_in(HARD)]:
        if arguments.kernel and kernel not in arguments.kernel:
            continue
        cells = []
        for way in ([], ["--random"]):
            options = [*chosen, *way, "--budget", str(arguments.budget), "--seed"]
            lines = [search(arguments, config, kernel, *options, str(seed + 1)) for seed in range(arguments.seeds)]
            # `worst` is the gravest harm's figure, which need not be the largest.
            ulps = [max(float(line["worst"]), float(line["largest_finite"])) for line in lines]
            tries = [int(line["tries"]) for line in lines]
            cells += [f"{statistics.median_low(ulps):.2g}", f"{statistics.median_low(tries):.1e}"]
        print(f"| `{kernel}` | `{lines[0]['variant']}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--budget", type=float, default=10, help="the seconds of each search")
    parser.add_argument("--seeds", type=int, default=1, help="show the median of so many searches")
    parser.add_argument("--kernel", action="append", help="only this one; may be repeated")
    compare_with_random(parser.parse_args())


if __name__ == "__main__":
    main()

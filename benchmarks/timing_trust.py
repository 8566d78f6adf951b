"""Measures how far flagsweep's timings can be trusted, on a GPU."""

import csv
import re
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import HERE, command_line, rows_in, timed

RUNS = 10
TRIALS_A_RUN = 10
ROUNDS = 44000  # about 100 us on an H100 or H200
READS = 30_000_000  # of 16 bytes, at most

CHAIN = "entry = 'chain'\ngrid = 64\nblock = 128\nargs = [{ name = 'y', type = 'f32', shape = 8192, role = 'out' }]"
GATHER = f"""entry = 'gather'
grid = 2048
block = 256
args = [
  {{ name = 'x', type = 'f32', shape = {4 * READS * 101 // 100}, init = '1' }},
  {{ name = 'y', type = 'f32', shape = {2048 * 256}, role = 'out' }},
]"""


def stream(elements: int) -> str:
    return f"""entry = 'stream'
grid = {elements // 256}
block = 256
args = [
  {{ name = 'x', type = 'f32', shape = {elements}, init = '1' }},
  {{ name = 'y', type = 'f32', shape = {elements}, role = 'out' }},
]"""


# By name: the kernel's table, the baseline's rounds and the other variants'.
KERNELS = {
    "chain_short": (CHAIN, ROUNDS // 10, ROUNDS // 10),
    "chain": (CHAIN, ROUNDS, ROUNDS),
    "chain_long": (CHAIN, 9 * ROUNDS, 9 * ROUNDS),
    "stream_short": (stream(1 << 22), 0, 0),
    "stream": (stream(1 << 26), 0, 0),
    "gather": (GATHER, READS, READS),
    "planted_chain": (CHAIN, ROUNDS, ROUNDS * 101 // 100),
}


def write_config(path: Path, names: list[str], trials: int) -> Path:
    tables = []
    for name in names:
        table, baseline, others = KERNELS[name]
        variants = [f"-DTAG={tag + 1} -DROUNDS={others if tag else baseline}" for tag in range(trials + 1)]
        source = HERE / "timing/kernels.cu"
        tables.append(f"[[kernel]]\nname = '{name}'\nsource = '{source}'\nvariants = {variants}\n{table}\n")
    path.write_text("\n".join(tables))
    return path


def fit_gather(binary: Path, scratch: Path) -> None:
    """Gives it the reads that take 100 us on this GPU, and adds a twin with 1% more."""
    reads = READS
    for _ in range(2):
        timed([binary, "run", write_config(scratch / "one.toml", ["gather"], 0), "--fresh", "--out", scratch / "fit"])
        reads = min(round(reads * 100 / float(rows_in(scratch / "fit")[0]["time_us"])), READS)
        KERNELS["gather"] = (GATHER, reads, reads)
    KERNELS["planted_gather"] = (GATHER, reads, reads * 101 // 100)


def nsight_duration_us(binary: Path, name: str, scratch: Path) -> float:
    """The median of the program's first five launches. The clocks are left alone, as flagsweep leaves them."""
    config = write_config(scratch / "one.toml", [name], 0)
    profiler: list[str | Path] = ["ncu", "--clock-control=none", "--metrics=gpu__time_duration.sum", "--csv"]
    profiler += ["--print-units=base", "--kernel-name=regex:chain|stream|gather", "--launch-count=5"]
    _, printed = timed([*profiler, binary, "run", config, "--fresh", "--out", scratch / "profiled"])
    lines = [line for line in printed.splitlines() if "gpu__time_duration.sum" in line]
    return statistics.median(float(cells[-1].replace(",", "")) for cells in csv.reader(lines)) / 1000


def cost_of_a_program_ms(binary: Path, name: str, scratch: Path) -> float:
    """All that the device does for it: loading, determinism runs and timing."""
    config = write_config(scratch / "one.toml", [name], TRIALS_A_RUN)
    _, printed = timed([binary, "run", config, "--fresh", "--profile", "--out", scratch / "cost"])
    phases = re.findall(r"^  (?:loading and running|timing) +([\d.]+) s", printed, re.MULTILINE)
    return 1000 * sum(map(float, phases)) / (TRIALS_A_RUN + 1)


def describe(name: str, rows: list[dict[str, str]]) -> str:
    baselines = [float(row["time_us"]) for row in rows if row["variant"] == rows[0]["variant"]]
    trials = [row for row in rows if row["variant"] != rows[0]["variant"]]
    if any(row["measured_as"] for row in trials):
        raise SystemExit("the variants were not timed apart")
    median = statistics.median(baselines)
    ties = sum(float(row["speedup_low"]) <= 1 <= float(row["speedup_high"]) for row in trials)
    slower = sum(float(row["speedup_high"]) < 1 for row in trials)
    return (
        f"{name:15}{median:9.2f} us, {len(baselines)} runs span {(max(baselines) - min(baselines)) / median:.2%}; "
        f"of {len(trials)} trials {ties} tie, {slower} slower; "
        f"speed-up {statistics.median(float(row['speedup']) for row in trials):.4f}; "
        f"{sum(bool(row['timing_warning']) for row in rows)} rows marked"
    )


def main() -> None:
    binary = command_line(__doc__).parse_args().flagsweep
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        fit_gather(binary, scratch)
        config = write_config(scratch / "all.toml", list(KERNELS), TRIALS_A_RUN)
        rows = defaultdict(list)
        for _ in range(RUNS):
            timed([binary, "run", config, "--backend=gpu", "--fresh", "--out", scratch / "out"])
            for row in rows_in(scratch / "out"):
                rows[row["kernel"]].append(row)
        for name, own in rows.items():
            line = describe(name, own)
            line += f"; {cost_of_a_program_ms(binary, name, scratch):.1f} ms a program"
            if not name.startswith("planted") and shutil.which("ncu"):
                line += f"; Nsight Compute {nsight_duration_us(binary, name, scratch):.2f} us"
            print(line, flush=True)


if __name__ == "__main__":
    main()

"""Sweeps 10,000 and 100,000 variants, and follows the memory of the supervisor, its worker and the GPU."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import command_line, rows_in, timed

SOURCE = """
extern "C" __global__ void divide(float by, const float* x, float* y) {
    y[threadIdx.x] = x[threadIdx.x] / by + 1.0f;
}
"""


def write_config(folder: Path, cases: int) -> Path:
    """Each case has the 32 usual variants."""
    (folder / "divide.cu").write_text(SOURCE)
    config = folder / f"{cases}.toml"
    config.write_text(f"""
[[kernel]]
name = "divide"
source = "divide.cu"
params = {{ by = {list(range(1, cases + 1))} }}
grid = 1
block = 64
args = [
  {{ name = "by", type = "f32", value = "by" }},
  {{ name = "x", type = "f32", shape = 64, init = "uniform(1, 2)" }},
  {{ name = "y", type = "f32", shape = 64, role = "out" }},
]
reference = {{ output = "y", expr = "x / by + 1" }}
""")
    return config


def worker_mib(supervisor: int) -> float | None:
    for process in Path("/proc").glob("[0-9]*"):
        try:
            status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
            if int(status["PPid"]) == supervisor and b"__device" in (process / "cmdline").read_bytes():
                return int(status["VmRSS"].split()[0]) / 1024
        except (OSError, KeyError):
            continue  # it ended meanwhile
    return None


def gpu_mib() -> float:
    if not shutil.which("nvidia-smi"):
        return 0
    return float(timed(["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"])[1])


def sweep(binary: Path, backend: str, config: Path) -> None:
    out = config.with_suffix("")
    start = time.perf_counter()
    arguments = [str(binary), "run", str(config), "--backend", backend, "--out", str(out)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as supervisor:
        samples = []
        sampled = start
        while (ended := os.wait4(supervisor.pid, os.WNOHANG))[0] == 0:
            time.sleep(0.01)
            if time.perf_counter() - sampled > 2:
                sampled = time.perf_counter()
                device = gpu_mib()
                if worker := worker_mib(supervisor.pid):
                    samples.append(f"{worker:.0f}/{device:.0f}")
    seconds = time.perf_counter() - start
    rows = rows_in(out)
    print(
        f"{len(rows)} rows ({sum(row['status'] == 'ok' for row in rows)} ok, "
        f"{sum(not row['measured_as'] for row in rows)} programs loaded) in {seconds:.1f} s: "
        f"{1e6 * seconds / len(rows):.0f} us a row; largest process {ended[2].ru_maxrss / 1024:.0f} MiB\n"
        f"  worker/GPU MiB, every 2 s: {' '.join(samples)}"
    )
    print(f"  report: {timed([binary, 'report', out])[0]:.1f} s", flush=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        timed(
            [options.flagsweep, "run", write_config(scratch, 1), "--backend", options.backend, "--out", scratch / "1"]
        )
        for cases in (313, 3125):
            sweep(options.flagsweep, options.backend, write_config(scratch, cases))


if __name__ == "__main__":
    main()

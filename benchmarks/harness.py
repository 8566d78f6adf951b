"""Runs the flagsweep binary for the benchmarks beside this file."""

import argparse
import csv
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--flagsweep", type=Path, default=HERE.parent / "build/flagsweep", help="the binary")
    return parser


def timed(command: list[str | Path], environment: dict[str, str] | None = None) -> tuple[float, str]:
    """Gives the whole process's wall time, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} ended with status {done.returncode}:\n{done.stdout}")
    return seconds, done.stdout


def rows_in(folder: Path, name: str = "results.csv") -> list[dict[str, str]]:
    with (folder / name).open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))

"""Usage: FLAGSWEEP=build/flagsweep python3 tests/report/html/measure.py ROWS

Prints the size of a made-up run's page, and the median seconds that Chromium takes to load, sort and filter it.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from journals import many_rows, write_journal
from page_case import SEARCH, browser, flagsweep

REPEATS = 5


def measure(folder: Path, rows: int) -> None:
    write_journal(folder, many_rows(rows))
    flagsweep("report", folder)
    print(f"size: {(folder / 'report.html').stat().st_size / 1e6:.2f} MB")
    page = browser()
    steps = {
        "load": lambda: page.open(folder / "report.html"),
        "sort by a number": lambda: page.click(".sheet th button", "rel_l2_err"),
        "sort by a name": lambda: page.click(".sheet th button", "case"),
        "filter": lambda: page.enter(SEARCH, "ftz max_ulp>2"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(REPEATS):
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            page.settle()
            seconds[name].append(time.perf_counter() - start)
    for name, times in seconds.items():
        print(f"{name}: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]))

"""Usage: FLAGSWEEP=build/flagsweep python3 tests/report/html/measure.py ROWS

Prints the size of a made-up run's page, and the median CPU time of the page's thread to load, sort and filter it.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from journals import many_rows, write_journal
from page_case import SEARCH, browser, flagsweep

REPEATS = 5


def thread_time(page):
    """It starts again with each document."""
    metrics = page.call("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def measure(folder, rows):
    write_journal(folder, many_rows(rows))
    flagsweep("report", folder)
    print(f"size: {(folder / 'report.html').stat().st_size / 1e6:.2f} MB")
    page = browser()
    page.call("Performance.enable")
    steps = {
        "load": lambda: page.open(folder / "report.html"),
        "sort by a number": lambda: page.click(".sheet th button", "rel_l2_err"),
        "sort by a name": lambda: page.click(".sheet th button", "case"),
        "filter": lambda: page.enter(SEARCH, "ftz max_ulp>2"),
    }
    seconds = {name: [] for name in steps}
    for _ in range(REPEATS):
        for name, step in steps.items():
            start = 0 if name == "load" else thread_time(page)
            step()
            page.settle()
            seconds[name].append(thread_time(page) - start)
    for name, times in seconds.items():
        print(f"{name}: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]))

"""What the page's tests share: the real binary, one browser, and the checks that every page must pass."""

import atexit
import csv
import functools
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from chromium import PROGRAM, Chromium
from journals import write_journal

ROOT = Path(__file__).resolve().parents[3]
SEARCH = "#table input[type=search]"


def flagsweep(*arguments, folder=None):
    """FLAGSWEEP names the binary. Status 1, for rows that failed, is no failure of the test's."""
    command = [Path(os.environ["FLAGSWEEP"]).resolve(), *arguments]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert finished.returncode in (0, 1), finished.stderr
    return finished.stdout


@functools.cache
def browser():
    if PROGRAM is None:
        is_required = os.environ.get("FLAGSWEEP_REQUIRE_TOOLS") == "1"
        raise (AssertionError if is_required else unittest.SkipTest)("no chromium-headless-shell, and no chromium")
    started = Chromium()
    atexit.register(started.close)
    return started


class PageCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.page = browser()
        self.page.events = []

    def tearDown(self):
        self.assert_page_is_sound()

    def assert_page_is_sound(self):
        self.assertEqual(self.page.problems, [])
        self.assertLessEqual(set(self.page.requests), {(self.folder / "report.html").resolve().as_uri()})
        self.assertNotRegex(self.page.text("main"), r"\b(undefined|null)\b|\[object|NaN×|Infinity")
        self.assertNotIn("NaN", "".join(self.page.each("svg *, .interval *", "node.cloneNode().outerHTML")))

    def open(self, **window):
        if self.page.requests:
            self.assert_page_is_sound()
        self.page.open(self.folder / "report.html", **window)

    def open_rows(self, rows, **run):
        write_journal(self.folder, rows, **run)
        flagsweep("report", self.folder)
        self.open()

    def csv(self, name):
        with (self.folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def table(self):
        """The rows that the table shows, with each cell's unrounded value."""
        keys = self.page.each(".sheet th")
        lines = self.page.each(".sheet tbody tr", "[...node.cells].map(cell => cell.title || cell.textContent)")
        return [dict(zip(keys, line, strict=True)) for line in lines]

    def cells(self, heat_map):
        """The shade and the sign of each cell."""
        return self.page.each(f"{heat_map} .cell", "node.classList[1] + (node.dataset.sign ?? '')")

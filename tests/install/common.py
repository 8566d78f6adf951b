"""What the tests of installing share."""

import csv
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

CHECKOUT = Path(__file__).resolve().parents[2]
FLAGSWEEP = Path(os.environ["FLAGSWEEP"])
BUILD = FLAGSWEEP.parent


def lacking(what):
    raise (AssertionError if os.environ.get("FLAGSWEEP_REQUIRE_TOOLS") == "1" else unittest.SkipTest)(f"no {what}")


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            lacking(program)


def run(*command, status=0, env=None, **options):
    done = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, **options)
    assert done.returncode == status, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


class InScratchFolder(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="flagsweep-test-"))).resolve()
        cls.enterClassContext(mock.patch.dict(os.environ, XDG_CACHE_HOME=str(cls.scratch / ".cache")))

    def folder(self, name):
        (self.scratch / name).mkdir()
        return self.scratch / name

    def check_quickstart(self, *command, cwd):
        """Runs it in `cwd`. The emulator must give the bits that a GPU gave in the sample run."""
        run(*command, "--backend", "emulator", cwd=cwd)
        results = variant_results(cwd / "results/quickstart")
        self.assertGreater(len(results), 100)
        self.assertEqual(results, variant_results(CHECKOUT / "results/sample"))


def variant_results(folder):
    with open(folder / "results.csv", encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "variant"]
    return {(row["case"], row["variant"], row["output"]): (row["status"], row["result_id"]) for row in rows}

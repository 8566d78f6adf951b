"""scripts/slurm-sweep at a site of two clusters, whose commands are stand-ins that keep a log."""

import os
import pathlib
import subprocess
import tempfile
import unittest

SCRIPT = pathlib.Path(__file__).resolve().parents[2] / "scripts/slurm-sweep"

# Each cluster numbers its jobs from 1, and none ever ends.
COMMAND = """#!/bin/bash
echo "${0##*/} $*" >> log
[[ $* == *--clusters=gpu* ]] && cluster=gpu
touch "queue$cluster"
case ${0##*/} in
squeue) cat "queue$cluster" ;;
sbatch)
    [[ $* != *--refuse* ]] || exit 1
    id=$(($(wc -l < "queue$cluster") + 1))
    echo $id >> "queue$cluster"
    echo "$id${cluster:+;$cluster}" ;;
esac
"""


class TwoClusters(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        for name in ("sbatch", "squeue", "scancel"):
            (self.folder / name).write_text(COMMAND)
            (self.folder / name).chmod(0o755)

    def submit(self, *options):
        environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}", "FLAGSWEEP": "/bin/true"}
        command = [SCRIPT, "c.toml", "--shards", "2", "--", *options]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)

    def calls(self, name):
        return [line for line in (self.folder / "log").read_text().splitlines() if line.startswith(name)]

    def test_a_second_submission_is_refused_wherever_it_goes(self):
        self.assertIn("Job 1 on gpu runs 2 shards, and job 2 merges", self.submit("--clusters=gpu").stdout)
        for options in (["--clusters=gpu"], []):
            again = self.submit(*options)
            self.assertEqual(again.returncode, 2)
            self.assertIn("or: scancel --clusters=gpu 1 2\n", again.stderr)

    def test_the_merge_follows_the_array_to_its_cluster(self):
        self.assertEqual(self.submit("--clusters=gpu", "--", "--time=5").returncode, 0)
        self.assertIn("--time=5 --clusters=gpu --dependency=afterany:1 ", self.calls("sbatch")[1])

    def test_the_array_is_cancelled_on_its_own_cluster(self):
        self.assertEqual(self.submit("--clusters=gpu", "--", "--refuse").returncode, 2)
        self.assertEqual(self.calls("scancel"), ["scancel --clusters=gpu 1"])

    def test_a_merge_that_could_not_wait_is_cancelled(self):
        self.assertEqual(self.submit("--", "--clusters=gpu").returncode, 2)
        self.assertEqual(self.calls("scancel"), ["scancel 1", "scancel --clusters=gpu 1"])


if __name__ == "__main__":
    unittest.main()

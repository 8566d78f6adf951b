"""scripts/slurm-sweep against a real Slurm, on the emulator. FLAGSWEEP names the program."""

import csv
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

from cluster import cluster, isolate, output_of, wait_until

SCRIPT = pathlib.Path(__file__).resolve().parents[2] / "scripts/slurm-sweep"
AWKWARD = """it's "50%a" $(touch ran); *"""

SOURCE = """
__global__ void third(const volatile int* spin, float* y) {
    while (*spin) {}
    y[threadIdx.x] = threadIdx.x / 3.0f;
}
"""

KERNEL = """
[[kernel]]
name = '''{name}'''
source = "SOURCE"
entry = "third"
params = {{ n = [4, 8] }}
grid = 1
block = "n"
args = [{{ name = "spin", type = "i32", {spin} }}, {{ name = "y", type = "f32", shape = "n", role = "out" }}]
reference = {{ output = "y", expr = "i / 3" }}
tolerance = {{ max_ulp = {max_ulp} }}
"""


def kernel(name="quick", spin="values = [0]", max_ulp=1):
    return KERNEL.format(name=name, spin=spin, max_ulp=max_ulp)


def job_field(job, name):
    return re.search(rf"\b{name}=(\S*)", output_of("scontrol", "show", "job", job)).group(1)


def rows_in(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as table:
        return [(row["case"], row["variant"], row["status"], row["result_id"]) for row in csv.DictReader(table)]


class SlurmSweep(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(subprocess.run, ["scancel", "--me"], check=True)
        self.folder = pathlib.Path(scratch.name) / AWKWARD
        self.folder.mkdir()
        self.out = self.folder / "results/my sweep"
        os.environ["XDG_CACHE_HOME"] = scratch.name
        self.source = self.folder.parent / "third.cu"  # ptxas cannot read a path with a double quote
        self.source.write_text(SOURCE)
        self.configure(kernel())

    def configure(self, kernels):
        text = "variants = ['']\nrun = { timeout_s = 600 }\n" + kernels.replace("SOURCE", str(self.source))
        (self.folder / "my sweep.toml").write_text(text)

    def script(self, *options):
        command = [SCRIPT, "my sweep.toml", "--backend", "emulator", "--jobs", "1", *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def submit(self, *options):
        """The ids of the array and the merge."""
        submitted = self.script("--shards", "2", *options)
        self.assertEqual(submitted.returncode, 0, submitted.stderr)
        return re.findall(r"[Jj]ob (\d+)", submitted.stdout)

    def status_of(self, merge):
        wait_until(lambda: not output_of("squeue", "--noheader"), "the queue is empty")
        return int(job_field(merge, "ExitCode").split(":")[0])

    def log(self, name):
        return (self.out / f"slurm/{name}.log").read_text()

    def records_of_quick(self):
        journals = [self.out / f"shards/{shard}-of-2/journal.jsonl" for shard in range(2)]
        lines = [path.read_text().splitlines() if path.exists() else [] for path in journals]
        return [[line for line in journal if "quick n=" in line and '"record":"rows"' in line] for journal in lines]

    def test_a_fresh_sweep_survives_its_time_limit_and_preemption(self):
        self.configure(kernel() + kernel("stuck", 'file = "spin.csv"'))
        (self.folder / "spin.csv").write_text("1\n")
        (self.out / "shards").mkdir(parents=True)
        (self.out / "shards/earlier").touch()
        array, merge = self.submit("--fresh")
        wait_until(lambda: all(self.records_of_quick()), "each shard has a row")
        before = self.records_of_quick()

        (self.folder / "spin.csv").write_text("0\n")
        output_of("scancel", "--batch", "--signal=USR1", f"{array}_0")
        wait_until(lambda: job_field(f"{array}_0", "Restarts") == "1", "shard 0 has requeued itself")
        output_of("sbatch", "--partition=urgent", "--cpus-per-task=8", "--output=/dev/null", "--wrap=true")

        self.assertEqual(self.status_of(merge), 0, self.log("merge"))
        self.assertIn("nearly out of time", self.log("shard-0"))
        self.assertIn("DUE TO PREEMPTION", self.log("shard-1"))
        for shard in range(2):
            self.assertIn("attempt 2", self.log(f"shard-{shard}"))
        self.assertEqual(self.records_of_quick(), before)
        self.assertEqual(len(list(self.out.glob("shards-until-*/earlier"))), 1)
        undisturbed = self.folder / "undisturbed"
        output_of(
            os.environ["FLAGSWEEP"], "run", self.folder / "my sweep.toml", "--backend=emulator", "--out", undisturbed
        )
        self.assertEqual(rows_in(self.out), rows_in(undisturbed))

    def test_a_failed_row_and_a_lost_shard_are_reported_and_no_stale_row_is_merged(self):
        self.configure(kernel(AWKWARD, max_ulp=0))
        array, merge = self.submit(
            "--kernel", AWKWARD, "--set=n=5, 2 * 3", "--at-once=1", "--", "--hold", "--comment", AWKWARD, "--"
        )
        self.assertEqual(output_of("squeue", "-h", "-j", array, "-o", "%K %k"), f"0-1%1 {AWKWARD}")
        self.assertNotEqual(job_field(merge, "Reason"), "JobHeldUser")
        second = self.script("--shards", "2")
        self.assertEqual(second.returncode, 2)
        self.assertIn("an earlier submission", second.stderr)
        output_of("scancel", f"{array}_1")
        output_of("scontrol", "release", array)

        self.assertEqual(self.status_of(merge), 1)
        self.assertEqual(job_field(f"{array}_0", "JobState"), "COMPLETED")
        self.assertEqual([row[:3] for row in rows_in(self.out)], [(f"{AWKWARD} n=5", "default", "out_of_tolerance")])
        self.assertIn("shard 1/2 did not finish", self.log("merge"))
        self.assertIn(f"missing: 1 of 1 variant of {AWKWARD} n=6", self.log("merge"))
        self.assertEqual(list(self.folder.parent.rglob("ran")), [])

        self.configure("a slip")
        _, merge = self.submit("--unchecked")
        self.assertEqual(self.status_of(merge), 3)
        self.assertIn("shard 0/2 did not finish (exit status 2)", self.log("merge"))
        self.assertIn("no shard has run", self.log("merge"))

    def test_a_mistake_leaves_nothing_in_the_queue(self):
        for options, cause in [
            ([], "--shards needs a whole number"),
            (["--shards=2", "--shard", "0/2"], "each task gets its own"),
            (["--shards=2", "--set", "m=1"], "no kernel has a param or define 'm'"),
            (["--shards=2", "--out", "a\\b"], "backslash"),
            (["--shards=2", "--", "--partition=none"], "sbatch refused the array"),
            (["--shards=2", "--", "--hold", "--", "--partition=none"], "the array was cancelled"),
        ]:
            with self.subTest(options):
                refused = self.script(*options)
                self.assertEqual(refused.returncode, 2)
                self.assertIn(cause, refused.stderr)
                self.assertEqual(output_of("squeue", "--noheader"), "")


if __name__ == "__main__":
    isolate()
    with cluster():
        if not unittest.main(exit=False, verbosity=2).result.wasSuccessful():
            raise AssertionError("a test failed; the daemons' log is above")

"""A real Slurm of one node, with its own config, key and state in a temporary folder."""

import contextlib
import fcntl
import os
import pathlib
import pwd
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time

SKIPPED = 77  # to CTest
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "unshare")

CONFIG = """\
ClusterName=flagsweep
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
JobRequeue=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=usual Nodes=node PriorityTier=1 Default=YES
PartitionName=urgent Nodes=node PriorityTier=2
"""


def isolate():
    """Starts this program again in namespaces of its own.

    Their only network is loopback, so the daemons can be reached from nowhere else and meet no other Slurm's
    ports, and every process in them ends with this one.
    """
    os.environ["PATH"] += ":/usr/sbin"
    if os.getpid() == 1:
        return bring_up_loopback()
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        skip(f"not installed: {', '.join(missing)}")
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare += ["--map-current-user", "--keep-caps"]
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        skip("this user may not make namespaces")
    os.execvp("unshare", [*unshare, sys.executable, "-B", *sys.argv])


def skip(reason):
    print(f"Slurm is not tested: {reason}")
    sys.exit(1 if os.environ.get("FLAGSWEEP_REQUIRE_TOOLS") == "1" else SKIPPED)


def bring_up_loopback():
    set_flags, set_address, up = 0x8914, 0x8916, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
        # With 127.0.0.1 alone, getaddrinfo takes the machine to have no IPv4.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(handle, set_address, second)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            queue = output_of("squeue", "--states=all", "--format=%i %T %r")
            raise TimeoutError(f"waited {seconds} s until {what}\n{queue}")
        time.sleep(0.1)


@contextlib.contextmanager
def daemon(log, *command):
    with log.open("a") as stream, subprocess.Popen(command, stdout=stream, stderr=stream) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def cluster():
    """Points Slurm's commands at the new cluster, and gives the path of its daemons' log."""
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="flagsweep-slurm-")))
        folder.chmod(0o711)  # munged insists that all can reach its socket
        for name in ("state", "spool"):
            (folder / name).mkdir()
        key = folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, user=pwd.getpwuid(os.getuid()).pw_name))
        for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH", "SQUEUE", "SCANCEL"))]:
            del os.environ[name]
        os.environ["SLURM_CONF"] = str(folder / "slurm.conf")

        log = folder / "daemons.log"
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(daemon(log, "munged", "--foreground", f"--socket={folder}/munge.socket", *files))
        try:
            wait_until((folder / "munge.socket").exists, "munged listens", 20)
            stack.enter_context(daemon(log, "slurmctld", "-D", "-c", "-i"))
            wait_until(lambda: "Running as primary" in log.read_text(), "slurmctld runs", 20)
            stack.enter_context(daemon(log, "slurmd", "-D", "-N", "node"))
            wait_until(lambda: output_of("sinfo", "-h", "-p", "usual", "-o", "%t") == "idle", "the node is up", 20)
            yield log
        except Exception:
            print(log.read_text(), file=sys.stderr)
            raise

"""The wheel: built from a git URL, and used in a new environment outside the checkout, with no toolkit in sight."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

# An empty folder covers each toolkit, in a mount namespace of the test's own.
HIDE_TOOLKITS = (
    """for d in /usr/local/cuda* /opt/cuda; do [ ! -d "$d" ] || mount -t tmpfs none "$d"; done; exec "$@" """
)
BARE = ["unshare", "--map-root-user", "--mount", "sh", "-ec", HIDE_TOOLKITS, "sh"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """FLAGSWEEP_WHEEL names one that is built already."""
    if "FLAGSWEEP_WHEEL" in os.environ:
        return Path(os.environ["FLAGSWEEP_WHEEL"]).resolve()
    folder = tmp_path_factory.mktemp("wheel")
    origin = folder / "origin.git"
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    run(*git, "init", "--bare", origin)
    for command in (["add", "--all", "--", ".", ":(exclude,glob).*/**"], ["commit", "--no-verify", "-m", "Test"]):
        run(*git, "--git-dir", origin, "--work-tree", ROOT, *command, cwd=ROOT)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, f"git+{origin.as_uri()}")
    (built,) = folder.glob("flagsweep-*.whl")
    return built


def test_it_needs_only_the_c_and_cpp_runtimes(wheel):
    audit = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))
    assert audit["overall_tag"].startswith("manylinux_") and not audit["external_libs"]


def test_it_runs_all_three_frameworks_and_the_command(wheel, tmp_path):
    if subprocess.run([*BARE, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs = tmp_path / "env/bin"
    run(programs / "pip", "install", "--no-compile", f"{wheel}[numba]", "triton==3.9.0", "cupy-cuda13x==14.3.0")
    bare = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}}
    assert "site-packages/nvidia/cu13/lib" in run(*BARE, programs / "flagsweep", "doctor", **bare)
    (shared,) = tmp_path.glob("env/lib/*/site-packages/flagsweep/_prefix/share/flagsweep")
    assert (shared.parents[2] / "py.typed").exists()
    run(*BARE, programs / "flagsweep", "run", shared / "configs/paper_dot.toml", **bare)
    for example, expected in (
        ("numba_matmul", ["fmad=false gives exactly the bits", "pass B.T"]),
        ("triton_softmax", ["default is within tolerance"]),
        ("cupy_subnormals", ["default is within tolerance", "CuPy always adds -ftz=true"]),
    ):
        printed = run(*BARE, programs / "python", shared / f"examples/{example}.py", **bare)
        assert all(text in printed for text in expected), printed

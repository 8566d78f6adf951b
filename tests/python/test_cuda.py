"""`sweep` on CUDA text, and what a `Result` offers."""

import csv
import gc
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from helpers import ROOT, column, line_of, uniform

import flagsweep
from flagsweep import _flags, _program, _tables

WAVE = """
__global__ void wave(int n, float gain, const float* t, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float level = expf(-1e-5f * t[i]);
    float phase = sinf(t[i]);  // the large angle
    y[i] = gain * level + phase;
}
"""
COPY = "template <class T> __global__ void copy(const T* x, T* y) { y[threadIdx.x] = x[threadIdx.x]; }"
T = uniform(64, 1000, 2000)


def true_wave(gain, t):
    return {"y": gain * np.exp(np.float32(-1e-5) * t.astype(np.float64)) + np.sin(t.astype(np.float64))}


def sweep_wave(**changes):
    args = {"n": 64, "gain": 3, "t": T, "y": flagsweep.out(64, np.float32)} | changes.pop("args", {})
    usual = {"grid": 2, "block": 32, "reference": true_wave, "variants": ["", "-use_fast_math"]}
    args = {name: value for name, value in args.items() if value is not ...}
    return flagsweep.sweep(WAVE, args=args, **usual | {"tolerance": {"rel_l2_err": 1e-6}} | changes)


def copied(x, ctype="float", y=None, **more):
    args = {"x": x, "y": y or flagsweep.out(x.shape, x.dtype)}
    return flagsweep.sweep(COPY, name=f"copy<{ctype}>", grid=1, block=12, args=args, variants=[""], **more)


@pytest.fixture(scope="module")
def wave():
    return sweep_wave()


def test_rows_have_real_types_and_the_errors_of_the_outputs(wave):
    row = wave.rows[1]
    assert (row["variant"], row["status"], row["ftz"]) == ("use_fast_math", "out_of_tolerance", True)
    assert type(row["diff_count"]) is int and type(wave.rows[0]["diff_max_ulp"]) is float and row["measured_as"] is None
    truth = true_wave(3, T)["y"]
    output = wave.output("y", "use_fast_math")
    assert output.dtype == np.float32
    assert row["rel_l2_err"] == pytest.approx(np.linalg.norm(output - truth) / np.linalg.norm(truth), rel=1e-9)
    assert np.array_equal(output, wave.output("y", "--use_fast_math -ftz=1"))
    frame = wave.to_pandas()
    with open(wave.folder / "results.csv") as table:
        assert list(frame.columns) == next(csv.reader(table))
    assert frame["rel_l2_err"][1] == row["rel_l2_err"] and frame["time_us"].dtype == np.float64


def test_check_fails_with_the_reason_first(wave):
    wave.check()
    with pytest.raises(AssertionError, match=r"^wave: use_fast_math fails in y: rel_l2_err is .* limit of 1e-06"):
        wave.check("-use_fast_math")
    with pytest.raises(flagsweep.InputError, match="no variant 'ftz=true'; the run has 'default', 'use_fast_math'"):
        wave.check("ftz=true")
    assert "use_fast_math fails" in wave._repr_html_()


def test_check_without_a_tolerance_passes_neither_other_bits_nor_a_wrong_baseline():
    result = sweep_wave(tolerance=None)
    result.check()
    with pytest.raises(AssertionError, match="no tolerance"):
        result.check("use_fast_math")
    with pytest.raises(AssertionError, match="in doubt"):
        sweep_wave(tolerance=None, reference=T).check()


def test_a_bug_fails_the_check_and_advice_is_in_pythons_terms():
    result = sweep_wave(grid=1, tolerance=None, reference=None)
    with pytest.raises(AssertionError, match=r"(?s)has a bug.*unwritten_output.*flagsweep\.inout"):
        result.check("use_fast_math")


def test_studies_name_lines_of_this_file(wave):
    (blamed,) = wave.blame("use_fast_math").rows
    assert (blamed["file"], blamed["line"]) == (__file__, line_of(__file__, "// the large" + " angle"))
    traced = max(wave.trace("use_fast_math").rows, key=lambda row: row["error_share"] or 0)
    assert traced["line"] == blamed["line"] and "sinf" in traced["source"]
    found = wave.search("use_fast_math", tries=256)
    assert found.rows[0]["variant"] == "use_fast_math"
    assert T.min() <= found.inputs["t"].min() and found.inputs["t"].max() <= T.max()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"t": T.astype(np.float64)}, r"\('t'\) is a buffer of f64, but kernel 'wave' takes 'float const\*'"),
        ({"gain": ...}, "argument 'gain' is missing"),
        ({"bias": 1.0}, "argument 'bias' is not one of its parameters"),
        ({"n": 1.5}, "argument 'n': the kernel takes int32"),
        ({"n": 2**40}, "argument 'n': .*out of bounds"),
        ({"gain": 1e300}, "argument 'gain': overflow"),
        ({"t": [1.0, 2.0]}, "argument 't' is a list"),
        ({"t": np.array(["a"])}, "argument 't': a kernel cannot take"),
        ({"t": T[:0]}, "argument 't': its shape"),
        ({"y": T}, "no argument is an output"),
        ({"t": flagsweep.array(T, range=(2, 1))}, "argument 't': "),
        ({"y": flagsweep.out(65, np.float32)}, r"the reference for 'y' has shape \(64,\), and not \(65,\)"),
    ],
)
def test_a_mistake_names_its_argument(args, message):
    with pytest.raises(flagsweep.ArgumentError, match=message):
        sweep_wave(args=args)


@pytest.mark.slow
def test_other_mistakes_name_their_parameter():
    with pytest.raises(flagsweep.InputError, match="^tolerance: .*rel_l2_err"):
        sweep_wave(tolerance={"rel_l2_error": 1})
    with pytest.raises(flagsweep.InputError, match="^variants: .*fmadd"):
        sweep_wave(variants=["", "-fmadd=false"])
    with pytest.raises(flagsweep.CompileError, match="undeclared_name"):
        args = {"y": flagsweep.out(1, np.float32)}
        flagsweep.sweep("__global__ void k(float* y) { undeclared_name; }", name="k", grid=1, block=1, args=args)


def test_arguments_go_by_name_whatever_their_order(wave):
    args = {"y": flagsweep.out(64, np.float32), "t": T, "gain": np.float32(3), "n": np.int32(64)}
    result = flagsweep.sweep(WAVE, grid=2, block=32, args=args, variants=[""], reference="promote")
    assert result.rows[0]["result_id"] == wave.rows[0]["result_id"]


@pytest.mark.slow
def test_any_order_or_strides_reach_the_kernel_row_major():
    x = uniform((6, 8))
    for view in (np.asfortranarray(x[:3, :4]), x[::-2, 1::2].astype(">f4"), np.broadcast_to(x[0, :4], (3, 4))):
        assert np.array_equal(copied(view).output("y"), view)
    by_column = copied(flagsweep.array(x[:3, :4], order="F"), y=flagsweep.out(12, np.float32))
    assert np.array_equal(by_column.output("y"), x[:3, :4].ravel("F"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "ctype"),
    [(ml_dtypes.bfloat16, "__nv_bfloat16"), (ml_dtypes.float8_e5m2, "unsigned char"), (np.complex64, "float2")],
)
def test_a_type_comes_back_as_it_went(dtype, ctype):
    x = uniform(12, -4, 4, dtype) * (1 + 2j if dtype is np.complex64 else dtype(1))
    args = {"x": x, "y": flagsweep.out(12, dtype)}
    source = "#include <cuda_bf16.h>\n" * ("bfloat" in ctype) + COPY
    result = flagsweep.sweep(source, name=f"copy<{ctype}>", grid=1, block=12, args=args, variants=[""], reference=x)
    assert result.rows[0]["max_abs_err"] == 0
    assert result.output("y").dtype == dtype and result.output("y").tobytes() == x.tobytes()
    if dtype is not np.complex64:
        assert flagsweep.load(result.folder).output("y").dtype == dtype


@pytest.mark.slow
def test_structs_symbols_null_pointers_and_one_buffer_passed_twice():
    source = """
    struct Point { float x; short cell; };
    struct Step { double size; int count; };
    __constant__ float weights[2];
    __global__ void k(Point* p, Step step, const float* a, float* b, const float* none, unsigned long long big) {
        p[threadIdx.x].x += step.size * step.count * weights[1];
        b[threadIdx.x] = 2;
        b[threadIdx.x] = a[threadIdx.x] + (none == nullptr) + (big == ~0ull);
    }"""
    points = np.array([(1, 7), (2, 8)], np.dtype([("x", "f4"), ("cell", "i2")], align=True))
    step = np.array((0.5, 4), np.dtype([("size", "f8"), ("count", "i4")], align=True))[()]
    both = flagsweep.inout(np.zeros(2, np.float32))
    args = {"p": flagsweep.inout(points), "step": step, "a": both, "b": both, "none": None, "big": 2**64 - 1}
    result = flagsweep.sweep(source, grid=1, block=2, args=args, symbols={"weights": np.float32([0, 3])}, variants=[""])
    assert [result.output(name).tolist() for name in ("p.x", "p.cell", "a")] == [[7, 8], [7, 8], [4, 4]]
    assert points["x"].tolist() == [1, 2]


@pytest.mark.slow
def test_run_and_load_give_the_same_rows(tmp_path, wave):
    result = flagsweep.run(wave.folder / "sweep.toml", out=tmp_path / "again")
    assert column(result, "rel_l2_err") == column(wave, "rel_l2_err")
    subprocess.run([os.environ["FLAGSWEEP"], "report", result.folder, "--decimal-comma"], check=True)
    loaded = flagsweep.load(result.folder)
    assert loaded.rows == result.rows and np.array_equal(loaded.output("y"), wave.output("y"))
    assert loaded.trace().answered
    with pytest.raises(flagsweep.InputError, match="no results.csv"):
        flagsweep.load(tmp_path)


def test_folders_of_others_are_safe_and_temporary_ones_go(tmp_path):
    (tmp_path / "sweep.toml").write_text("mine")
    with pytest.raises(flagsweep.InputError, match="choose another folder"):
        sweep_wave(out=tmp_path)
    folder = sweep_wave().folder
    gc.collect()
    assert (tmp_path / "sweep.toml").read_text() == "mine" and not folder.exists()


def test_flags_are_read_as_the_program_reads_them(tmp_path):
    lines = _flags.every_combination(_flags.Flags())
    words = ["-use_fast_math", "--fmad=0", "-ftz true", "-ftz=false", "-prec-div=1", "--prec-sqrt=false", "fmad=true"]
    random = np.random.default_rng(5)
    spelled = [" ".join(random.choice(words, 3)) for _ in range(20)]
    (tmp_path / "k.cu").write_text("__global__ void k() {}")
    kernels = (
        f'[[kernel]]\nname = "k{at}"\nentry = "k"\nsource = "k.cu"\ngrid = 1\nblock = 1\nvariants = ["{line}"]\n'
        'args = [{ name = "y", type = "f32", shape = 1, role = "out" }]\nlaunch = [{ args = [] }]\n'
        for at, line in enumerate(spelled)
    )
    (tmp_path / "k.toml").write_text("".join(kernels))
    for line, row in zip(spelled, flagsweep.run(tmp_path / "k.toml").rows, strict=True):
        assert _flags.split(line) == (_flags.Flags(*(row[name] for name in _flags.NAMES)), ""), line
    assert len({_flags.split(line) for line in lines}) == 32 and lines[0] == ""


def test_text_that_looks_like_a_number_stays_text():
    cells = ["'1e5", "1e5", "'-inf", "inf", "", "'true", "false", "'-Dx"]
    assert [_tables.typed("kernel", cell) for cell in cells] == [
        "1e5",
        1e5,
        -np.inf,
        np.inf,
        None,
        "true",
        False,
        "-Dx",
    ]


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_there_is_a_bar_and_ctrl_c_stops_the_workers():
    script = """if True:
        import flagsweep, numpy as np
        source = "__global__ void k(volatile int* y) { while (SPINS && *y == 0); }"
        args = {"y": flagsweep.inout(np.zeros(1, np.int32))}
        flagsweep.sweep(source, name="k", grid=1, block=1, args=args, variants=["-DSPINS=0", "-DSPINS=1"],
                        backend="emulator", progress=True)
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, cwd=ROOT / "tests") as python:
        shown = b""
        while b"1/2" not in shown:
            shown += (piece := python.stderr.read1())
            assert piece, shown.decode()
        workers = descendants(python.pid)
        python.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in python.communicate(timeout=20)[1]
    deadline = time.monotonic() + 10
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert len(workers) >= 2 and not any(map(is_alive, workers))


def test_lines_of_waiting_are_no_remarks():
    lines = ["[1 s] reading the source\n", "note: kept\n", "[12 s] plan\n"]
    assert _program.follow(lines, False) == ["note: kept"]

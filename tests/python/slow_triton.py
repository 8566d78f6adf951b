"""Triton kernels, compiled by the real Triton."""

import runpy

import numpy as np
import pytest
from helpers import column, line_of, require, uniform

import flagsweep

triton = require("triton")
import triton.language as tl  # noqa: E402
from triton.language.extra import libdevice  # noqa: E402


@triton.jit
def softmax(y, x, row_step, column_step, n, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * row_step + columns * column_step, mask=columns < n, other=-float("inf"))
    powers = tl.exp(values - tl.max(values))
    total = tl.sum(powers)  # in the library
    tl.store(y + row * n + columns, powers / total, mask=columns < n)


def true_softmax(x):
    powers = np.exp(x.astype(np.float64))
    return powers / powers.sum(axis=1, keepdims=True)


def sweep_softmax(x, **more):
    args = {"y": flagsweep.out(x.shape, x.dtype), "x": x, "n": x.shape[1], "BLOCK": 256, "num_warps": 2}
    args |= {"row_step": x.strides[0] // 4, "column_step": x.strides[1] // 4} | more.pop("args", {})
    return flagsweep.sweep(
        softmax, grid=lambda meta: (len(x),), args=args, reference=true_softmax, tolerance={"rel_l2_err": 1e-6}, **more
    )


def test_softmax_under_tritons_options():
    result = sweep_softmax(uniform((4, 200), -5, 5))
    labels = ["default", "fmad=false", "enable_reflect_ftz=False", "fmad=false enable_reflect_ftz=False"]
    assert column(result, "status") == dict.fromkeys(labels, "ok")
    assert column(result, "compile_with")["fmad=false"] == "kernel[grid](..., enable_fp_fusion=False)"
    result.check("enable_fp_fusion=False")
    result.check("-fmad=false enable_reflect_ftz=False")
    traced = result.trace().rows
    assert {row["file"] for row in traced} == {__file__}
    assert any(row["line"] == line_of(__file__, "# in the" + " library") and row["error_share"] > 0 for row in traced)


def test_the_kernel_finds_an_array_at_its_own_strides():
    whole = uniform((8, 100), -5, 5)
    for view in (np.asfortranarray(whole), whole[::2, 3:50], whole[::-1, ::-3]):
        sweep_softmax(view, variants=[""]).check()


def test_a_flag_that_triton_lacks_is_never_run_as_another(monkeypatch):
    result = sweep_softmax(uniform((1, 8)), variants=["", "-use_fast_math", "-ftz=true", "-prec-div=false"])
    assert [row["status"] for row in result.rows] == ["ok"] + ["unsupported"] * 3
    assert "Triton has no such option" in result.rows[1]["message"]
    with pytest.raises(flagsweep.InputError, match="num_warps cannot be a variant"):
        sweep_softmax(uniform((1, 8)), variants=["", "num_warps=8"])
    monkeypatch.setattr("flagsweep._triton.VARIABLE", ["enable_magic"])
    with pytest.raises(flagsweep.FrameworkError, match="has no option enable_magic"):
        sweep_softmax(uniform((1, 8)), variants=["", "enable_magic=True"])


def test_mistakes():
    with pytest.raises(flagsweep.ArgumentError, match="argument 'm' is not one of its parameters"):
        sweep_softmax(uniform((1, 8)), args={"m": 1})
    with pytest.raises(flagsweep.CompileError, match="power of 2"):
        sweep_softmax(uniform((1, 8)), args={"BLOCK": 100})
    with pytest.raises(AssertionError, match=r"(?s)out_of_bounds at .*slow_triton.py.*mask of tl.load"):
        sweep_softmax(uniform((1, 8)), args={"n": 9}, variants=[""]).check()


@triton.heuristics({"BLOCK": lambda args: args["x"].size})
@triton.jit
def residue(x, y, scale, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    a = tl.load(x + i)
    rest = a * a - tl.load(x + BLOCK - 1 - i)  # fused
    tl.store(y + i, rest)
    tl.store(y + BLOCK + i, libdevice.log(a * scale))


def test_fusion_and_flushing_take_effect_and_blame_finds_the_line():
    x = uniform(128, 1, 2)
    args = {"x": x, "y": flagsweep.out((2, 128), np.float32), "scale": 1e-40}
    result = flagsweep.sweep(residue, grid=1, args=args, variants=["", "-fmad=false", "enable_reflect_ftz=False"])
    assert np.array_equal(result.output("y", "-fmad=false")[0], x * x - x[::-1])
    assert not np.array_equal(result.output("y")[0], x * x - x[::-1])
    assert np.allclose(result.output("y", "enable_reflect_ftz=False")[1], np.log(x * np.float32(1e-40)))
    assert len(set(column(result, "code_id").values())) == 3
    (blamed,) = result.blame("fmad=false").rows
    assert (blamed["line"], blamed["edit"]) == (
        line_of(__file__, "# fu" + "sed"),
        "write tl.fma(a, b, c) for a * b + c",
    )


@triton.jit
def product(a, b, c, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))


def test_the_precision_of_a_dot_is_a_variant():
    a, b = uniform((2, 64, 64))
    args = {"a": a, "b": b, "c": flagsweep.out((64, 64), np.float32), "N": 64}
    variants = ["fp32_default=ieee", ""]
    result = flagsweep.sweep(product, grid=1, args=args, variants=variants, arch=80, reference=a.astype(float) @ b)
    exact, tf32 = column(result, "rel_l2_err").values()
    assert exact < 1e-6 and 1e-5 < tf32 < 1e-2


def test_a_copy_of_a_kernel_is_traced_in_its_own_file(tmp_path):
    text = (
        "import triton\nimport triton.language as tl\n\n@triton.jit\ndef third(y, x):\n"
        "    tl.store(y + tl.arange(0, 64), tl.load(x + tl.arange(0, 64)) * 0.3)\n"
    )
    args = {"y": flagsweep.out(64, np.float32), "x": uniform(64, 1, 2)}
    for file in (tmp_path / "first.py", tmp_path / "second.py"):
        file.write_text(text)
        result = flagsweep.sweep(runpy.run_path(str(file))["third"], grid=1, args=args, variants=[""])
        assert {row["file"] for row in result.trace().rows} == {str(file)}

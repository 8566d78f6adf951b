"""Made-up runs, for what no real kernel gives on demand: timings, suspect ones too, odd text and sheer size."""

import itertools
import json
import random

DEFAULT_FLAGS = {"fmad": True, "prec_div": True, "prec_sqrt": True, "ftz": False, "fast_intrinsics": False}


def row(variant, error=1e-7, speedup=1.0, margin=0.02, **fields):
    """A timed row of the case "k n=1". `variant` names the flags that are not at their defaults."""
    changed = [word.split("=")[0] for word in variant.split()]
    is_baseline = variant == "default"
    margin = 0 if is_baseline else margin
    return {
        "kernel": "k", "case": "k n=1", "output": "y", "variant": variant,
        "flags": {name: value != (name in changed) for name, value in DEFAULT_FLAGS.items()},
        "compile_with": f"nvcc {variant}", "backend": "gpu", "device": "Made-up GPU",
        "status": "ok", "message": "", "code_id": f"c {variant}", "result_id": f"r {error}",
        "deterministic": True, "reference": "formula", "measured_as": "",
        "error": errors(error),
        "difference": {"count": 0, "max_ulp": 0} if is_baseline else {"count": 5, "max_ulp": 3},
        "timing": {"median_us": 100 / speedup, "noise": 0.01, "samples": 15},
        "speedup": {"ratio": speedup, "low": speedup - margin, "high": speedup + margin},
        "axes": [], "elements": 100, "has_tolerance": True, "diagnoses": [], "operations": {}, "inputs": "",
    } | fields  # fmt: skip


def errors(size, **fields):
    return {
        "rel_l2_err": size, "max_abs_err": size * 3, "max_rel_err": size * 7,
        "max_ulp": size * 2e7, "mean_ulp": size * 3e6, "ulp_histogram": [10, 80, 0, 10],
        "nonfinite_mismatches": 0, "beyond_element_tolerance": 0,
    } | fields  # fmt: skip


def failed(variant, status, message, **fields):
    measured = ("error", "difference", "timing", "speedup", "deterministic")
    whole = row(variant, status=status, message=message, result_id="", **fields)
    return {name: value for name, value in whole.items() if name not in measured}


def many_rows(count):
    """Cases of 32 variants, in which no two rows share an error or a time: the largest page for that count."""
    draw = random.Random(1).uniform
    settings = [f"{name}={str(not value).lower()}" for name, value in DEFAULT_FLAGS.items()]
    variants = [" ".join(some) or "default" for size in range(6) for some in itertools.combinations(settings, size)]
    for index in range(count):
        case, variant = index // len(variants), variants[index % len(variants)]
        names = {"kernel": f"k{case // 100}", "case": f"k{case // 100} n={case}", "axes": [["param.n", str(case)]]}
        speedup = 1.0 if variant == "default" else draw(0.7, 1.5)
        yield row(variant, 10 ** draw(-8, -4), speedup, flops=2e6 * (case + 1), bytes=1e6, **names)


def write_journal(folder, rows, pending=0, **run_fields):
    lines = [{"record": "rows", "key": f"k{index}", "rows": [each]} for index, each in enumerate(rows)]
    run = {
        "record": "run", "started": "2026-01-02T03:04:05Z", "config_path": "made_up.toml", "config_text": "",
        "settings": [], "environment": [["backend", "gpu"], ["device", "Made-up GPU"]],
        "keys": [f"k{index}" for index in range(len(lines) + pending)],
    } | run_fields  # fmt: skip
    with (folder / "journal.jsonl").open("w") as journal:
        journal.writelines(json.dumps({"format": 1} | line) + "\n" for line in [run, *lines])

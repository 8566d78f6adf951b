"""What the tests of the Python package share."""

import os
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def line_of(file, marker):
    """The number of the only line that ends in the marker."""
    lines = Path(file).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(marker))
    return number


def uniform(shape, low=0.0, high=1.0, dtype=np.float32, seed=1):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def column(result, name):
    return {row["variant"]: row[name] for row in result.rows}


def require(module):
    if os.environ.get("FLAGSWEEP_REQUIRE_TOOLS") == "1":
        return __import__(module)
    return pytest.importorskip(module)

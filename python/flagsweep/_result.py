"""A finished run, and the studies that go on from it."""

import functools
import html
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _flags
from ._arguments import BITS, TYPES, dtype_of
from ._case import Placement, no_preparation
from ._errors import InputError
from ._folder import Folder, PathLike
from ._program import Outcome, call
from ._tables import Row, data_frame, read_journal, read_table

if TYPE_CHECKING:
    import pandas

Backend = Literal["auto", "gpu", "emulator"]
CONFIG = "sweep.toml"  # in the folder of a `sweep`
SMALL_FLOATS = {TYPES[name]: name for name in BITS}


@dataclass
class Origin:
    """How to put further questions about a run to the program."""

    config: str
    cwd: Path
    backend: str = "auto"
    settings: list[str] = field(default_factory=list)
    spell: Callable[[str], str] = str
    prepare: Callable[[str, str, str], None] = no_preparation
    placements: Mapping[str, Placement] = field(default_factory=dict)
    progress: bool | None = None


def options(**values: object) -> list[str]:
    """With `=`, since a variant's value may start with a dash."""
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def as_html(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


class Study:
    """What `blame`, `trace` or `search` found. Printing it shows `text`."""

    text: str
    """As the program prints it."""
    rows: list[Row]
    """This study's rows of `blame.csv`, `trace.csv` or `search.csv`."""
    answered: bool
    """False if a case could not be explained, traced or searched. `text` says why."""

    def __init__(self, outcome: Outcome, rows: list[Row]) -> None:
        self.text, self.rows, self.answered = outcome.text, rows, outcome.passed

    def to_pandas(self) -> "pandas.DataFrame":
        """`rows` as a DataFrame."""
        return data_frame(self.rows)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_html(self.text)


class Search(Study):
    """What `search` found."""

    inputs: dict[str, NDArray[Any]]
    """The worst inputs, by argument, for the arrays that were varied."""

    def __init__(self, outcome: Outcome, rows: list[Row], inputs: dict[str, NDArray[Any]]) -> None:
        super().__init__(outcome, rows)
        self.inputs = inputs


class Result:
    """A run's tables and outputs. `sweep`, `run` and `load` make it.

    A `variant` is a label from `rows`, or options in any usual spelling. "" is the baseline.
    """

    folder: Path
    """The output folder, with `report.html`. A temporary one goes when the result does."""
    rows: list[Row]
    """`results.csv`: a dict for each case, variant and output. What was not measured is None."""
    summary: list[Row]
    """`summary.csv`: each variant's `verdict`, worst error and speed."""
    diagnoses: list[Row]
    """`diagnoses.csv`: bugs and other causes that are no flag, with their `file` and `line`."""
    attribution: list[Row]
    """`attribution.csv`: what each flag changed."""
    notes: list[str]
    """What the program remarked on while it ran."""

    def __init__(self, folder: Folder, origin: Origin, notes: Sequence[str] = ()) -> None:
        self._folder = folder
        self._origin = origin
        self.folder = folder.path
        self.notes = [note for note in notes if note.startswith(("note:", "warning:"))]
        self.rows, self.summary, self.diagnoses, self.attribution = (
            read_table(self.folder / f"{name}.csv") for name in ("results", "summary", "diagnoses", "attribution")
        )

    def to_pandas(self) -> "pandas.DataFrame":
        """`rows` as a DataFrame."""
        return data_frame(self.rows)

    def output(self, name: str, variant: str = "", *, case: str | None = None) -> NDArray[Any]:
        """What the variant left in an output. `case` chooses among several, by the column of that name."""
        label = self._label(variant, must_exist=True)
        rows = self._having(self._having(self.rows, "output", name), "variant", label)
        rows = rows if case is None else self._having(rows, "case", case)
        if len(rows) > 1:
            raise InputError(f"give case=, one of {', '.join(repr(row['case']) for row in rows)}")
        row = rows[0]
        if row["result_id"] is None:
            raise InputError(f"{row['variant']} gave no {name!r}: {row['status']}: {row['message']}")
        path = self.folder / "outputs" / f"{row['result_id']}.npy"
        if not path.exists():
            raise InputError(f"{self.folder} has no outputs, since its run was made without --save-outputs")
        return self._array(name, path, self._types.get((row["case"], name)))

    def explain(self, *, all: bool = False) -> str:
        """What changed the results and what to do, in plain words. With `all`, every finding in full."""
        return call("explain", self.folder, *["--all"] * all).text

    def check(self, variant: str = "") -> None:
        """Raises AssertionError with the explanation, unless the variant passes and has no bug.

        To pass, it must be within the tolerance, or give the bits of a baseline that is not plainly wrong.
        After a failure the folder is kept, for its report.
        """
        __tracebackhide__ = True  # pytest then shows the test's own line
        outcome = call("explain", self.folder, *options(check=self._label(variant, must_exist=True)))
        if not outcome.passed:
            self._folder.keep()
            raise AssertionError(f"{outcome.text}{self.folder / 'report.html'}")

    def blame(self, variant: str, *, kernel: str | None = None) -> Study:
        """The fewest source lines that must be compiled as in the baseline to mend the variant."""
        return Study(*self._study("blame", variant, kernel, backend=self._origin.backend))

    def trace(self, variant: str = "", *, kernel: str | None = None) -> Study:
        """Each source line's share of the rounding error, and where NaNs begin. It runs on the emulator."""
        return Study(*self._study("trace", variant, kernel))

    def search(
        self,
        variant: str | None = None,
        *,
        metric: str | None = None,
        budget: float | None = None,
        tries: int | None = None,
        seed: int | None = None,
        kernel: str | None = None,
    ) -> Search:
        """The inputs that the variant hurts most, or each variant if none is named.

        It maximises `metric`, by default `diff_max_ulp`, for `budget` seconds or so many `tries`. An input stays
        between its least and greatest value, unless `flagsweep.array` gave it a `range`.
        """
        worst = self.folder / "worst.toml"
        worst.unlink(missing_ok=True)  # an earlier search's must not pass for this one's
        limits = {"metric": metric, "budget": budget, "tries": tries, "seed": seed}
        outcome, rows = self._study("search", variant, kernel, backend=self._origin.backend, **limits)
        arguments = tomllib.loads(worst.read_text(encoding="utf-8"))["kernel"][0]["args"] if worst.exists() else []
        inputs = {
            each["name"]: self._array(each["name"], self.folder / each["file"], each.get("type"))
            for each in arguments
            if each.get("file", "").startswith("worst-")
        }
        return Search(outcome, rows, inputs)

    def __str__(self) -> str:
        return self.explain()

    def __repr__(self) -> str:
        return f"<flagsweep.Result: {len(self.rows)} rows in {self.folder}>"

    def _repr_html_(self) -> str:
        return as_html(self.explain())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.explain())

    def _having(self, rows: list[Row], column: str, value: str) -> list[Row]:
        if found := [row for row in rows if row[column] == value]:
            return found
        known = dict.fromkeys(repr(row[column]) for row in rows)
        raise InputError(f"there is no {column} {value!r}; the run has {', '.join(known)}")

    def _label(self, variant: str, *, must_exist: bool = False) -> str:
        labels = list(dict.fromkeys(row["variant"] for row in self.rows))
        if variant in labels:
            return variant
        if labels and variant.strip() in ("", "default"):
            return str(labels[0])
        line = self._origin.spell(variant)
        for label in labels:
            if _flags.identity(line) == _flags.identity(label):
                return str(label)
        if must_exist:
            self._having(self.rows, "variant", variant)
        return line

    def _array(self, name: str, path: Path, type_name: str | None) -> NDArray[Any]:
        stored: NDArray[Any] = np.load(path)
        if name in self._origin.placements:
            return self._origin.placements[name].from_buffer(stored)
        return stored.view(dtype_of(SMALL_FLOATS[type_name])) if type_name in SMALL_FLOATS else stored

    @functools.cached_property
    def _types(self) -> dict[tuple[str, str], str]:
        rows = (row for record in read_journal(self.folder) for row in record.get("rows", []))
        return {(row["case"], row["output"]): row["type"] for row in rows if "type" in row}

    def _study(
        self, command: str, variant: str | None, kernel: str | None, **more: object
    ) -> tuple[Outcome, list[Row]]:
        origin = self._origin
        label = None if variant is None else self._label(variant)
        baseline = self._label("")
        origin.prepare(command, baseline, label or baseline)
        table = self.folder / f"{command}.csv"
        earlier = read_table(table)
        words = options(variant=label, kernel=kernel, out=self.folder, **more)
        outcome = call(command, origin.config, *words, *origin.settings, cwd=origin.cwd, progress=origin.progress)

        def is_own(row: Row) -> bool:
            is_variant = label is None or _flags.identity(row["variant"]) == _flags.identity(label)
            return kernel in (None, row["kernel"]) and (is_variant or row not in earlier)

        return outcome, list(filter(is_own, read_table(table)))


def run_in(folder: Folder, origin: Origin, *words: str) -> Result:
    words += (*options(out=folder.path, backend=origin.backend), "--save-outputs", *origin.settings)
    outcome = call("run", origin.config, *words, cwd=origin.cwd, progress=origin.progress)
    return Result(folder, origin, outcome.remarks)


def run(
    config: PathLike,
    *,
    out: PathLike | None = None,
    kernel: str | Sequence[str] = (),
    set: Mapping[str, object] | None = None,
    backend: Backend = "auto",
    progress: bool | None = None,
) -> Result:
    """Runs a TOML config, as `flagsweep run` does. A row that fails is a result, and raises nothing.

    Args:
        config: The file.
        out: The output folder, by default a temporary one. Rows that it holds already are kept.
        kernel: Only this kernel, or these.
        set: New values for params and defines: one for each, or a list.
        backend: "auto" takes the emulator only where no NVIDIA driver is installed.
        progress: Whether to show a bar. By default, in a terminal or a notebook.
    """
    lists = {name: each if isinstance(each, list | tuple) else [each] for name, each in (set or {}).items()}
    settings = [f"--set={name}={','.join(map(str, values))}" for name, values in lists.items()]
    origin = Origin(str(Path(config).absolute()), Path.cwd(), backend, settings, progress=progress)
    kernels = [kernel] if isinstance(kernel, str) else kernel
    return run_in(Folder(out), origin, *(f"--kernel={name}" for name in kernels))


def load(folder: PathLike) -> Result:
    """The result of an earlier run, from its output folder."""
    kept = Folder(folder)
    if not (kept.path / "results.csv").is_file():
        raise InputError(f"{kept.path} is no output folder, since it has no results.csv")
    records = read_journal(kept.path) if (kept.path / "journal.jsonl").exists() else []
    last = next((record for record in reversed(records) if "config_path" in record), {})
    config = last.get("config_path", CONFIG)
    cwd = kept.path if config == CONFIG and (kept.path / CONFIG).exists() else Path.cwd()
    backend = dict(last.get("environment", [])).get("backend", "auto")
    return Result(kept, Origin(config, cwd, backend, [f"--set={each}" for each in last.get("settings", [])]))

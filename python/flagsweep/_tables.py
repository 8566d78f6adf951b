"""The program's CSV files and journal, with real types."""

import csv
import io
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]
COUNTS = re.compile(
    r"(\w+_)?(nonfinite_mismatches|diff_count)|param\..*|define\..*|flag\..*|line|mixes_run|tries|cases(_failed)?|"
    r"\w*index|samples|registers|shared_bytes|local_bytes|instructions|sm_clock_mhz|temperature_c|variants"
)
NUMBER = re.compile(r"-?(\d+([.,]\d*)?(e[-+]?\d+)?|inf|nan)")
WORDS: dict[str, object] = {"": None, "true": True, "false": False, "'-inf": -float("inf")}


def typed(column: str, cell: str) -> object:
    """The program puts an apostrophe before any text that looks like something else."""
    if cell in WORDS:
        return WORDS[cell]
    if NUMBER.fullmatch(cell):
        return int(cell) if COUNTS.fullmatch(column) and cell.lstrip("-").isdigit() else float(cell.replace(",", "."))
    return cell.removeprefix("'")


def read_table(path: Path) -> list[Row]:
    if not path.exists():
        return []
    text = path.read_bytes().decode("utf-8-sig")
    delimiter = ";" if ";" in text.partition(",")[0] else ","
    rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [{column: typed(column, cell) for column, cell in row.items()} for row in rows]


def data_frame(rows: list[Row]) -> "pandas.DataFrame":
    import pandas

    frame = pandas.DataFrame(rows)
    for column in map(str, frame):
        kinds = {type(row[column]) for row in rows}
        # An empty cell must not turn counts into floats, or a column of numbers into objects.
        if kinds in ({int, type(None)}, {bool, type(None)}):
            frame[column] = pandas.array([row[column] for row in rows], dtype="Int64" if int in kinds else "boolean")
        elif kinds == {type(None)}:
            frame[column] = float("nan")
    return frame


def read_journal(folder: Path) -> list[Row]:
    """Without the lines that a crash has cut short."""
    records = []
    for line in (folder / "journal.jsonl").read_bytes().splitlines():
        try:
            records.append(json.loads(line))
        except ValueError:
            continue
    return records

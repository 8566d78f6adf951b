"""Opens flagsweep's tables in LibreOffice and pandas, and gives compare what LibreOffice saves again.

Usage: spreadsheets_test.py FLAGSWEEP SAMPLE_FOLDER
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import openpyxl
    import pandas
except ImportError:
    pandas = None

FLAGSWEEP, SAMPLE = sys.argv[1:3]
SKIPPED = 77
NAMES = [
    "007",
    "1e5",
    "2024-01-05",
    "3/4",
    "DEC1",
    "12:30",
    "5%",
    "TRUE",
    "NA",
    "nan",
    "#N/A",
    "=1+1",
    "-x",
    "@SUM(1)",
    "Größe 行列",
    'a,b;"c"',
    "tile_x0041_y",
]
TABLES = ["results", "error_matrix", "throughput_matrix", "summary", "attribution", "distinct_results", "diagnoses"]
NUMBER_COLUMNS = {
    "rel_l2_err",
    "max_ulp",
    "worst_value",
    "diff_count",
    "time_us",
    "speedup",
    "worst_error",
    "error_ratio",
    "variants",
    "param.alpha",
}
NAME_COLUMNS = {"kernel", "case", "output", "variant", "code_id", "result_id"}
# LibreOffice's options: separator, quote, encoding (76 is UTF-8), first line, column types, language.
ENGLISH = "44,34,76,1,,1033"
GERMAN = "59,34,76,1,,1031"


def write_journal(folder):
    """The sample's first variants, once under each awkward name."""
    run, *records = map(json.loads, Path(SAMPLE, "journal.jsonl").read_text().splitlines())
    rows = [record["rows"][0] for record in records if record["key"] in run["keys"][:2]]
    made = []
    for name in NAMES:
        for row in rows:
            row = row | {
                "kernel": name,
                "case": name,
                "output": name,
                "axes": [["param.alpha", "0.25"]],
                "diagnoses": [{"cause": "race", "evidence": "=1+1", "advice": "+ add a barrier"}],
            }
            made.append(records[0] | {"key": f"k{len(made)}", "rows": [row]})
    run["keys"] = [record["key"] for record in made]
    folder.mkdir()
    (folder / "journal.jsonl").write_text("".join(json.dumps(record) + "\n" for record in [run, *made]))


def flagsweep(*arguments):
    return subprocess.run([FLAGSWEEP, *arguments], check=True, capture_output=True, text=True).stdout


class Spreadsheets(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.root = Path(scratch.name)
        for name, options in (("points", []), ("commas", ["--decimal-comma"])):
            write_journal(cls.root / name)
            flagsweep("report", cls.root / name, *options)

    def convert(self, files, target, csv_options=None):
        out = Path(tempfile.mkdtemp(dir=self.root))
        profile = f"-env:UserInstallation={(self.root / 'profile').as_uri()}"
        options = [f"--infilter=CSV:{csv_options}"] if csv_options else []
        subprocess.run(
            ["soffice", profile, "--headless", *options, "--convert-to", target, "--outdir", out, *files],
            check=True,
            capture_output=True,
        )
        return out

    def written(self, table):
        with open(self.root / "points" / f"{table}.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def check_cells(self, table, found):
        """Numbers are numbers, and names are the text that was written."""
        headings, *lines = self.written(table)
        self.assertGreater(len(lines), 0, table)
        self.assertEqual(len(found), len(lines) + 1, table)
        self.assertEqual([text.lstrip("'") for text in found[0]], [text.lstrip("'") for text in headings])
        for line, cells in zip(lines, found[1:], strict=True):
            for heading, text, cell in zip(headings, line, cells, strict=True):
                if text and heading in NAME_COLUMNS:
                    self.assertIn(cell, (text, text.removeprefix("'")), f"{table}: {heading}")
                elif text and (heading in NUMBER_COLUMNS or table.endswith("matrix")):
                    self.assertIn(type(cell), (int, float), f"{table}: {heading} is {cell!r}")
                    self.assertAlmostEqual(cell, float(text), delta=abs(float(text)) * 1e-14)

    def check_tab(self, table, tab):
        self.assertNotIn("f", {cell.data_type for row in tab.rows for cell in row}, f"{table} has a formula")
        self.check_cells(table, [[unescape(cell) for cell in row] for row in tab.values])

    def check_unchanged(self, saved):
        said = flagsweep("compare", self.root / "points", saved, "--max-slowdown", "1", "--max-error-ratio", "1")
        self.assertIn(f"{2 * len(NAMES)} rows in both runs: no regression, no change", said)

    def test_every_name_is_written_whole(self):
        self.assertEqual([line[0].removeprefix("'") for line in self.written("results")[1::2]], NAMES)

    def test_pandas_reads_both_dialects(self):
        for folder, options in (("points", {}), ("commas", {"sep": ";", "decimal": ","})):
            for table in TABLES:
                frame = pandas.read_csv(self.root / folder / f"{table}.csv", float_precision="round_trip", **options)
                self.check_cells(table, [list(frame.columns), *frame.astype(object).values.tolist()])

    def test_libreoffice_opens_both_dialects(self):
        for folder, options in (("points", ENGLISH), ("commas", GERMAN)):
            out = self.convert([self.root / folder / f"{table}.csv" for table in TABLES], "xlsx", options)
            for table in TABLES:
                self.check_tab(table, openpyxl.load_workbook(out / f"{table}.xlsx").active)

    def test_the_workbook_holds_the_tables(self):
        workbook = openpyxl.load_workbook(self.root / "points" / "report.xlsx")
        for table in TABLES:
            tab = workbook[table.replace("_", " ").capitalize()]
            self.check_tab(table, tab)
            self.assertEqual(tab.auto_filter.ref, tab.dimensions)
            self.assertTrue(tab.freeze_panes.endswith("2"))
            self.assertEqual(len(tab.conditional_formatting), len(NAMES) if table.endswith("matrix") else 0)
        self.assertIn(("device", "NVIDIA H200"), workbook["Environment"].values)

    def test_compare_reads_what_libreoffice_saves(self):
        as_shown = "csv:Text - txt - csv (StarCalc):{},1,,0,false,true,true,false,false,{}".format
        # The workbook's eighth tab, rounded as it is shown, with tabs between the cells and in UTF-16.
        out = self.convert([self.root / "points" / "report.xlsx"], as_shown("9,34,65535", 8))
        self.check_unchanged(out / "report-Results.csv")
        out = self.convert([self.root / "commas" / "results.csv"], as_shown("59,34,76", 0), GERMAN)
        self.check_unchanged(out / "results.csv")


def unescape(cell):
    return cell.replace("_x005F_", "_") if isinstance(cell, str) else cell


if __name__ == "__main__":
    if pandas is None or shutil.which("soffice") is None:
        print("needs libreoffice-calc-nogui, python3-openpyxl and python3-pandas")
        sys.exit(1 if os.environ.get("FLAGSWEEP_REQUIRE_TOOLS") else SKIPPED)
    unittest.main(argv=sys.argv[:1])

"""The page of real runs: the H200 sample, and runs on the emulator."""

import shutil

from page_case import ROOT, SEARCH, PageCase, flagsweep


class SampleRun(PageCase):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "results/sample/journal.jsonl", self.folder)
        flagsweep("report", self.folder)
        self.open()

    def test_opens_with_the_answer_that_explain_gives(self):
        self.assertEqual(self.page.text("h1"), "ftz=true takes tiny_axpy out of tolerance.")
        self.assertEqual(self.page.each(".count"), ["147 ok", "17 out of tolerance"])
        self.assertEqual(self.page.each("#findings .change")[0], "error 2.63e-8 → 0.0411")
        explained = " ".join(flagsweep("explain", self.folder, "--all").split())
        findings = self.page.each("#findings p span")
        self.assertIn("1094 of 4096 values change", findings[0])
        for text in findings + self.page.each("#statements dd"):
            self.assertIn(text, explained)
        self.assertEqual(self.page.each("#statements h4")[0], "tiny_axpy")

    def test_charts_show_the_worst_finding(self):
        self.assertEqual(self.page.text("#output option:checked"), "tiny_axpy n=4096: y")
        self.assertEqual(self.cells("#error-map").count("worse-4×"), 17)
        self.assertEqual(self.page.each(".best code"), ["default"])
        effects = [each for each in self.csv("attribution") if each["kernel"] == "tiny_axpy"]
        self.assertEqual(self.page.each("#effects .pill"), [each["verdict"].replace("_", " ") for each in effects])
        self.assertIn("1.000× (0.878 to 1.140)tie", self.page.text("#effects"))
        self.assertIn("kept no histograms", self.page.text("#output"))

    def test_every_table_has_its_csv_files_cells_and_a_legend(self):
        self.page.click("#table input[type=checkbox]")
        for name in ("results", "summary", "attribution", "distinct_results"):
            self.page.click(f".tabs [name={name}]")
            expected = self.csv(name)
            shown = self.table()
            while len(shown) < len(expected):
                self.page.click("#table [aria-label='Next rows']")
                shown += self.table()
            self.assertEqual([plain(line) for line in shown], [plain(line) for line in expected])
            self.assertEqual(self.page.each("#legend dt"), list(expected[0]))
            self.assertNotIn("", self.page.each("#legend dd"))

    def test_sorts_numbers_as_numbers_with_empty_cells_last(self):
        for key in ("max_ulp", "speedup"):
            values = sorted(float(line[key]) for line in self.csv("results") if line[key])
            for expected in (values, values[::-1]):
                self.page.click(".sheet th button", key)
                self.assertEqual([float(line[key]) for line in self.table()], expected[:25])
        self.page.click(".sheet th button", "speedup")
        self.assertEqual(self.table()[1]["variant"], self.csv("results")[1]["variant"])

    def test_filters_by_words_and_comparisons(self):
        for query, holds in {
            "GEMM": lambda line: line["kernel"] == "gemm",
            "status!=ok axpy": lambda line: line["status"] != "ok" and line["kernel"] == "tiny_axpy",
            "rel_l2_err > 1e-7": lambda line: float(line["rel_l2_err"]) > 1e-7,
            "ftz=true param.n<=128": lambda line: line["ftz"] == "true" and line["param.n"] == "128",
            'variant="fmad=false ftz=true"': lambda line: line["variant"] == "fmad=false ftz=true",
            "registers=": lambda line: line["registers"] == "",
            "no_such<(": lambda line: False,
        }.items():
            self.page.enter(SEARCH, query)
            count = sum(map(holds, self.csv("results")))
            self.assertEqual(self.page.text("#matches"), f"{count} of 164 rows match", query)
            self.assertEqual(len(self.table()), min(count, 25))
        self.page.click(".count.bad")
        self.assertEqual([line["status"] for line in self.table()], ["out of tolerance"] * 17)

    def test_the_keyboard_reaches_a_cell_and_its_details(self):
        self.page.act("#maps input", "node.focus()")
        for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight"):
            self.page.press(key)
        second = [line for line in self.csv("results") if line["kernel"] == "tiny_axpy"][1]
        self.assertEqual(self.page.text("#tooltip:not([hidden]) .name"), second["variant"])
        self.page.press("Enter")
        self.assertIn(second["rel_l2_err"].replace("e-0", "e-"), self.page.each("dialog[open] dd > code"))
        self.page.press("Escape")
        self.page.press("Tab")
        self.assertEqual(self.page.each("#speed-map :focus"), ["gemm n=128"])

    def test_fits_a_phone_and_follows_the_theme(self):
        light = self.page.each("body", "getComputedStyle(node).backgroundColor")
        self.open(width=360, theme="dark")
        self.assertEqual(self.page.value("document.documentElement.scrollWidth"), 360)
        self.assertNotEqual(self.page.each("body", "getComputedStyle(node).backgroundColor"), light)
        self.page.click("#theme")
        self.assertEqual(self.page.each("body", "getComputedStyle(node).backgroundColor"), light)


def plain(line):
    """CSV and the page spell a number differently, and the page has spaces in a status."""

    def value(text):
        try:
            return float(text)
        except ValueError:
            return text.replace("_", " ")

    return {key: value(text) for key, text in line.items()}


class EmulatorRun(PageCase):
    def emulate(self, *arguments):
        flagsweep(*arguments, "--backend", "emulator", "--out", self.folder, folder=self.folder)
        self.open()

    def copy_wave(self):
        for name in ("wave.cu", "wave.toml"):
            shutil.copy(ROOT / "tests/cases/blame" / name, self.folder)

    def assert_stale(self, reason):
        self.assertEqual(self.page.each("#blamed pre"), [])
        self.assertIn(reason, self.page.text("#stale .notice"))

    def test_claims_no_speed_and_has_histograms(self):
        self.copy_wave()
        self.emulate("run", "wave.toml")
        self.assertIn("Run on the emulator.", self.page.each(".notice strong"))
        self.assertNotIn("astest", self.page.text("#answer"))
        self.assertEqual(self.page.each("#speed-map table, .plot, .interval"), [])
        self.assertEqual(self.page.each(".histograms .name"), ["default", "use_fast_math"])
        for spoken in self.page.each(".bars", "node.ariaLabel"):
            self.assertEqual(sum(int(part.split(": ")[1]) for part in spoken.split("; ")), 1024)

    def test_shows_diagnoses(self):
        self.emulate("run", ROOT / "tests/cases/causes/causes.toml", "--kernel", "layout")
        self.assertEqual(self.page.text("h1"), "layout has a bug that no flag mends.")
        (diagnosis,) = self.csv("diagnoses")
        self.assertEqual(self.page.each("#causes dd")[:2], [diagnosis["evidence"], diagnosis["advice"]])

    def test_traced_lines_have_heat_bars_with_or_without_a_run(self):
        self.copy_wave()
        source = self.folder / "wave.cu"
        source.write_bytes(source.read_bytes().replace(b"to blame: t is large", b"</script><b>"))
        flagsweep("trace", "wave.toml", "--variant", "use_fast_math", "--out", ".", folder=self.folder)
        self.open()
        widths = self.page.each("#trace .heat span", "parseFloat(node.style.width)")
        self.assertAlmostEqual(sum(widths), 100, places=2)
        hottest = self.page.each("#trace tr:has(.heat span) code")[widths.index(max(widths))]
        self.assertEqual(hottest, "float phase = sinf(t[i]);  // </script><b>")
        self.assertEqual(self.page.each("#trace .notice"), [])

        source.write_bytes(b"// One more line.\n" + source.read_bytes())
        self.emulate("run", "wave.toml")
        self.assertIn("edited since", self.page.text("#trace .notice"))

    def test_plots_a_searchs_errors_with_and_without_a_run(self):
        needles = ROOT / "tests/cases/search/needles.toml"
        self.emulate("search", needles, "--kernel", "log_ratio", "--tries", "500000")
        self.page.settle()
        found = self.csv("search")[0]
        self.assertEqual(self.page.text("h1"), "The worst inputs found for log_ratio.")
        self.assertIn(found["inputs_hex"], self.page.each("#searched dd"))
        self.assertEqual(self.page.each(".search-plot svg", "node.ariaLabel"), ["diff_max_ulp over p and q"])
        # The few cells with huge errors must leave shades for the others.
        self.assertGreater(len(self.page.each(".search-plot .cells")), 2)
        self.emulate("run", needles, "--kernel", "log_ratio")
        self.assertIn(f"Search of use_fast_math: {found['summary']}", self.page.each("#statements dd"))

    def test_blamed_lines_are_current_until_the_source_or_the_run_changes(self):
        self.copy_wave()
        source = self.folder / "wave.cu"
        source.write_bytes(source.read_bytes().replace(b"to blame: t is large", b'</script><b>;"\xff'))
        line = 'float phase = sinf(t[i]);  // </script><b>;"\ufffd'
        self.emulate("run", "wave.toml")
        program, *hinted = self.page.text("#blamed .copyable code").split()
        self.assertEqual(program, "flagsweep")
        for dialect in ([], ["--decimal-comma"]):
            flagsweep(*hinted, *dialect, folder=self.folder)
            self.open()
            self.assertEqual(self.page.each("#blamed :is(figcaption, pre)"), ["wave.cu:6", line])
            self.assertIn("3.512", self.page.each("#blamed td"))

        original = source.read_bytes()
        source.write_bytes(b"// One more line.\n" + original)
        flagsweep("report", self.folder)
        self.open()
        self.assert_stale("edited since")

        source.write_bytes(original.replace(b"2.0f + phase", b"3.0f + phase"))
        flagsweep("run", "wave.toml", "--backend", "emulator", "--out", ".", folder=self.folder)
        source.unlink()
        flagsweep("report", self.folder)
        self.open()
        self.assert_stale("other results")

        source.write_bytes(original)
        config = self.folder / "wave.toml"
        config.write_text(config.read_text().replace("max_ulp = 16", "max_ulp = 1e6"))
        self.emulate("run", "wave.toml")
        self.assert_stale("another config")

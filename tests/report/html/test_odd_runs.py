"""The page of made-up runs: ties, suspect timings, failures, hostile text and many rows."""

import json

from journals import errors, failed, many_rows, row, write_journal
from page_case import SEARCH, PageCase, flagsweep


class Verdicts(PageCase):
    def test_only_a_sure_and_trusted_speedup_wins(self):
        self.open_rows(
            [
                row("default"),
                row("fmad=false", 2e-7, speedup=1.3, margin=0.4),
                row("prec_div=false", 3e-7, speedup=1.5),
                row("prec_sqrt=false", 4e-7, speedup=3, conditions={"throttled_by": "power"}),
                row("ftz=true", 1e-2, speedup=2.5, status="out_of_tolerance"),
                row("fast_intrinsics=true", 5e-7, speedup=0.7),
            ]
        )
        self.assertEqual(self.cells("#speed-map"), ["same", "same", "better-3", "near?", "better-4×", "worse-3"])
        self.assertEqual(self.page.each(".best code"), ["default", "prec_div=false", "ftz=true"])
        self.assertEqual(self.page.each(".best .pill"), ["out of tolerance"])
        self.assertEqual(len(self.page.each(".plot .suspect")), 1)
        self.assertIn("throttled by power", self.page.text(".notice"))
        self.assertRegex(self.page.text("#statements"), "Fastest safe variant: prec_div=false, .* tied with 1 other")
        self.assertEqual(self.table()[3]["time_us"], "Suspect timing: throttled by power")

    def test_a_baseline_that_beats_the_rest_is_no_tie(self):
        self.open_rows([row("default"), row("fmad=false", speedup=0.5)])
        self.assertEqual(
            self.page.each("#statements dd")[-2:],
            [
                "Fastest safe variant: default; no other is surely faster.",
                "Other inputs may fare worse; flagsweep search looks for them.",
            ],
        )

    def test_the_command_to_paste_suits_every_case(self):
        def case(tile, option=""):
            axes = [["define.TILE", tile]]
            own = {"case": f"k TILE={tile}", "axes": axes}
            faster = row("ftz=true", 2e-7, speedup=2, compile_with=f"nvcc{option} -ftz=true -DTILE={tile}", **own)
            return [row("default", **own), faster]

        self.open_rows(case("8") + case("16"))
        search = f"flagsweep search made_up.toml --out {self.folder}"
        self.assertEqual(self.page.each("#answer .copyable code"), ["nvcc -ftz=true", search])
        self.assertEqual(
            self.page.each("#answer .purpose"), ["To build the variant ftz=true:", "To look for worse inputs:"]
        )
        self.open_rows(case("8") + case("16", " -std=c++20"))
        self.assertEqual(self.page.each("#answer .copyable code"), [search])

    def test_nonfinite_zero_and_failed_rows_are_never_shown_as_small_errors(self):
        wrong = errors(1e-9, nonfinite_mismatches=3)
        self.open_rows(
            [
                row("default"),
                row("fmad=false", 0.0),
                row("ftz=true", speedup=2, result_id="r nan", status="out_of_tolerance") | {"error": wrong},
                row("prec_sqrt=false", result_id="r inf") | {"error": errors(1.0, rel_l2_err="inf", max_ulp="nan")},
                failed("prec_div=false", "crash", "illegal address"),
            ]
        )
        self.assertEqual(self.cells("#error-map"), ["same", "better-3", "worse-5×", "worse-5", "unmeasured!"])
        self.page.enter("#maps select", "rel_l2_err")
        self.assertEqual(self.page.each("#error-map .cell"), ["1.00e-7", "0", "∞", "∞", ""])
        self.assertEqual(self.page.each(".best code"), ["fmad=false"])
        self.assertLessEqual({"0", "∞"}, set(self.page.each(".tick")))
        self.assertIn("finite pairs only", self.table()[2]["rel_l2_err"])
        self.assertIn("3 NaN or infinity wrong", self.page.text(".histograms"))
        self.assertEqual(self.page.text("h1"), "ftz=true takes k out of tolerance. 1 row failed.")
        self.assertIn("illegal address", self.page.text("#answer"))
        for scale in self.page.each("#maps option"):
            self.page.enter("#maps select", scale)
            self.assert_page_is_sound()

    def test_points_lie_where_the_axes_say(self):
        self.open_rows([row("default", 1.5e-8), row("ftz=true", 2.5e-8, speedup=1.25)])
        centres = "[node.textContent, node.x.baseVal[0]?.value, node.y.baseVal[0]?.value]"
        ticks = {text: place for text, *place in self.page.each(".tick", centres)}
        x, y = self.page.each(
            "[aria-label='ftz=true'].point", "(({e, f}) => [e, f])(node.transform.baseVal[0].matrix)"
        )[0]
        self.assertAlmostEqual(x, ticks["80"][0], delta=0.1)
        self.assertAlmostEqual(y, ticks["2.5e-8"][1], delta=0.1)

    def test_without_a_reference_it_shows_differences(self):
        rows = [row("default"), row("fmad=false", 2e-7, speedup=1.5)]
        self.open_rows([{name: value for name, value in each.items() if name != "error"} for each in rows])
        self.assertIn("No reference for 2 rows.", self.page.each(".notice strong"))
        self.assertEqual(self.page.each("#error-map .cell"), ["0", "5"])
        self.assertIn("diff_max_ulp", self.page.each(".tick"))

    def test_runs_with_little_to_show(self):
        library = {
            name: value for name, value in row("blis", backend="host").items() if name not in ("flags", "speedup")
        }
        for rows, pending, headline in [
            ([], 3, "Nothing has been measured yet."),
            ([row("default")], 1, "No two variants were compared."),
            ([failed("default", "compile_error", "k.cu:1: no")], 0, "Every row failed."),
            ([library], 0, "No two variants were compared."),
        ]:
            self.open_rows(rows, pending=pending)
            self.assertEqual(self.page.text("h1"), headline)
            self.assertEqual("This run is unfinished." in self.page.each(".notice strong"), pending > 0)

    def test_a_shard_does_not_pass_for_the_sweep(self):
        self.open_rows([row("default")], pending=2, shard="0/4")
        self.assertIn("This is shard 0/4 alone. It lacks 2 variants", self.page.text(".notice"))

    def test_a_blame_table_that_is_old_or_damaged_shows_no_current_line(self):
        for table, remark in [
            ("case,variant,flag,source\nk n=1,ftz=true,ftz,x = y;\n", "does not say what it was made from"),
            ("case,variant,flag,max_ulp\nk n=1,ftz=true,ftz,many\n", "blame.csv:2:4"),
        ]:
            (self.folder / "blame.csv").write_text(table)
            self.open_rows([row("default")])
            self.assertIn(remark, self.page.text("#causes .notice"))
            self.assertEqual(self.page.each("#blamed pre"), [])


class UsersText(PageCase):
    def test_stays_text_everywhere(self):
        odd = "</script><!--<script><img src=x onerror=alert(1)>\"'\\&amp;${x}`\u2028é😀"
        names = {"kernel": odd, "case": odd, "output": odd, "device": odd, "axes": [[f"flag.{odd}", odd]]}
        diagnoses = [{"cause": odd, "evidence": odd, "advice": odd}]
        rows = [
            row("default", inputs=odd, diagnoses=diagnoses, compile_with=odd, **names),
            row("ftz=true", 1e-3, speedup=2, **names) | {"variant": odd},
            failed("fmad=false", "compile_error", odd + "\x01\0", **names),
        ]
        self.open_rows(rows, config_path=odd, config_text=odd, settings=[odd], environment=[[odd, odd]])
        self.page.click(".sheet tbody tr")
        self.page.act("#error-map .cell", "node.dispatchEvent(new Event('focus'))")
        for place in ("h1", "#findings", "#maps", "#output", "#causes", ".sheet", "#environment", "dialog", "#tooltip"):
            self.assertIn(odd, self.page.text(place), place)
        self.assertEqual(self.table()[2]["message"], odd + "\ufffd\ufffd")
        self.assertEqual(self.page.each("img, script", "node.tagName"), ["SCRIPT", "SCRIPT"])
        text = (self.folder / "report.html").read_text(encoding="utf-8")
        json.loads(text.split('type="application/json">')[1].split("<")[0])

    def test_long_names_do_not_widen_the_page(self):
        long = "w" * 400
        write_journal(
            self.folder,
            [
                row("default", case=long, kernel=long),
                row("ftz=true", 1e-3, 2, case=long, kernel=long) | {"variant": long},
            ],
        )
        flagsweep("report", self.folder)
        self.open(width=360)
        self.assertEqual(self.page.value("document.documentElement.scrollWidth"), 360)


class ManyRows(PageCase):
    def test_the_document_stays_small_and_every_row_is_reached(self):
        rows = list(many_rows(4800))  # over 64 * 64 distinct values, so that places take three digits
        self.open_rows(rows)
        self.assertLess(self.page.value("document.querySelectorAll('*').length"), 6000)
        self.page.click(".sheet th button", "rel_l2_err")
        least = sorted(each["error"]["rel_l2_err"] for each in rows)[:25]
        self.assertEqual([float(line["rel_l2_err"]) for line in self.table()], least)
        self.page.enter(SEARCH, "param.n=149")
        self.assertEqual(self.page.text("#matches"), "32 of 4,800 rows match")
        self.page.enter("#maps input", "n=149")
        self.page.click("#error-map tbody a")
        self.assertEqual(self.page.text("#output option:checked"), "k1 n=149: y")

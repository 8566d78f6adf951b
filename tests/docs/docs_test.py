"""Runs the docs, as README.md beside this file describes. Pages may be named as arguments."""

import pathlib
import re
import sys
import tempfile
import unittest

from pages import Page
from reader import ROOT, Reader, check_options, require

PAGES = [pathlib.Path(name).resolve() for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def check_link(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    require(target.exists(), f"there is no {name}")
    if anchor and target.suffix == ".md":
        require(anchor in Page(target.read_text()).anchors(), f"{target.name} has no heading for #{anchor}")


class Docs(unittest.TestCase):
    def scratch(self):
        return pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_commands_and_configs_work(self):
        cache = self.scratch()
        for page in PAGES:
            reader = Reader(self.scratch(), cache)
            for block in Page(page.read_text()).blocks:
                with self.subTest(f"{page.name}:{block.line}"):
                    reader.follow(block)

    def test_commands_in_prose_exist(self):
        for page in PAGES:
            for span in Page(page.read_text()).code_spans():
                if command := re.match(r"(?:build/)?flagsweep ([a-z]+)(.*)", span):
                    with self.subTest(f"{page.name}: {span}"):
                        check_options(command[1], command[2].split())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in Page(page.read_text()).relative_links():
                with self.subTest(f"{page.name}: {link}"):
                    check_link(page, link)

    def test_rot_is_noticed(self):
        reader = Reader(self.scratch(), self.scratch())
        for text, complaint in [
            ("sh\nflagsweep plan none.toml\ntrue", "exit status 2"),
            ("sh status=1\ntrue", "exit status 0"),
            ("console\n$ flagsweep --version\nflagsweep 0.0...", "did not print"),
            ("sh needs=gpu\nA=1 build/flagsweep run \\\n --gone > x", "no option --gone"),
            ("sh needs=gpu\nflagsweep run configs/quickstart.toml --kernel gone", "no kernel is named"),
            ("sh needs=setup\ntrue && scripts/gone", "there is no scripts/gone"),
            ("sh needs=luck\ntrue", "'needs' is one of"),
            ("toml\ntolerence = {}", "unknown key"),
            ("toml\n[[kernel]]\nname = 'k'", "needs 'args'"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(AssertionError, complaint):
                reader.follow(Page(f"```{text}\n```\n").blocks[0])
        for link in Page("[a](gone.md) and [`b`](docs/config.md#gone)").relative_links():
            self.assertRaises(AssertionError, check_link, ROOT / "README.md", link)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

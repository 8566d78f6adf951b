"""The parts of a Markdown page that can be checked."""

import collections
import dataclasses
import re
import textwrap

FENCE = re.compile(r"^( *)```([^`\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclasses.dataclass
class Block:
    line: int
    language: str
    marks: dict
    text: str

    def commands(self):
        """Pairs of a script and the lines that it must print."""
        if self.language in ("sh", "bash", "shell"):
            return [(self.text, [])]
        if self.language != "console":
            return []
        parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", self.text, flags=re.MULTILINE)
        if parts[0].strip():
            raise AssertionError("a console block starts with '$ '; use a text block for output alone")
        return [(script, shown.splitlines()) for script, shown in zip(parts[1::2], parts[2::2], strict=True)]


class Page:
    def __init__(self, text):
        self.blocks = []
        for fence in FENCE.finditer(text):
            language, *words = fence[2].split() or [""]
            marks = dict(word.partition("=")[::2] for word in words)
            self.blocks.append(
                Block(text.count("\n", 0, fence.start()) + 1, language, marks, textwrap.dedent(fence[3]))
            )
        self.prose = FENCE.sub("", text)

    def code_spans(self):
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    def relative_links(self):
        prose = re.sub(r"`[^`]*`", "", self.prose)
        links = re.findall(r'(?:\]\(|\b(?:src|srcset|href)="|^\[[^]]+\]: )([^)"\s]+)', prose, re.MULTILINE)
        return [link for link in links if not re.match(r"[a-z]+:", link)]

    def anchors(self):
        """As GitHub makes them from the headings."""
        seen = collections.Counter()
        for heading in re.findall(r"^#+ (.*)", self.prose, re.MULTILINE):
            slug = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", heading).lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1

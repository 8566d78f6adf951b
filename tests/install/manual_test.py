"""The man page in groff, and the completions in their shells, against --help."""

import re
import shlex

from common import FLAGSWEEP, InScratchFolder, require, run

BASH = """
source "$1"
COMP_WORDS=("${@:2}")
COMP_CWORD=$(($# - 2))
_flagsweep
printf '%s\\n' "${COMPREPLY[@]}"
"""

# zsh completes only at a terminal. This types each line into one, and prints what compadd is given.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e'
zpty -w shell 'compadd() { local -a fit; [[ $* == *-[OAD]\ * ]] || builtin compadd -O fit "$@"; \
    print -rl -- $fit >>offered; builtin compadd "$@" }'
zpty -w shell 'probe() { zle complete-word; print @@ >>offered; BUFFER=; print FINI""SHED }'
zpty -w shell 'zle -N probe; bindkey ^T probe; unsetopt auto_list; print FINI""SHED'
zpty -r shell seen '*FINISHED*'
for line; do
    zpty -w -n shell $line$'\C-t'
    zpty -r shell seen '*FINISHED*'
done
cat offered
"""


def options_in(text):
    return set(re.findall(r"--[a-z][a-z0-9-]*", " ".join(re.findall(r"^  (-\S+)", text, re.MULTILINE))))


class Manual(InScratchFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        listed = run(FLAGSWEEP, "--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
        commands = re.findall(r"^  (\w+)", listed, re.MULTILINE)
        cls.options = {command: options_in(run(FLAGSWEEP, command, "--help").stdout) for command in commands}
        assert "--backend" in cls.options["run"]
        for name in ("my sweep.toml", "my.cu", "results/journal.jsonl"):
            (cls.scratch / name).parent.mkdir(exist_ok=True)
            (cls.scratch / name).touch()

    def script(self, shell, name):
        require(shell)
        (self.scratch / name).write_text(run(FLAGSWEEP, "completions", shell).stdout)
        return self.scratch / name

    def check_completions(self, complete):
        """`complete` gives the lines that a shell offers for each of several command lines."""
        wanted = {f"flagsweep {command} --": options for command, options in self.options.items()} | {
            "flagsweep ": set(self.options),
            "flagsweep --": {"--help", "--version"},
            "flagsweep run --backend ": {"auto", "gpu", "emulator"},
            "flagsweep run x.toml --backend e": {"emulator"},
            "flagsweep report results --metric mean": {"mean_ulp"},
            "flagsweep run --jobs ": set(),
            "flagsweep run --fresh my\\ ": {"my sweep.toml"},
            "flagsweep run x.toml --out ": {"results"},
            "flagsweep explain ": {"results"},
            "flagsweep merge results res": {"results"},
            "flagsweep compare results my.": {"my.cu"},
            "flagsweep init my.": {"my.cu"},
            "flagsweep completions ": {"bash", "zsh", "fish"},
        }
        for line, offered in zip(wanted, complete(list(wanted)), strict=True):
            words = {word.partition("\t")[0].rstrip("/=").replace("\\", "") for word in offered.splitlines() if word}
            self.assertEqual(words, wanted[line], line)

    def test_bash(self):
        script = self.script("bash", "flagsweep.bash")

        def complete(line):
            words = shlex.split(line + "''")
            return run("bash", "-c", BASH, "bash", script, *words, cwd=self.scratch).stdout

        self.check_completions(lambda lines: map(complete, lines))

    def test_zsh(self):
        self.script("zsh", "_flagsweep")
        self.check_completions(
            lambda lines: run("zsh", "-fc", ZSH, "zsh", *lines, cwd=self.scratch, timeout=120).stdout.split("@@")[:-1]
        )

    def test_fish(self):
        program = f"source {self.script('fish', 'flagsweep.fish')}; for line in $argv; complete -C $line; echo @@; end"
        options = {"cwd": self.scratch, "env": {"HOME": str(self.scratch / ".home")}}
        self.check_completions(
            lambda lines: run("fish", "-N", "-c", program, *lines, **options).stdout.split("@@")[:-1]
        )

    def test_the_man_page_has_each_command_with_its_options(self):
        require("groff")
        page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=run(FLAGSWEEP, "manual").stdout)
        self.assertEqual(page.stderr, "")
        sections = dict(re.findall(r"^   (\w+)\n((?:(?:    .*)?\n)+)", page.stdout, re.MULTILINE))
        self.assertEqual(sections.keys(), self.options.keys())
        for command, options in self.options.items():
            self.assertLessEqual(options - {"--help"}, set(re.findall(r"--[\w-]+", sections[command])))
        self.assertRegex(page.stdout, r"EXIT STATUS\n +0 +all is well")

"""The README's first command, in a clone of a local git URL."""

from common import CHECKOUT, InScratchFolder, require, run


class Clone(InScratchFolder):
    def clone(self):
        """Of a commit of the checkout as it is now, without what git ignores."""
        origin, clone = self.scratch / "origin.git", self.scratch / "clone"
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        run(*git, "init", "--bare", origin)
        for command in (["add", "--all", "--", ".", ":(exclude,glob).*/**"], ["commit", "--no-verify", "-m", "Test"]):
            run(*git, "--git-dir", origin, "--work-tree", CHECKOUT, *command, cwd=CHECKOUT)
        run(*git, "clone", origin.as_uri(), clone)
        return clone

    def test_the_scripts_run_the_quickstart_and_make_a_bundle(self):
        require("git")
        clone = self.clone()
        if (CHECKOUT / ".cuda").exists():  # or the scripts would fetch it again
            (clone / ".cuda").mkdir()
            for part in (CHECKOUT / ".cuda").iterdir():
                (clone / ".cuda" / part.name).symlink_to(part)
        self.check_quickstart("scripts/run", cwd=clone)
        self.assertEqual(run("git", "status", "--porcelain", cwd=clone).stdout, "")

        run(clone / "scripts/bundle", "bundle", cwd=self.scratch)
        clone.rename(self.scratch / "gone")
        run("bin/flagsweep", "plan", "configs/paper_dot.toml", cwd=self.scratch / "bundle")

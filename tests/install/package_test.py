"""The .deb, the tarball and `cmake --install`, unpacked outside the checkout."""

import re
from pathlib import Path
from urllib.parse import unquote

from common import BUILD, CHECKOUT, FLAGSWEEP, InScratchFolder, require, run


def files_in(folder):
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def libraries_of(program):
    found = re.findall(r"(\S+) => (.+) \(0x", run("ldd", program, env={"LD_LIBRARY_PATH": ""}).stdout)
    return {name: Path(path).resolve() for name, path in found}


def packages_of(files, field):
    owners = run("dpkg-query", "--search", *("*" + str(file).removeprefix("/usr") for file in files)).stdout
    names = [line.partition(": ")[0] for line in owners.splitlines()]
    return set(run("dpkg-query", "--show", f"--showformat=${{{field}}} ", *names).stdout.split())


class Packages(InScratchFolder):
    @classmethod
    def setUpClass(cls):
        require("dpkg-shlibdeps", "file")
        super().setUpClass()
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.scratch)
        [cls.deb] = cls.scratch.glob("*.deb")
        [tarball] = cls.scratch.glob("*.tar.gz")
        run("dpkg-deb", "--extract", cls.deb, cls.scratch / "deb")
        cls.from_deb = cls.scratch / "deb/usr"
        run("tar", "-xf", tarball, "-C", cls.scratch)
        cls.from_tarball = (cls.scratch / tarball.name.removesuffix(".tar.gz")).rename(cls.scratch / "moved to é")

    def check_installed_quickstart(self, prefix, cwd):
        before = files_in(prefix)
        (cwd / "link").symlink_to(prefix / "bin/flagsweep")
        self.check_quickstart(cwd / "link", "run", prefix / "share/flagsweep/configs/quickstart.toml", cwd=cwd)
        self.assertEqual(files_in(prefix), before, "it wrote into its installation")

    def test_the_deb_runs_the_quickstart(self):
        self.check_installed_quickstart(self.from_deb, self.folder("deb user"))

    def test_the_tarball_runs_the_quickstart(self):
        self.check_installed_quickstart(self.from_tarball, self.folder("tarball user"))

    def test_every_way_installs_the_same_files(self):
        run("cmake", "--install", BUILD, "--prefix", "/usr", env={"DESTDIR": str(self.scratch / "staged")})
        installed = files_in(self.scratch / "staged/usr").keys()
        self.assertEqual(installed, files_in(self.from_deb).keys())
        self.assertLessEqual(
            {
                "bin/flagsweep",
                "bin/flagsweep-slurm",
                "share/man/man1/flagsweep.1",
                "share/bash-completion/completions/flagsweep",
                "share/fish/vendor_completions.d/flagsweep.fish",
                "share/zsh/vendor-completions/_flagsweep",
                "share/doc/flagsweep/copyright",
                "share/doc/flagsweep/docs/config.md",
                "share/doc/flagsweep/licenses/cli11.txt",
                *(
                    f"share/flagsweep/{name}/{file}"
                    for name in ("configs", "kernels_src")
                    for file in files_in(CHECKOUT / name)
                ),
            },
            installed,
        )
        in_tarball = {name.replace("site-functions", "vendor-completions") for name in files_in(self.from_tarball)}
        self.assertLessEqual(installed, in_tarball)

    def test_the_deb_depends_on_each_library_that_it_links(self):
        program = self.from_deb / "bin/flagsweep"
        needed = re.findall(r"NEEDED +(lib\S+)", run("objdump", "-p", program).stdout)
        found = libraries_of(program)
        depends = re.findall(r"(?:^|[,|] )(\S+?)(?=[ ,\n])", run("dpkg-deb", "--field", self.deb, "Depends").stdout)
        self.assertLessEqual(packages_of([found[name] for name in needed], "Package"), set(depends))
        self.assertFalse([name for name in found if name.startswith(("libnv", "libcu"))])

    def test_the_tarball_brings_its_libraries_with_their_notices(self):
        found = libraries_of(self.from_tarball / "bin/flagsweep")
        brought = {name for name, path in found.items() if path.parent == self.from_tarball / "lib/flagsweep"}
        left = {name.partition(".")[0] for name in found.keys() - brought}
        self.assertLessEqual(left, {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s", "libstdc++"})

        licences = self.from_tarball / "share/doc/flagsweep/licenses"
        originals = libraries_of(FLAGSWEEP)
        notices = (CHECKOUT / "NOTICES.md").read_text().lower().replace("toml++", "tomlplusplus")
        for source in packages_of([originals[name] for name in brought], "source:Package"):
            self.assertIn("opyright", (licences / f"{source}.txt").read_text())
            self.assertIn(f"{source}=", (licences / "SOURCES").read_text())
        for name in brought:
            self.assertIn(name.partition(".")[0].removeprefix("lib"), notices)
        for licence in ("LGPL-2.1", "LGPL-3", "GPL-3"):
            self.assertTrue((licences / licence).is_file(), licence)

    def test_init_and_doctor_name_the_installed_files(self):
        program, configs = self.from_tarball / "bin/flagsweep", self.from_tarball / "share/flagsweep/configs"
        directive, url = run(program, "init", configs / "../kernels_src/axpy.cu").stdout.splitlines()[0].split()
        self.assertEqual((directive, unquote(url)), ("#:schema", f"file://{configs}/flagsweep.schema.json"))
        self.assertIn(str(configs), run(program, "doctor").stdout)

    def test_without_a_working_nvrtc_it_reads_results_and_says_how_to_get_one(self):
        program, toolkit = self.from_deb / "bin/flagsweep", self.folder("toolkit")
        (toolkit / "lib64").mkdir()
        (toolkit / "lib64/libnvrtc.so.13").touch()
        options = {"env": {"CUDA_PATH": str(toolkit)}, "cwd": toolkit}
        self.assertIn(
            "ftz", run(program, "explain", self.from_deb / "share/doc/flagsweep/results/sample", **options).stdout
        )
        config = self.from_deb / "share/flagsweep/configs/quickstart.toml"
        for command in (["doctor"], ["plan", config], ["run", config]):
            done = run(program, *command, status=3, **options)
            self.assertRegex(
                done.stdout + done.stderr, r"(?s)cannot load NVRTC.*set CUDA_PATH.*conda install.*pip install"
            )

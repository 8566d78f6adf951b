"""The JSON Schema of a config, against the loader."""

import json
import re
import tomllib

from common import CHECKOUT, FLAGSWEEP, InScratchFolder, lacking, run

try:
    import jsonschema
except ImportError:
    jsonschema = None

SCHEMA = json.loads((CHECKOUT / "configs/flagsweep.schema.json").read_text())
PARTS = SCHEMA["definitions"]
VALIDATOR = jsonschema and jsonschema.Draft7Validator(SCHEMA)


def setUpModule():
    if jsonschema is None:
        lacking("python3-jsonschema")


def config(top="", kernel="", argument='role = "out", shape = 1'):
    arguments = f'args = [{{ name = "y", type = "f32", {argument} }}]'
    return f'{top}\n[[kernel]]\nname = "k"\nsource = "k.cu"\ngrid = 1\nblock = 1\n{arguments}\n{kernel}\n'


class Schema(InScratchFolder):
    def load(self, text, status):
        (self.scratch / "k.cu").write_text("__global__ void k(float* y) { *y = 1; }")
        (self.scratch / "k.toml").write_text(text)
        return run(FLAGSWEEP, "plan", self.scratch / "k.toml", status=status).stderr

    def accepted_by_loader(self, text):
        """Given a key or word that is like none that it knows, the loader lists those."""
        listed = re.search(
            r"(?:it takes|must be one of) (\w+(?:, \w+)*?)(?:$|, not )", self.load(text, 2), re.MULTILINE
        )
        return set(listed[1].split(", "))

    def test_it_is_a_schema(self):
        VALIDATOR.check_schema(SCHEMA)

    def test_every_config_in_the_project_fits(self):
        files = [*CHECKOUT.glob("configs/*.toml"), *CHECKOUT.glob("tests/cases/**/*.toml")]
        self.assertGreater(len(files), 30)
        for file in files:
            with self.subTest(file):
                VALIDATOR.validate(tomllib.loads(file.read_text()))

    def test_what_init_prints_fits(self):
        VALIDATOR.validate(tomllib.loads(run(FLAGSWEEP, "init", CHECKOUT / "kernels_src/gemm.cu").stdout))

    def test_each_table_has_the_loaders_keys(self):
        odd = "qqqqqqqq = 1"
        tables = [
            (SCHEMA, config(top=odd)),
            (PARTS["run"], config(top=f"run = {{ {odd} }}")),
            (PARTS["kernel"], config(kernel=odd)),
            (PARTS["launch"], config(kernel=f"launch = {{ {odd} }}")),
            (PARTS["tolerance"], config(kernel=f"tolerance = {{ {odd} }}")),
            (PARTS["argument"], config(argument=odd)),
        ]
        *operations, formula = PARTS["reference"]["anyOf"]
        for form in operations:
            tables.append((form, config(kernel=f'reference = {{ op = "{form["properties"]["op"]["const"]}", {odd} }}')))
        for table, text in tables:
            with self.subTest(text):
                self.assertEqual(set(table["properties"]), self.accepted_by_loader(text))
        self.assertEqual(
            {"op", *formula["properties"]}, self.accepted_by_loader(config(kernel=f"reference = {{ {odd} }}"))
        )

    def test_each_choice_has_the_loaders_words(self):
        argument = PARTS["argument"]["properties"]
        operations = [form["properties"]["op"]["const"] for form in PARTS["reference"]["anyOf"][:-1]]
        for words, text in [
            (operations, config(kernel='reference = { op = "?" }')),
            (PARTS["library"]["enum"], config(kernel='libraries = ["?"]')),
            (argument["role"]["enum"], config(argument='role = "?"')),
            (argument["layout"]["enum"], config(argument='values = [1], layout = "?"')),
        ]:
            self.assertEqual(set(words), self.accepted_by_loader(text))

    def test_both_take_the_short_forms(self):
        text = config(
            top='seed = "2**40"\ngate = "default"\nvariants = ""\nrun = { timeout_s = 0.5e2 }',
            kernel='cases = [{ n = 1 }]\nlaunch = [{ args = "y" }]\nreference = [{ output = "y", expr = 1 }]',
            argument='role = "inout", values = [["0x1p0"]]',
        )
        self.load(text, 0)
        VALIDATOR.validate(tomllib.loads(text))

    def test_both_refuse_mistakes(self):
        for text in [
            "seed = 1",
            config().replace("grid = 1", ""),
            config().replace("grid = 1", "grid = [1, 1, 1, 1]"),
            config().replace('source = "k.cu"', ""),
            config().replace('type = "f32",', ""),
            config(top="seed = -1"),
            config(top="variants = []"),
            config(top='variants = [""]\nflags = { ftz = true }'),
            config(top="[flags]\nseed = 2"),
            config(top="run = { timeout_s = 0 }"),
            config(top='run = { cold_l2 = "yes" }'),
            config(top="run = { determinism_runs = 1.5 }"),
            config(kernel="gird = 1"),
            config(kernel='params = { "a b" = 1 }'),
            config(kernel="params = { n = [] }"),
            config(kernel='swap = ["y"]'),
            config(kernel='libraries = ["mkl"]'),
            config(kernel="tolerance = { ulp = 1 }"),
            config(kernel='reference = { op = "gemm", a = "y", b = "y" }'),
            config(kernel='reference = { op = "dot", x = "y", y = "y", result = "y", alpha = 2 }'),
            config(kernel='reference = { output = "y" }'),
            config(kernel='reference = { output = "y", expr = "1", file = "y.npy" }'),
            config(argument="shape = 1"),
            config(argument='role = "out"'),
            config(argument='role = "output", shape = 1'),
            config(argument='role = "out", shape = 1, init = 0'),
            config(argument="value = 1, shape = 1"),
            config(argument="init = 0, values = [1]"),
        ]:
            with self.subTest(text):
                self.assertRegex(self.load(text, 2), r"k\.toml:\d+:\d+: ")
                self.assertFalse(VALIDATOR.is_valid(tomllib.loads(text)))

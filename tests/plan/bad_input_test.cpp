#include <rapidcheck.h>

#include "plan/planning.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Planning, UnknownKeysAndNamesGetTheirLikelySpelling) {
    EXPECT_EQ(error_of("sed = 1"),
              "k.toml:1:1: error: unknown key 'sed' in the config; did you mean 'seed'?");
    EXPECT_EQ(error_of("", "tolerence = {}"),
              "k.toml:7:1: error: unknown key 'tolerence' in a kernel; did you mean 'tolerance'?");
    EXPECT_EQ(error_of("", "", "{ name = 'x', type = 'flaot', value = 1 }"),
              "k.toml:9:22: error: unknown type 'flaot'; did you mean 'float'?");
    EXPECT_THAT(error_of("flags = { fmadd = [true] }"),
                AllOf(StartsWith("k.toml:1:11: error:"), HasSubstr("fmad'?")));
    EXPECT_EQ(error_of("gate = ['fmad=false']\nvariants = ['']"),
              "k.toml:1:9: error: 'gate' names 'fmad=false', which is not among the variants");
    EXPECT_EQ(error_of("", "seed = 3"),
              "k.toml:7:1: error: 'seed' belongs at the top of the file, above every [table] heading");
}

TEST_F(Planning, WrongTypesAreNamed) {
    EXPECT_EQ(error_of("run = { cold_l2 = 'no' }"),
              "k.toml:1:19: error: 'cold_l2' must be true or false, not a string");
    EXPECT_EQ(error_of("run = { determinism_runs = 0 }"),
              "k.toml:1:28: error: 'determinism_runs' must be a whole number from 1 to 10000, not 0");
    EXPECT_EQ(error_of("", "params = { n = [] }"), "k.toml:7:16: error: 'n' must not be an empty list");
    EXPECT_EQ(error_of("", "", "{ name = 'x', type = 'f32', values = [[1, 2], [3]] }"),
              "k.toml:9:47: error: 'values' has rows of different lengths");
    EXPECT_THAT(error_of("# old Mac\rseed = 1"), HasSubstr("line endings"));
    EXPECT_THAT(error_of("seed = “1”"), HasSubstr("typographic quotes"));
    EXPECT_THAT(error_of("", "params = { real = double }"), HasSubstr("need quotes"));
}

TEST_F(Planning, SizesMustBeWholeAndPositive) {
    const auto size_error = [&](const std::string& shape) {
        return error_of("", "params = { n = 10 }",
                        "{ name = 'x', type = 'f32', role = 'out', shape = " + shape + " }");
    };
    EXPECT_EQ(size_error("0"),
              "k.toml:9:51: error: the size of 'x' must be at least 1, not 0 (in the case 'k n=10')");
    EXPECT_THAT(
        size_error("'n / 4'"),
        StartsWith("k.toml:9:52: error: the size of 'x' must be a whole number, but n / 4 is 2.5; ceil_div"));
    EXPECT_THAT(size_error("'2 * m'"), StartsWith("k.toml:9:56: error:"));
    EXPECT_THAT(size_error("['2**40', '2**40']"), HasSubstr("more than any machine has"));
    EXPECT_THAT(size_error("[3, 4], ld = 3"), HasSubstr("'ld' of 'x' must be at least 4, not 3"));
    EXPECT_THAT(error_of("", "params = { a = 'b + 1', b = 'a + 1' }"), HasSubstr("'a' depends on itself"));
}

TEST_F(Planning, FilesAndReferencesAreCheckedBeforeAnythingRuns) {
    const std::string x = "{ name = 'x', type = 'f32', shape = [4, 3], init = '1' }";
    EXPECT_EQ(error_of("", "", "{ name = 'x', type = 'f32', file = 'x.npy' }"),
              "k.toml:9:36: error: cannot read 'x.npy': No such file or directory");
    EXPECT_THAT(error_of("", "reference = { op = 'gemv', a = 'x', x = 'x', y = 'y' }", x),
                HasSubstr("'x' has shape [4, 3], but the reference needs a length of 3"));
    EXPECT_THAT(error_of("", "reference = { op = 'axpy', x = 'x', y = 'y' }", x),
                HasSubstr("reads 'y', which has no initial values"));
    EXPECT_THAT(error_of("", "reference = { output = 'x', expr = '1' }", x),
                HasSubstr("'x' is not an output"));
    EXPECT_THAT(error_of("", "tolerance = { max_ulp = 1 }"), HasSubstr("'max_ulp' needs a reference"));
    EXPECT_THAT(error_of("", "libraries = ['blis']"), HasSubstr("needs a BLAS reference"));
}

TEST_F(Planning, WhatWouldMisleadIsRefusedOrNoted) {
    EXPECT_EQ(error_of("variants = ['-DS=3']", "defines = { S = 2 }"),
              "k.toml:7:13: error: 'S' is a define, and the variant 'DS=3' has -DS=3 too; keep one of them");
    EXPECT_EQ(error_of("variants = ['-DS=3']\ngate = ['DS=3']"), "no error");
    EXPECT_THAT(plan_of("", "swap = ['x', 'y']", "{ name = 'x', type = 'f32', shape = 4, init = '1' }").notes,
                ::testing::ElementsAre(HasSubstr("'x' is checked only with")));
}

TEST_F(Planning, ADamagedConfigIsPlannedOrRefusedWithAPlace) {
    const std::string good =
        config_text("variants = ['']", "params = { n = [2, 3] }\nreference = { output = 'y', expr = 'n' }",
                    "{ name = 'x', type = 'i8', shape = ['n', 2], init = 'i', layout = 'col', ld = 5 }");
    EXPECT_TRUE(rc::check([&] {
        std::string text = good;
        text[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()))] =
            *rc::gen::elementOf(std::string("0-9.,'[]{}=xn \n"));
        const std::string error = input_error_of([&] { make_plan(config_of(text)); });
        RC_ASSERT(error == "no error" || error.starts_with((files.path() / "k.toml:").string()));
    }));
}

}  // namespace
}  // namespace flagsweep::test

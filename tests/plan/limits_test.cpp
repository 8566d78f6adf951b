#include <fmt/format.h>
#include <malloc.h>
#include <rapidcheck.h>

#include <ctime>

#include "plan/planning.hpp"

namespace flagsweep::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// `pattern` with each @ replaced by 1, 2, ... `count`, joined by `between`.
std::string series(int count, const std::string& pattern, std::string_view between = ", ") {
    std::string text;
    for (int number = 1; number <= count; ++number) {
        if (number > 1) text += between;
        for (const char letter : pattern) letter == '@' ? text += std::to_string(number) : text += letter;
    }
    return text;
}

std::string axis(const std::string& name, int count, const std::string& pattern = "@") {
    return fmt::format("{} = [{}]", name, series(count, pattern));
}

std::string dotted_key(int parts) { return series(parts, "a", "."); }

class Limits : public Planning {
protected:
    std::filesystem::path sparse_file(const std::string& name, std::uintmax_t bytes) const {
        auto path = files.write(name, "");
        std::filesystem::resize_file(path, bytes);
        return path;
    }

    /// Bounds that a loaded machine meets, and that nothing quadratic can.
    void expect_cheap_plan(const std::string& text, std::size_t variants_in_all) const {
        const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
        const std::clock_t start = std::clock();
        const Config config = config_of(text);
        const std::size_t before = allocated();
        const Plan plan = make_plan(config);
        EXPECT_LT((allocated() - before) / variants_in_all, 3000U);
        EXPECT_LT(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, 10);
        EXPECT_EQ(plan.cases.size() * plan.cases.back().kernel->variants.size(), variants_in_all);
    }
};

TEST_F(Limits, NestingOfEveryKindIsRefusedBeforeItOverflowsTheStack) {
    const std::string key = dotted_key(100'000);
    const std::string some = dotted_key(200);
    for (const std::string& line : {
             key + " = 1",
             "[" + key + "]",
             "[[" + key + "]]",
             R"("'".)" + key + " = 1",
             R"("\"".)" + key + " = 1",
             R"(x = { s = '''a'''', )" + key + " = 1 }",
             "x = " + std::string(100'000, '['),
             "x = " + series(200, "{ " + some + " = ", "") + "1" + std::string(200, '}'),
         })
        EXPECT_EQ(error_of(line), "k.toml:1: error: keys, tables and lists may be nested at most 256 deep")
            << line.substr(0, 30);
    EXPECT_THAT(error_of("[" + some + "]\n" + some + " = 1"), StartsWith("k.toml:2: error: keys, tables"));
    EXPECT_THAT(error_of(dotted_key(256) + " = 1"), HasSubstr("unknown key 'a'"));
}

TEST_F(Limits, WhatOnlyLooksNestedIsAccepted) {
    const std::string noise = series(300, ".[{=", "");
    EXPECT_EQ(error_of("# " + noise), "no error");
    EXPECT_EQ(error_of("", "defines = { A = '''\n" + noise + "''' }"), "no error");
    EXPECT_EQ(error_of("", "", "{ name = 'x', type = 'f32', " + axis("values", 1000, "[@.5]") + " }"),
              "no error");
    EXPECT_TRUE(rc::check([&](bool multiline) {
        const auto word = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("'#.[]{}=, a")));
        const std::string text = fmt::format("x = [{0}{1}\\\"{0}, {{ ", multiline ? R"(""")" : "\"", word);
        RC_ASSERT(error_of(text + dotted_key(254) + " = 1 }]").find("unknown key 'x'") != std::string::npos);
        RC_ASSERT(error_of(text + dotted_key(255) + " = 1 }]").ends_with("256 deep"));
    }));
}

TEST_F(Limits, LargeFilesAreRefusedUnread) {
    EXPECT_THAT(
        input_error_of([&] { load_config(sparse_file("big.toml", 1 << 30)); }),
        EndsWith("big.toml: error: this file has 1.0 GiB, and a config may have 16.0 MiB; put data in a "
                 ".npy or .csv file"));
    sparse_file("x.bin", 2 * host_memory_bytes());
    EXPECT_THAT(error_of("", "", "{ name = 'x', type = 'f32', file = 'x.bin' }"),
                AllOf(StartsWith("k.toml:9:36: error:"), HasSubstr("more than this machine's")));
    sparse_file("table.h", 65 << 20);
    files.write("tables.h", "\n#include \"table.h\"");
    EXPECT_EQ(error_of("variants = ['-include tables.h']"),
              "tables.h:2: error: 'table.h' has 65.0 MiB, and a source file may have 64.0 MiB; put data in a "
              ".npy file");
}

TEST_F(Limits, LongListsOfAKernelAreRefused) {
    EXPECT_EQ(error_of("", "params = { " + series(1001, "p@ = 1") + " }"),
              "k.toml:7:10: error: 'params' has 1001 keys, and may have at most 1000");
    EXPECT_EQ(error_of("", "launch = [" + series(10'001, "{}") + "]"),
              "k.toml:7:10: error: 'launch' has 10001 launches, and may have at most 10000");
    EXPECT_EQ(
        error_of("", "",
                 "{ name = 's', " + axis("fields", 4095, "{ name = 'a@', type = 'u8', value = 1 }") + " }"),
        "k.toml:8:8: error: 'args' has 4097 arguments and fields, and may have at most 4096");
    EXPECT_EQ(error_of("", "", "{ name = 'x', type = 'u8', role = 'out', " + axis("shape", 65, "1") + " }"),
              "k.toml:9:50: error: 'shape' has 65 dimensions, and may have at most 64");
}

TEST_F(Limits, TheLongestChainOfParamsIsResolved) {
    std::string chain;
    for (int link = 1; link < 1000; ++link) chain += fmt::format("p{} = 'p{} + 1', ", link, link + 1);
    const Plan plan = plan_of("", "params = { " + chain + "p1000 = 1 }",
                              "{ name = 'x', type = 'f32', shape = 'p1', init = '0' }");
    EXPECT_EQ(plan.cases.at(0).buffers.at(1).shape, Shape{1000});
}

TEST_F(Limits, TooManyVariantsOrCasesAreRefusedBeforeAnyIsMade) {
    const std::clock_t start = std::clock();
    EXPECT_EQ(
        error_of("[flags]\n" + series(70, "DX@ = [0, 1]", "\n")),
        "k.toml:21:1: error: the flags make more than 1000000 variants, the most that a kernel may have");
    const std::string huge = "params = { " + series(70, "p@ = [0, 1]") + " }";
    EXPECT_EQ(error_of("", huge),
              "k.toml:3:8: error: the axes of 'k' make 1.18e+21 cases, and a config may have 1000000 in all");
    EXPECT_THAT(error_of("", huge + "\nwhere = 'p1 > 1'"), HasSubstr("'where' can choose among 10000000"));
    const std::string million = fmt::format("params = {{ {}, {} }}", axis("m", 1000), axis("n", 1000));
    EXPECT_EQ(
        error_of("", million),
        "k.toml:3:8: error: with 1000000 cases of 32 variants, 'k' brings the config to 32000000 variants in "
        "all, and it may have 10000000; split the sweep into several configs");
    const std::string launches = "\nlaunch = [" + series(10'000, "{}") + "]";
    EXPECT_THAT(error_of("variants = ['']", million + launches,
                         series(100, "{ name = 'a@', type = 'u8', value = 1 }")),
                HasSubstr("of memory, and this machine has"));
    EXPECT_LT(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, 2);
}

TEST_F(Limits, KernelsShareTheLimitAndThoseNamedComeFirst) {
    std::string large = config_text("variants = ['']",
                                    fmt::format("params = {{ {}, {} }}", axis("m", 1000), axis("n", 1000)));
    large.replace(large.find("'k'"), 3, "'large'");
    const Config config = config_of(large + config_text("", ""));
    EXPECT_THAT(input_error_of([&] { make_plan(config); }), HasSubstr("a config may have 1000000 in all"));
    EXPECT_EQ(make_plan(config, {"k"}).cases.size(), 1U);
}

TEST_F(Limits, LargeSweepsPlanQuicklyInLittleMemory) {
    files.write("x.csv", series(50'000, "@.5", "\n"));
    const std::string inputs = "{ name = 'x', type = 'f32', file = 'x.csv' },\n{ name = 'z', type = 'f32', " +
                               axis("values", 5000) + " }";
    expect_cheap_plan(
        config_text("variants = ['']", fmt::format("params = {{ {}, {} }}", axis("m", 100), axis("n", 200)),
                    inputs),
        20'000);
    expect_cheap_plan(config_text("variants = ['']", axis("cases", 20'000, "{ n = @ }")), 20'000);
    expect_cheap_plan(config_text("", fmt::format("flags = {{ {}, {} }}", axis("DA", 100), axis("DB", 200))),
                      20'000);
    expect_cheap_plan(config_text(axis("variants", 20'000, "'-std=c++17 -DA=@'"), ""), 20'000);
}

TEST_F(Limits, AWhereOverTenMillionCombinationsEndsQuickly) {
    const std::clock_t start = std::clock();
    const std::string axes =
        "params = { " + series(7, "p@ = [" + series(10, "@") + "]") + ", area = 'p1 * p2 * p3 * p4 * p5' }\n";
    // p1 to p5 are all 1, or one of them is 2.
    EXPECT_EQ(plan_of("variants = ['']", axes + "where = 'area < 3 and p6 / p7 > 9.5'").cases.size(), 6U);
    EXPECT_THAT(error_of("", axes + "where = 'p1 + p7 > 3'"), HasSubstr("at least 1000001 cases"));
    EXPECT_THAT(error_of("", axes + "where = 'p1 > 10 and p9'"), HasSubstr("unknown name 'p9'"));
    EXPECT_THAT(error_of("", axes + "where = 'p1 > 9 and 1 // (p7 - 4) > 1'"), HasSubstr("division by zero"));
    EXPECT_LT(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, 20);
}

TEST_F(Limits, CasesShareListedValuesOnlyWhereTheyAreEqual) {
    const Plan plan = plan_of("", "params = { real = ['f32', 'f64'], pi = [1, 2], other = [1, 2] }",
                              "{ name = 'x', type = 'real', values = ['pi', 3] }");
    const auto values = [&](std::size_t index) { return plan.cases.at(index).buffers.at(1).initial; };
    EXPECT_EQ(values(0).identity, values(1).identity);
    EXPECT_NE(values(0).identity, values(2).identity);
    EXPECT_EQ(values(4).make().bytes().size(), 2 * sizeof(double));
}

TEST_F(Limits, NotesAreCutShort) {
    const auto notes = plan_of(axis("variants", 150, "'-O3 -DA=@'")).notes;
    EXPECT_EQ(notes.size(), 101U);
    EXPECT_EQ(notes.back(), "and 50 more notes");
}

}  // namespace
}  // namespace flagsweep::test

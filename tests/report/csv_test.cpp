#include "results/report/csv.hpp"

#include <rapidcheck.h>

#include <cmath>

#include "results/report/result_sheets.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

std::string csv_of(const Cell& cell, ColumnKind kind = ColumnKind::name,
                   CsvDialect dialect = CsvDialect::decimal_point) {
    return render_csv(
        {.columns = {{"a", kind}, {"b"}},
         .rows = 1,
         .cell = [&](std::size_t, std::size_t column) { return column == 0 ? cell : Cell(true); }},
        dialect);
}

TEST(Csv, NoCellIsAFormula) {
    for (const std::string text : {"=1+1", "-fmad=false", "+a", "@SUM(1)", " =1", "-inf", "-1+2"})
        EXPECT_EQ(csv_of(text, ColumnKind::setting), "a,b\n'" + text + ",true\n");
    EXPECT_EQ(csv_of("x;=1"), "a,b\n\"x;=1\",true\n");
    EXPECT_EQ(csv_of("-1.5e-3", ColumnKind::digits), "a,b\n-1.5e-3,true\n");
    EXPECT_EQ(csv_of(-0.1), "a,b\n-0.1,true\n");
    EXPECT_EQ(csv_of(HUGE_VAL), "a,b\ninf,true\n");
}

TEST(Csv, OnlyNamesThatLookLikeValuesAreGuarded) {
    for (const std::string text :
         {"007", "1e5", "3/4", "2024-01-05", "DEC1", "12:30", "5%", "(5)", "TRUE", "NA", "nan", "#N/A"})
        EXPECT_EQ(csv_of(text), "a,b\n'" + text + ",true\n");
    for (const std::string text :
         {"e5", "t1", "r1e5", "may", "3x3", "conv2d", "na", "dec n=1", "NVIDIA H200"})
        EXPECT_EQ(csv_of(text), "a,b\n" + text + ",true\n");
}

TEST(Csv, DecimalCommasChangeNumbersOnly) {
    const auto with_commas = [](const Cell& cell, ColumnKind kind) {
        return csv_of(cell, kind, CsvDialect::decimal_comma);
    };
    EXPECT_EQ(with_commas(-2.5e-7, ColumnKind::error), "a;b\n-2,5e-07;true\n");
    EXPECT_EQ(with_commas("0.25", ColumnKind::setting), "a;b\n0,25;true\n");
    EXPECT_EQ(with_commas("0.25f", ColumnKind::setting), "a;b\n0.25f;true\n");
    EXPECT_EQ(with_commas("k a=0.5", ColumnKind::name), "a;b\nk a=0.5;true\n");
}

TEST(Csv, IsAlwaysUtf8AndSaysSoWhereItMatters) {
    EXPECT_EQ(csv_of("Größe 行列 🙂"), "\uFEFFa,b\nGröße 行列 🙂,true\n");
    for (const std::string stray : {"\xff", "\xe9", "\x01", "\xc3"})
        EXPECT_EQ(csv_of("x" + stray + "y"), "\uFEFFa,b\nx\uFFFDy,true\n");
    EXPECT_EQ(csv_of("\xc0\x80"), "\uFEFFa,b\n\uFFFD\uFFFD,true\n");
    EXPECT_EQ(csv_of("\xed\xa0\x80"), "\uFEFFa,b\n\uFFFD\uFFFD\uFFFD,true\n");
}

TEST(Csv, TextReadsBackWhole) {
    const ScratchFolder folder;
    EXPECT_TRUE(rc::check([&] {
        const auto text =
            *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a,\"\n\r\t =-;1")));
        const std::string back = read_csv(folder.write("t.csv", csv_of(text))).at(0).at("a");
        RC_ASSERT(back == text || back == "'" + text);
    }));
}

TEST(Matrices, HaveVariantsDownAndCasesAcross) {
    const Row first{.case_name = "a",
                    .output = "y",
                    .variant = "default",
                    .flags = MathFlags{},
                    .error = ErrorStatistics{.rel_l2_err = 0.5},
                    .timing = Timing{.median_us = 2},
                    .flops = 4000};
    const Row library{.case_name = "a", .output = "y", .variant = "blis", .flops = 4000};
    const Row second{.case_name = "b",
                     .output = "z",
                     .variant = "ftz=true",
                     .flags = MathFlags{},
                     .error = ErrorStatistics{.rel_l2_err = 0, .nonfinite_mismatches = 1},
                     .timing = Timing{.median_us = 4}};
    const Rows rows{&first, &library, &second};
    EXPECT_EQ(render_csv(error_matrix(rows, "rel_l2_err")),
              "variant,a: y [rel_l2_err],b: z [rel_l2_err]\ndefault,0.5,\nftz=true,,inf\nblis,,\n");
    EXPECT_EQ(render_csv(throughput_matrix(rows)),
              "variant,a [GFLOP/s],b [runs/s]\ndefault,2,\nftz=true,,250000\nblis,,\n");
}

}  // namespace
}  // namespace flagsweep::test

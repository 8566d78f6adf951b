#include "results/report/compare/snapshots.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "results/analysis/comparison.hpp"
#include "results/journal/journal.hpp"
#include "results/report/csv.hpp"
#include "results/report/result_sheets.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

class SavedResults : public ::testing::Test {
protected:
    Snapshot read(std::string_view content) const {
        return read_snapshot(folder.write("r.csv", content), default_metric);
    }

    /// Without the folder's name.
    std::string refusal_of(std::string_view content) const {
        const std::string error = input_error_of([&] { read(content); });
        return error.substr(error.find("r.csv") + 5);
    }

    ScratchFolder folder;
};

TEST_F(SavedResults, AreReadAsSpreadsheetsSaveThem) {
    const std::string plain = "variant,case,time_us,deterministic\ndefault,'007,1234.5,true\n";
    const std::string decorated =
        "sep=;\nNightly run;;\n\nCase;Variant; time_us "
        ";deterministic;;\n007;default;1,2345E+03;VRAI;;\n;;;\n;;9,5;\n";
    const std::string quoted =
        "\"case\",\"variant\",\"time_us\",\"deterministic\",\"mine\"\r\"''007\",\"default\",\"1,234."
        "50\",1,\"a\rb\"";
    std::string utf16 = "\xff\xfe";
    for (const char letter : plain) utf16 += {letter == ',' ? '\t' : letter, '\0'};
    for (const std::string& content : std::vector<std::string>{
             plain, utf16, "\uFEFFvariant;case;time_us;deterministic\r\ndefault;'007;1.234,5;WAHR\r\n",
             decorated, quoted, "case;variant;time_us;deterministic\n'007;default;1\u00a0234,5;ИСТИНА\n"}) {
        const Snapshot snapshot = read(content);
        ASSERT_EQ(snapshot.rows.size(), 1U) << content;
        EXPECT_EQ(snapshot.rows[0].case_name, "007") << content;
        EXPECT_EQ(snapshot.rows[0].variant, "default") << content;
        EXPECT_EQ(snapshot.rows[0].time_us->value, 1234.5) << content;
        EXPECT_EQ(snapshot.rows[0].deterministic, true) << content;
        EXPECT_TRUE(snapshot.lacks("status"));
    }
}

TEST_F(SavedResults, WhatCannotBeReadSafelyIsRefusedWithItsPlace) {
    using ::testing::StartsWith;
    EXPECT_EQ(refusal_of("kernel,variant\nk,v\n"), ": error: no line has the headings 'case' and 'variant'");
    EXPECT_EQ(refusal_of("case,variant,time_us\nk,v,1\n\nk,w,###\n"),
              ":4:3: error: time_us is '###', which is no number");
    EXPECT_EQ(refusal_of("case,variant,status\nk,v,fine\n"),
              ":2:3: error: status is 'fine', which is no status");
    EXPECT_THAT(refusal_of("case,variant,time_us,gflops\nk,v,1"),
                StartsWith(":2: error: this row has 3 cells under 4 headings"));
    EXPECT_THAT(refusal_of("case;variant;time_us\nk;v;8,512\n"),
                StartsWith(":2:3: error: time_us is '8,512', and no number"));
    EXPECT_THAT(refusal_of("case;variant;time_us\nk;v;0.5\nk;w;8.511.999\n"),
                StartsWith(":3:3: error: time_us is '8.511.999', but other"));
    EXPECT_THAT(refusal_of("case,variant\nGr\xf6\xdf,v\n"),
                ::testing::EndsWith("save the file as \"CSV UTF-8\""));
    EXPECT_THAT(refusal_of("case,variant,time_us,time_us\nk,v,1,2\n"),
                ::testing::EndsWith("two columns are headed 'time_us'"));
}

TEST_F(SavedResults, AFigureIsGoodToItsLastPlace) {
    const Snapshot rounded = read("case,variant,rel_l2_err,time_noise\nk,v,2.03E-07,1.9%\nk,w,0,\n");
    EXPECT_DOUBLE_EQ(rounded.rows[0].error->slack, 5e-10);
    EXPECT_DOUBLE_EQ(rounded.rows[0].time_noise->most(), 0.0195);
    EXPECT_DOUBLE_EQ(rounded.rows[1].error->slack, 5e-10);
    const Snapshot whole =
        read("case,variant,rel_l2_err,nonfinite_mismatches\nk,v,0.12345678901234567,0\nk,w,0.5,0\nk,x,0,3\n");
    EXPECT_LT(whole.rows[1].error->slack, 1e-14);
    EXPECT_EQ(whole.rows[2].error->value, HUGE_VAL);
}

TEST_F(SavedResults, NoSavingOfTheSampleIsAChange) {
    const auto sample = project_path("results/sample");
    const Snapshot original = read_snapshot(sample, default_metric);
    const Results results = read_results(sample);
    const Rows rows = results.rows();
    EXPECT_TRUE(rc::check([&](unsigned seed, bool has_commas) {
        const Sheet sheet = results_sheet(rows);
        std::vector<std::size_t> order(sheet.columns.size());
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), std::mt19937(seed));
        const std::string format =
            fmt::format("{{:.{}{}}}", *rc::gen::inRange(0, 17), *rc::gen::element('f', 'E', 'g'));
        Sheet saved{.rows = sheet.rows};
        for (const std::size_t column : order)
            saved.columns.push_back({sheet.columns[column].key, ColumnKind::digits});
        saved.cell = [&](std::size_t row, std::size_t place) {
            const Cell cell = sheet.cell(sheet.rows - 1 - row, order[place]);
            const auto* number = std::get_if<double>(&cell);
            return number != nullptr ? Cell(fmt::format(fmt::runtime(format), *number)) : cell;
        };
        const Snapshot again =
            read(render_csv(saved, has_commas ? CsvDialect::decimal_comma : CsvDialect::decimal_point));
        for (const Comparison& found : {compare(original, again, {1, 1}), compare(again, original, {1, 1})}) {
            RC_ASSERT(found.in_both == rows.size());
            RC_ASSERT(found.rows.empty());
            RC_ASSERT(found.environment.empty());
        }
    }));
}

}  // namespace
}  // namespace flagsweep::test

#include "journal/journal.hpp"

#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "model/files.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

TEST(Journal, EveryDoubleSurvives) {
    const auto survives = [](double value) {
        const RowsRecord record{"k", {{.error = ErrorStatistics{.max_ulp = value}}}};
        const Row row = std::get<RowsRecord>(decode_record(encode_record(record), {}).value()).rows.at(0);
        const double back = row.error->max_ulp.value();
        return !row.error->mean_ulp && !row.timing && (std::isnan(value) ? std::isnan(back) : back == value);
    };
    for (const double value : {HUGE_VAL, -HUGE_VAL, std::nan(""), 5e-324, 0.0})
        EXPECT_TRUE(survives(value)) << value;
    EXPECT_TRUE(rc::check(
        [&](std::uint64_t bits) { RC_ASSERT(survives(std::bit_cast<double>(bits * 0x9e3779b97f4a7c15))); }));
}

TEST(Journal, ANumberThatIsNoCountDamagesItsLine) {
    const auto reads = [](const std::string& format, const std::string& field) {
        const std::string line =
            R"({"format":)" + format + R"(,"key":"k","record":"rows","rows":[{)" + field + "}]}";
        return decode_record(line, {}).has_value();
    };
    EXPECT_TRUE(reads("1", R"("elements":18446744073709551615,"operations":{"add":1})"));
    for (const std::string number : {"4e70", "-1", "1.5"}) {
        EXPECT_FALSE(reads("1", R"("elements":)" + number)) << number;
        EXPECT_FALSE(reads("1", R"("operations":{"add":)" + number + "}")) << number;
        EXPECT_FALSE(reads(number, "")) << number;
    }
    EXPECT_FALSE(reads("4294967297", ""));
}

TEST(Journal, AnyBytesInAMessageStillGiveOneReadableLine) {
    EXPECT_TRUE(rc::check([](const std::string& message) {
        const std::string line = encode_record(RowsRecord{"k", {{.message = message}}});
        RC_ASSERT(line.find('\n') == line.size() - 1);
        RC_ASSERT(decode_record(line, {}).has_value());
    }));
}

TEST(Journal, ACutAnywhereLosesOnlyTheRecordThatItFallsIn) {
    const std::string head = encode_record(RunRecord{.keys = {"a", "b", "c"}}) +
                             encode_record(RowsRecord{"a", {{.variant = "a"}}});
    const std::string last = encode_record(RowsRecord{"b", {{.variant = "b"}}});
    for (std::size_t kept = 0; kept < last.size(); kept += 7) {
        const ScratchFolder folder;
        folder.write("journal.jsonl", head + last.substr(0, std::min(kept, last.size() - 2)));
        Journal(folder.path()).append(RowsRecord{"c", {{.variant = "c"}}});
        const Results results = read_results(folder.path());
        ASSERT_EQ(results.rows().size(), 2U);
        EXPECT_EQ(results.rows()[1]->variant, "c");
        EXPECT_EQ(results.pending(), 1U);
    }
}

TEST(Journal, TheLatestWholeRecordOfAKeyCountsHoweverItIsSpelled) {
    const ScratchFolder folder;
    const auto line = [](const char* key, const char* variant) {
        return encode_record(RowsRecord{key, {{.variant = variant}}});
    };
    EXPECT_EQ(key_at_start(line("a", "")), "a");
    folder.write("journal.jsonl", line("a", "old") + line("b", "old") + line("unused", "old") +
                                      encode_record(RunRecord{.keys = {"a", "b"}}) + line("a", "new") +
                                      line("a", "torn").substr(0, 60) + "\n " + line("b", "new"));
    const Results results = read_results(folder.path());
    EXPECT_EQ(results.rows_by_key.size(), 2U);
    for (const Row* row : results.rows()) EXPECT_EQ(row->variant, "new");
    EXPECT_THAT(results.damaged_lines, ::testing::ElementsAre(6));
}

TEST(Journal, ALostRunDoesNotBringBackTheOneBeforeIt) {
    const ScratchFolder folder;
    const std::string start = encode_record(RunRecord{.keys = {"old"}}) +
                              encode_record(RowsRecord{"old", {{}}}) + "X" +
                              encode_record(RunRecord{.keys = {"new"}});
    folder.write("journal.jsonl", start + encode_record(RowsRecord{"new", {{}}}));
    EXPECT_THAT(input_error_of([&] { read_results(folder.path()); }),
                ::testing::HasSubstr("journal.jsonl:3: error: this damaged line started a later run"));
}

/// The start of a real run, with the fields that results/sample is too early to have.
TEST(Journal, TheStoredSampleOfLaterFieldsOpensWhole) {
    const Results results = read_results(project_path("tests/journal/sample"));
    const RunRecord& run = results.run.value();
    std::string again = encode_record(run);
    for (std::size_t index = 0; index < 2; ++index)
        again += encode_record(RowsRecord{run.keys[index], results.rows_by_key.at(run.keys[index])});
    EXPECT_EQ(again, read_file(project_path("tests/journal/sample/journal.jsonl")));
    EXPECT_EQ(run.cases.at(0).keys, 36U);
    EXPECT_EQ(results.rows().at(0)->conditions.sm_clock_mhz, 1980);
    EXPECT_EQ(results.rows().at(0)->error.value().ulp_histogram.at(1), 2422U);
}

TEST(Journal, ASecondWriterAndANewerFormatAreRefused) {
    const ScratchFolder folder;
    {
        const Journal first(folder.path());
        EXPECT_THAT(input_error_of([&] { Journal{folder.path()}; }),
                    ::testing::HasSubstr("another flagsweep is writing"));
    }
    folder.write("journal.jsonl", "{\"format\":2}\n");
    EXPECT_THAT(input_error_of([&] { Journal{folder.path()}; }),
                ::testing::HasSubstr("journal.jsonl:1: error: the journal has format 2"));
}

}  // namespace
}  // namespace flagsweep::test

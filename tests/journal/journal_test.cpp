#include "results/journal/journal.hpp"

#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.hpp"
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
        again += encode_record(results.record_of(run.keys[index]));
    std::istringstream stored(read_file(project_path("tests/journal/sample/journal.jsonl")));
    std::istringstream written(again);
    for (std::string old_line, new_line; std::getline(stored, old_line) && std::getline(written, new_line);) {
        // Fields may have been added since, and none may be lost or changed.
        for (const auto& change :
             nlohmann::json::diff(nlohmann::json::parse(old_line), nlohmann::json::parse(new_line)))
            EXPECT_TRUE(change["op"] == "add" || change["path"] == "/format") << change;
    }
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
    const std::string body = R"({"format":3,"record":"run")";
    const std::string other_checksum = body + R"(,"checksum":"?"})" + "\n";
    for (const std::string& text : {body + "}", body + seal_of(body), other_checksum + other_checksum}) {
        folder.write("journal.jsonl", text);
        EXPECT_THAT(input_error_of([&] { Journal{folder.path()}; }),
                    ::testing::HasSubstr("journal.jsonl:1: error: the journal has format 3"));
    }
}

TEST(Journal, AnyChangedByteCostsItsLineAndNoOther) {
    const ScratchFolder folder;
    const std::string head = encode_record(RunRecord{.keys = {"a", "b"}});
    const std::string line =
        encode_record(RowsRecord{"a", {{.error = ErrorStatistics{.rel_l2_err = 3.5e-8}}}});
    const std::string tail = encode_record(RowsRecord{"b", {{.variant = "b"}}});
    const auto is_left_out = [&](std::size_t at, char byte) {
        std::string damaged = line;
        damaged[at] = byte;
        folder.write("journal.jsonl", head + damaged + tail);
        const Results results = read_results(folder.path());
        return results.rows().size() == 1 && results.rows()[0]->variant == "b" &&
               results.damaged_lines.at(0) == 2;
    };
    for (std::size_t at = 0; at + 1 < line.size(); ++at) EXPECT_TRUE(is_left_out(at, line[at] ^ 1)) << at;
    for (const char digit : {'0', '1', '9'}) EXPECT_TRUE(is_left_out(line.find(':') + 1, digit)) << digit;
    EXPECT_TRUE(rc::check([&](char byte) {
        const auto at = *rc::gen::inRange<std::size_t>(0, line.size() - 1);
        RC_ASSERT(byte == line[at] || is_left_out(at, byte));
    }));
}

TEST(Journal, WithdrawnRowsStayAwayUntilTheyAreStoredAgain) {
    const ScratchFolder folder;
    const std::string rows = encode_record(RowsRecord{"a", {{}}});
    const std::string text = rows + encode_record(RunRecord{.keys = {"a"}, .withdrawn = {"a"}}) +
                             encode_record(RunRecord{.keys = {"a"}});
    folder.write("journal.jsonl", text);
    EXPECT_EQ(read_results(folder.path()).pending(), 1U);
    folder.write("journal.jsonl", text + rows);
    EXPECT_EQ(read_results(folder.path()).pending(), 0U);
}

}  // namespace
}  // namespace flagsweep::test

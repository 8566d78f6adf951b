#include "cli/sample_kernels.hpp"
#include "overnight/stored.hpp"
#include "results/journal/merge.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

const std::string five_cases = "variants = ['', '-prec-div=false']\n" +
                               kernel_table("divide", "params = { n = [1, 2, 3] }\n" + divide_reference) +
                               kernel_table("other", "entry = 'divide'\nparams = { n = [1, 2] }");

class Shards : public ::testing::Test {
protected:
    Shards() {
        files.write("k.cu", divide_source);
        files.write("sweep.toml", five_cases);
    }

    std::filesystem::path at(const std::string& out) const { return files.path() / out; }

    Finished run(const std::string& out, std::vector<std::string> options = {}) const {
        options.insert(options.begin(), {"run", at("sweep.toml"), "--backend", "emulator", "--out", at(out)});
        return flagsweep(options);
    }

    Finished merge(const std::vector<std::string>& shards) const {
        std::vector<std::string> words{"merge", "--out", at("merged")};
        for (const std::string& shard : shards) words.push_back(at(shard));
        return flagsweep(words);
    }

    ScratchFolder files;
};

TEST_F(Shards, MergeToTheWholeWhateverTheirOrderAndRepeats) {
    ASSERT_EQ(run("whole").status, 0);
    EXPECT_EQ(run("a", {"--shard", "0/3", "--save-outputs"}).status, 0);
    EXPECT_EQ(run("b", {"--shard", "1/3", "--jobs", "5"}).status, 0);
    EXPECT_EQ(read_csv(at("b") / "results.csv").size(), 4U);

    std::filesystem::create_directory(at("c"));
    const Finished partial = merge({"b", "a", "c"});
    EXPECT_EQ(partial.status, 1);
    EXPECT_THAT(partial.out, HasSubstr("missing: 2 of 2 variants of divide n=3\nshard 2/3 is absent"));
    EXPECT_EQ(read_csv(at("merged") / "results.csv").size(), 8U);

    EXPECT_EQ(run("c", {"--shard", "2/3"}).status, 0);
    EXPECT_EQ(merge({"c", "a", "b", "a", "merged"}).status, 0);
    EXPECT_EQ(all_tables(at("merged")), all_tables(at("whole")));
    EXPECT_EQ(stored_rows(at("merged")).size(), 10U);
    EXPECT_FALSE(std::filesystem::is_empty(at("merged") / "outputs"));
    EXPECT_THAT(run("merged").err, HasSubstr("0 variants to measure"));

    EXPECT_EQ(merge({"b"}).status, 1);
    EXPECT_EQ(flagsweep({"report", at("merged")}).status, 0);
    EXPECT_EQ(read_csv(at("merged") / "results.csv").size(), 4U);
}

TEST(Merging, TakesACaseFromItsOwnShardAndNotFromALaterOnesLeftovers) {
    const auto shard = [](const std::string& part, const std::string& started) {
        const RunRecord run{
            .started = started, .keys = {"a", "b"}, .cases = {{"A", "i", 1}, {"B", "j", 1}}, .shard = part};
        return ShardResults{part, {run, {{"a", {{.device = part}}}, {"b", {{.device = part}}}}}};
    };
    const Merged merged = merge_shards({shard("0/2", "later"), shard("1/2", "earlier")});
    EXPECT_EQ(merged.results.rows().at(0)->device, "0/2");
    EXPECT_EQ(merged.results.rows().at(1)->device, "1/2");
}

TEST_F(Shards, OfOtherInputsAreRefusedAndNothingIsWritten) {
    run("a", {"--shard", "0/2"});
    const auto refusal_after = [&](const std::string& file, const std::string& content) {
        const std::string before = read_file(at(file));
        files.write(file, content);
        run("b", {"--shard", "1/2"});
        files.write(file, before);
        const Finished refused = merge({"a", "b"});
        EXPECT_EQ(refused.status, 2);
        EXPECT_FALSE(std::filesystem::exists(at("merged")));
        return refused.err;
    };
    EXPECT_THAT(refusal_after("sweep.toml", "seed = 2\n" + five_cases),
                HasSubstr("inputs of 'divide n=1' differ"));
    EXPECT_THAT(refusal_after("k.cu", divide_source + "// edited"),
                HasSubstr("inputs of 'divide n=1' differ"));
    EXPECT_THAT(refusal_after("sweep.toml", five_cases + kernel_table("more", "entry = 'divide'")),
                HasSubstr("it has 6 cases, not 5"));
    EXPECT_THAT(merge({"a", "typo"}).err, HasSubstr("cannot read"));

    RunRecord elsewhere = read_results(at("a")).run.value();
    std::ranges::find(elsewhere.environment, "device", &NamedTexts::value_type::first)->second =
        "another one";
    replace_file(journal_path(at("b")), encode_record(elsewhere));
    EXPECT_THAT(merge({"a", "b"}).err, HasSubstr("its device is 'another "));
}

TEST_F(Shards, AMergeAnswersForGatesAndOnlyForTheKernelsAskedFor) {
    files.write("sweep.toml", five_cases + "tolerance = { rel_l2_err = 0 }\n" + divide_reference);
    for (const char* kernel : {"divide", "other"}) {
        const int status = std::string(kernel) == "other" ? 1 : 0;
        EXPECT_EQ(run("a", {"--shard", "0/2", "--kernel", kernel}).status, status);
        EXPECT_EQ(run("b", {"--shard", "1/2", "--kernel", kernel}).status, status);
        const Finished merged = merge({"a", "b"});
        EXPECT_EQ(merged.status, status);
        EXPECT_THAT(merged.out, ::testing::Not(HasSubstr("missing")));
    }
}

TEST_F(Shards, BadNumbersAreRefusedAndASpareShardHasNoWork) {
    for (const char* shard : {"2/2", "1", "-1/2", "0/0", "a/b", "0/2/3"})
        EXPECT_EQ(run("a", {"--shard", shard}).status, 2) << shard;
    EXPECT_EQ(run("a", {"--devices", "0,0"}).status, 2);
    EXPECT_FALSE(std::filesystem::exists(at("a")));
    EXPECT_EQ(run("a", {"--shard", "7/8"}).status, 0);
}

TEST_F(Shards, SeveralDevicesGiveTheRowsOfOne) {
    run("one");
    EXPECT_EQ(run("three", {"--devices", "0,1,2"}).status, 0);
    EXPECT_EQ(all_tables(at("three")), all_tables(at("one")));
}

TEST_F(Shards, ThatReadDifferentHeadersThroughAMacroAreRefused) {
    files.write("k.cu", "#define NAME \"far.h\"\n#include NAME\n");
    files.write("far.h", divide_source);
    run("a", {"--shard", "0/2"});
    files.write("far.h", "__global__ void divide(const float* x, float* y) { y[threadIdx.x] = 1; }");
    run("b", {"--shard", "1/2"});
    EXPECT_THAT(merge({"a", "b"}).err, HasSubstr("the inputs differ in the header"));
    run("a", {"--shard", "0/2"});
    EXPECT_EQ(merge({"a", "b"}).status, 0);
}

}  // namespace
}  // namespace flagsweep::test

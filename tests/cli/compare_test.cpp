#include "base/files.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

class Compare : public ::testing::Test {
protected:
    Finished compare(const std::string& before, const std::string& after,
                     std::vector<std::string> options = {}) const {
        options.insert(options.begin(), {"compare", before, after, "--out", table});
        return flagsweep(options);
    }

    std::string saved(const char* name, const std::string& rows) const {
        return files.write(
            name, "case,output,variant,status,result_id,rel_l2_err,time_us,time_noise,samples\n" + rows);
    }

    ScratchFolder files;
    const std::string table = files.path() / "changes.csv";
    const std::string sample = project_path("results/sample");
    const std::string old_table = saved("old.csv", "k,y,default,ok,r1,1.00e-7,100.0,0.001,50\n");
};

TEST_F(Compare, ARunEqualsItsOwnTable) {
    const Finished finished =
        compare(sample, sample + "/results.csv", {"--max-slowdown", "1", "--max-error-ratio", "1"});
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.out, HasSubstr("164 rows in both runs: no regression, no change"));
    EXPECT_TRUE(read_csv(table).empty());
}

TEST_F(Compare, GatesDecideTheExitStatus) {
    const std::string worse = saved("new.csv", "k,y,default,ok,r2,3.00e-7,120.0,0.001,50\n");
    const Finished ungated = compare(old_table, worse);
    EXPECT_EQ(ungated.status, 0);
    EXPECT_THAT(
        ungated.out,
        HasSubstr(
            "k: y  default  rel_l2_err 1e-07 -> 3e-07, 1.20 times as slow (100.0 -> 120.0 us), other bits"));
    EXPECT_THAT(ungated.out, HasSubstr("--max-slowdown, which is not set"));
    EXPECT_EQ(compare(old_table, worse, {"--max-slowdown", "25%", "--max-error-ratio", "4"}).status, 0);
    EXPECT_EQ(compare(old_table, worse, {"--max-error-ratio", "2"}).status, 1);
    EXPECT_EQ(compare(worse, old_table, {"--max-slowdown", "1", "--max-error-ratio", "1"}).status, 0);
    EXPECT_EQ(compare(old_table, worse, {"--max-slowdown", "1.1"}).status, 1);
    const Record change = only(read_csv(table), {{"regression", "true"}});
    EXPECT_EQ(change.at("change"), "slower error bits");
    EXPECT_DOUBLE_EQ(number(change, "slowdown"), 1.2);
    compare(old_table, worse, {"--decimal-comma"});
    EXPECT_THAT(read_file(table), HasSubstr(";100;120;1,2;"));
}

TEST_F(Compare, AnUnfinishedRunHasMissingRows) {
    std::string journal = read_file(sample + "/journal.jsonl");
    journal.erase(journal.rfind('\n', journal.size() - 2) + 1);
    files.write("journal.jsonl", journal);
    const Finished finished = flagsweep({"compare", sample, files.path()});
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, HasSubstr("is unfinished: 1 variant not measured yet"));
    EXPECT_EQ(only(read_csv(files.path() / "compare.csv"), {}).at("change"), "missing");
    EXPECT_EQ(compare(files.path(), sample).status, 0);
}

TEST_F(Compare, NamesWhatAnEditChanged) {
    const auto run_with = [&](const char* factor) {
        files.write(
            "k.cu",
            std::string("__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] * ") +
                factor + "; }");
        return SweepRun(files.write("k.toml", R"toml(
            variants = [""]
            [[kernel]]
            name = "k"
            source = "k.cu"
            grid = 1
            block = 32
            args = [{ name = "x", type = "f32", shape = 32, init = "uniform(1, 2)" }, { name = "y", type = "f32", shape = 32, role = "out" }]
            reference = { output = "y", expr = "2 * x" }
            tolerance = { max_ulp = 1 })toml"),
                        "emulator");
    };
    const SweepRun exact = run_with("2.0f");
    const SweepRun wrong = run_with("2.5f");
    const Finished finished = compare(exact.folder(), wrong.folder(), {"--max-slowdown", "5%"});
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, HasSubstr("ok -> out_of_tolerance, rel_l2_err 0 -> 0.25, other bits"));
    EXPECT_THAT(finished.out, HasSubstr("no row was timed in both runs"));
    EXPECT_EQ(only(read_csv(table), {}).at("code_changed"), "true");
}

TEST_F(Compare, ALostTimeMissesItsGate) {
    const std::string untimed =
        files.write("untimed.csv", "case,output,variant,status,time_us\nk,y,default,ok,\n");
    const std::string timed =
        files.write("timed.csv", "case,output,variant,status,time_us\nk,y,default,ok,5.25\n");
    EXPECT_EQ(compare(timed, untimed).status, 0);
    EXPECT_EQ(compare(timed, untimed, {"--max-slowdown", "2"}).status, 1);
    EXPECT_THAT(only(read_csv(table), {}).at("note"), HasSubstr("its time is no longer measured"));
}

TEST_F(Compare, RefusesWhatCouldOnlyPass) {
    const std::string untimed = files.write("untimed.csv", "case,output,variant,status\nk,y,default,ok\n");
    const std::vector<std::pair<Finished, std::string>> refusals{
        {compare(old_table, untimed, {"--max-slowdown", "2"}), "--max-slowdown needs the column 'time_us'"},
        {compare(old_table, old_table, {"--max-slowdown", "0.05"}),
         "such as 1.05, or an increase, such as 5%"},
        {compare(old_table, old_table, {"--max-error-ratio", "nan"}), "got 'nan'"},
        {compare(saved("empty.csv", ""), old_table), "no rows to compare with"},
        {compare(old_table, files.path() / "absent"), "cannot read"},
        {flagsweep({"compare", old_table, untimed, "--out", old_table}), "would overwrite"},
    };
    for (const auto& [finished, complaint] : refusals) {
        EXPECT_EQ(finished.status, 2) << complaint;
        EXPECT_THAT(finished.err, HasSubstr(complaint));
    }
}

}  // namespace
}  // namespace flagsweep::test

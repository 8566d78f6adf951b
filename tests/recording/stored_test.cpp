#include "base/files.hpp"
#include "support/product.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// tests/cases/record is a window that an H100 recorded in format 1, and stays as it is.
class StoredRecording : public ::testing::Test {
protected:
    StoredRecording() {
        copy(project_path("tests/cases/record"), folder.path(), std::filesystem::copy_options::recursive);
    }

    void edit(const std::string& from, const std::string& to) const {
        const std::string text = read_file(config);
        ASSERT_THAT(text, HasSubstr(from));
        replace_file(config, replace_all(text, from, to));
    }

    std::string refusal() const {
        const Finished done =
            flagsweep({"run", config, "--backend", "emulator", "--out", folder.path() / "out"});
        EXPECT_EQ(done.status, 2);
        return done.err;
    }

    ScratchFolder folder;
    const std::filesystem::path config = folder.path() / "sweep.toml";
};

TEST_F(StoredRecording, ReplaysOnTheEmulatorWithTheGpusBits) {
    edit(R"(, "-fmad=false", "-ftz=true", "-prec-div=false", "-prec-sqrt=false")", "");
    const SweepRun run(config, "emulator");
    EXPECT_EQ(run.finished.status, 0) << run.finished.out;
    const std::vector<Record> recorded = select(run.rows, {{"variant", "recorded"}, {"kind", "library"}});
    EXPECT_EQ(recorded.size(), 9);
    for (const Record& row : recorded) EXPECT_EQ(row.at("diff_count"), "0") << row.at("output");
    // As on the H100. The pitch and the plate's edge make up most of the 2,304 elements, and dilute nothing.
    const Record fast = run.row({{"variant", "use_fast_math"}, {"output", "from.cells"}});
    EXPECT_EQ(fast.at("diff_count"), "225");
    EXPECT_NEAR(number(fast, "diff_rel_l2_err"), 3.89e-7, 1e-9);
}

TEST_F(StoredRecording, ChangedDataIsRefused) {
    const std::filesystem::path file = folder.path() / "data" / "db5f141d605d9dd64.bin";
    std::string bytes = read_file(file);
    bytes[100] ^= 1;
    replace_file(file, bytes);
    EXPECT_THAT(refusal(), AllOf(HasSubstr("sweep.toml:16:"), HasSubstr("is not as it was recorded")));
}

TEST_F(StoredRecording, ALaterFormatIsRefused) {
    edit("format = 1", "format = 999");
    EXPECT_THAT(refusal(), AllOf(HasSubstr("sweep.toml:6:"), HasSubstr("is newer than this flagsweep")));
}

}  // namespace
}  // namespace flagsweep::test

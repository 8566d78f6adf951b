#include "results/report/files.hpp"

#include <future>

#include "results/report/folder_lock.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

class ReportFiles : public ::testing::Test {
protected:
    void write(ReportStage stage) const { write_reports(results, folder.path(), {}, stage); }
    bool has(const char* name) const { return std::filesystem::exists(folder.path() / name); }

    const Results results = read_results(project_path("results/sample"));
    ScratchFolder folder;
};

TEST_F(ReportFiles, ARefreshLeavesNoStaleWorkbook) {
    write(ReportStage::complete);
    EXPECT_TRUE(has("report.xlsx"));
    write(ReportStage::refresh);
    EXPECT_FALSE(has("report.xlsx"));
    EXPECT_TRUE(has("results.csv"));
    for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
        EXPECT_FALSE(entry.path().filename().string().starts_with('.')) << entry.path();
}

TEST_F(ReportFiles, WritersTakeTurns) {
    std::future<void> last_write;
    {
        const FolderLock other_writer(folder.path(), FolderLock::IfTaken::wait);
        write(ReportStage::refresh);
        last_write = std::async(std::launch::async, [&] { write(ReportStage::complete); });
        EXPECT_EQ(last_write.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
        EXPECT_FALSE(has("results.csv"));
    }
    last_write.get();
    EXPECT_TRUE(has("results.csv"));
}

}  // namespace
}  // namespace flagsweep::test

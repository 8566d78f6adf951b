#include "base/files.hpp"
#include "fuzz/targets/targets.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

TEST(Fuzz, EveryKeptInputIsAcceptedOrRefusedAsPromised) {
    for (const auto& [name, target] : fuzz::targets()) {
        int inputs = 0;
        for (const auto& file :
             std::filesystem::directory_iterator(project_path("tests/fuzz/inputs") / name)) {
            EXPECT_NO_THROW(target(read_file(file.path()))) << file.path();
            ++inputs;
        }
        EXPECT_GT(inputs, 0) << name;
    }
}

/// Reading past the end is a parser's commonest fault.
TEST(Fuzz, EverySeedMayBeCutAnywhere) {
    for (const auto& [name, target] : fuzz::targets()) {
        const std::string seed = read_file(project_path("tests/fuzz/inputs") / name / "seed");
        for (std::size_t length = 0; length < seed.size(); ++length)
            ASSERT_NO_THROW(target(seed.substr(0, length))) << name << ", cut at " << length;
    }
}

}  // namespace
}  // namespace flagsweep::test

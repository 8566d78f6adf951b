#include "fuzz/targets/targets.hpp"
#include "model/files.hpp"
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

}  // namespace
}  // namespace flagsweep::test

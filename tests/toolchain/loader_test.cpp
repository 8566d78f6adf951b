#include "support/support.hpp"
#include "toolchain/nvrtc/loader/search.hpp"

namespace flagsweep::test {
namespace {

class NvrtcSearch : public testing::Test {
protected:
    void name(const std::string& variable, const std::string& folder) {
        clues.environment[variable] = "/nowhere::" + (root.path() / folder).string();
    }
    std::string found() const {
        const std::filesystem::path file = find_nvrtc(clues);
        return file.empty() ? "nothing" : relative(file, root.path()).string();
    }

    ScratchFolder root;
    NvrtcClues clues{.build_folder = root.path() / "built", .root = root.path()};
};

TEST_F(NvrtcSearch, EachPlaceBeatsThoseBeforeIt) {
    name("HOME", "home");
    name("PATH", "tools/bin");
    name("VIRTUAL_ENV", "venv");
    name("CONDA_PREFIX", "conda");
    name("LD_LIBRARY_PATH", "libraries");
    name("CUDA_HOME", "module");
    name("CUDA_PATH", "target");
    root.write("tools/bin/python3", "");
    create_symlink(root.write("hpc/bin/nvcc", ""), root.path() / "tools/bin/nvcc");
    EXPECT_EQ(found(), "nothing");
    for (const char* file :
         {"home/.local/lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
          "usr/local/lib/python3.12/dist-packages/nvidia/cu13/lib/libnvrtc.so.13",
          "opt/cuda/lib64/libnvrtc.so.13", "usr/local/cuda-12.9/lib64/libnvrtc.so.12",
          "usr/local/cuda-13.0/lib64/libnvrtc.so.13",
          "tools/lib/python3.9/site-packages/nvidia/cu13/lib/libnvrtc.so.13", "hpc/lib64/libnvrtc.so.13",
          "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
          "conda/lib/libnvrtc.so.12", "usr/local/cuda/lib64/libnvrtc.so.13", "built/libnvrtc.so.13",
          "libraries/libnvrtc.so.12", "libraries/libnvrtc.so.13", "module/lib64/libnvrtc.so.12",
          "target/nvidia/cu13/lib/libnvrtc.so.13"}) {
        root.write(file, "");
        EXPECT_EQ(found(), file);
    }
}

TEST_F(NvrtcSearch, PassesOverOtherReleasesAndBrokenLinks) {
    name("CUDA_PATH", "old");
    root.write("old/lib64/libnvrtc.so.11.2", "");
    create_symlink(root.path() / "gone", root.path() / "old/lib64/libnvrtc.so.13");
    EXPECT_EQ(found(), "nothing");
}

}  // namespace
}  // namespace flagsweep::test

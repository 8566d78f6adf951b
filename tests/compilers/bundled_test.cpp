#include "base/files.hpp"
#include "cases/toml/plan/plan.hpp"
#include "projects.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/nvcc/ptx_text.hpp"

namespace flagsweep::test {
namespace {

std::vector<std::filesystem::path> bundled_configs() {
    std::vector<std::filesystem::path> configs;
    for (const auto& item : std::filesystem::directory_iterator(project_path("configs")))
        if (item.path().extension() == ".toml") configs.push_back(item.path());
    return configs;
}

/// This takes one run of nvcc for each file. Comparing the bits takes one for each case and variant.
TEST(SlowBundledKernels, BothCompilersMakeTheSameArithmetic) {
    std::map<Digest, CompileRequest> requests;
    for (const auto& config : bundled_configs()) {
        for (const Case& planned : make_plan(load_config(config)).cases) {
            for (const ModuleSpec& module : planned.modules) {
                const auto& options = planned.baseline().options;
                const SourceSnapshot& source = planned.kernel->files[module.file];
                CompileRequest& request =
                    requests.try_emplace(source.digest, CompileRequest{source, module.defines, options})
                        .first->second;
                if (request.options != options || request.defines != module.defines) continue;
                for (const std::string& entry : module.entries)
                    if (std::ranges::count(request.entries, entry) == 0) request.entries.push_back(entry);
            }
        }
    }
    EXPECT_GE(requests.size(), 18);
    for (auto& [key, request] : requests) {
        request.ptx_only = true;
        const Module imitated = compile(request);
        choose_nvcc(request.source);
        const Module real = compile(request);
        for (const std::string& entry : request.entries)
            EXPECT_TRUE(have_same_arithmetic(real.ptx, real.lowered_names.at(entry), imitated.ptx,
                                             imitated.lowered_names.at(entry)))
                << entry;
    }
}

class BundledBits : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(Slow, BundledBits, ::testing::Values(std::string("emulator")));
INSTANTIATE_TEST_SUITE_P(Gpu, BundledBits, ::testing::Values(std::string("gpu")));

TEST_P(BundledBits, AreTheSameWithBothCompilers) {
    for (auto config : bundled_configs()) {
        // All 32 variants of its 16 cases would keep nvcc busy for ten minutes.
        if (config.stem() == "blas")
            config = files.write("blas.toml", "variants = ['', '-fmad=false']\n" +
                                                  replace_all(read_file(config), "../kernels_src",
                                                              project_path("kernels_src").string()));
        std::vector<std::string> options;
        if (is_one_of(config.stem().string(), "blas tuned matmul million_dot")) options = {"--set", "n=128"};
        const SweepRun imitated(config, GetParam(), options);
        options.insert(options.end(), {"--compiler", "nvcc"});
        const SweepRun real(config, GetParam(), options);
        ASSERT_FALSE(real.rows.empty()) << real.finished.err;
        ASSERT_EQ(real.rows.size(), imitated.rows.size()) << config;
        for (std::size_t i = 0; i < real.rows.size(); ++i) {
            const Record& row = real.rows[i];
            SCOPED_TRACE(row.at("case") + ", " + row.at("variant") + ": " + row.at("message"));
            EXPECT_NE(row.at("result_id"), "");
            if (row.at("kernel") == "atomic") continue;  // its sums come in any order
            EXPECT_EQ(row.at("result_id"), imitated.rows[i].at("result_id"));
            EXPECT_EQ(row.at("rel_l2_err"), imitated.rows[i].at("rel_l2_err"));
        }
    }
}

}  // namespace
}  // namespace flagsweep::test

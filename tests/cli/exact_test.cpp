#include <bit>
#include <cmath>
#include <cstdio>

#include "base/files.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

template <typename Real, typename Bits>
void unify_nans(std::string& bytes, Bits quiet_nan) {
    for (auto* word = reinterpret_cast<Bits*>(bytes.data()); word < reinterpret_cast<Bits*>(&bytes.back());
         ++word) {
        if (std::isnan(std::bit_cast<Real>(*word))) *word = quiet_nan;
    }
}

/// As tests/cases/README.md defines it.
std::string recorded_hash(const std::filesystem::path& npy) {
    const std::string file = read_file(npy);
    const std::size_t header_end = file.find('\n', 10);
    std::string bytes = file.substr(header_end + 1);
    if (file.substr(0, header_end).find("<f8") != std::string::npos)
        unify_nans<double>(bytes, std::uint64_t{0x7ff8} << 48);
    else
        unify_nans<float>(bytes, std::uint32_t{0x7fc00000});
    const ScratchFolder folder;
    FILE* sum = popen(("sha256sum " + folder.write("bytes", bytes).string()).c_str(), "r");
    std::string hash(16, '\0');
    hash.resize(std::fread(hash.data(), 1, hash.size(), sum));
    pclose(sum);
    return hash;
}

/// Whether two recorded variants that differ in `flag` alone have different hashes.
bool hopper_blames(const std::vector<Record>& hopper, const std::string& output, const std::string& flag) {
    const auto recorded = select(hopper, {{"output", output}});
    if (flag == "use_fast_math") {
        const auto hash = [&](const char* precise, const char* fast) {
            return only(recorded, {{"fmad", "true"},
                                   {"prec_div", precise},
                                   {"prec_sqrt", precise},
                                   {"ftz", fast},
                                   {"fast_intrinsics", fast}})
                .at("sha256");
        };
        return hash("true", "false") != hash("false", "true");
    }
    std::map<Record, std::string> hash_by_other_flags;
    for (Record record : recorded) {
        const std::string hash = record.at("sha256");
        for (const std::string& column : {flag, std::string("sha256"), std::string("first")})
            record.erase(column);
        if (hash_by_other_flags.try_emplace(record, hash).first->second != hash) return true;
    }
    return false;
}

class ExactCases : public OnBackend {
protected:
    static std::size_t compare_with_hopper(const SweepRun& run, const std::vector<Record>& hopper) {
        EXPECT_EQ(run.finished.status, 0) << run.finished.out << run.finished.err;
        std::map<std::string, std::string> hashes;
        const auto rows = select(run.rows, {{"kind", "variant"}});
        for (const Record& row : rows) {
            Record key;
            for (const char* column :
                 {"kernel", "output", "fmad", "prec_div", "prec_sqrt", "ftz", "fast_intrinsics"})
                key[column] = row.at(column);
            std::string& hash = hashes[row.at("result_id")];
            if (hash.empty()) hash = recorded_hash(run.folder() / "outputs" / (row.at("result_id") + ".npy"));
            EXPECT_EQ(hash, only(hopper, key).at("sha256"))
                << row.at("kernel") << ' ' << row.at("output") << ' ' << row.at("variant");
            EXPECT_EQ(row.at("deterministic"), "true");
        }
        const auto attributions = run.table("attribution.csv");
        EXPECT_EQ(attributions.size(), rows.size() / 32 * 6);
        for (const Record& item : attributions)
            EXPECT_EQ(item.at("verdict") == "changes_result",
                      hopper_blames(hopper, item.at("output"), item.at("flag")))
                << ::testing::PrintToString(item);
        // One kernel does overflow an f16 on the way to an f32.
        EXPECT_EQ(run.table("diagnoses.csv"),
                  select(run.table("diagnoses.csv"), {{"output", "half_fma"}, {"cause", "nonfinite"}}));
        return rows.size();
    }

    static void compare_folder(const std::string& name, std::size_t rows) {
        const auto folder = project_path("tests/cases/" + name);
        const auto hopper = read_csv(folder / "hopper.csv");
        // Twice where there is a driver: NVRTC's own cache, active only there, would spoil the second pass.
        for (int pass = 0; pass < (GetParam() == "gpu" ? 2 : 1); ++pass) {
            std::size_t compared = 0;
            for (const auto& entry : std::filesystem::directory_iterator(folder)) {
                if (entry.path().extension() != ".toml") continue;
                const SweepRun run(entry.path(), GetParam(), {"--save-outputs"});
                if (const auto& first = run.rows.front();
                    !first.at("compile_with").starts_with("nvcc -arch=sm_90"))
                    GTEST_SKIP() << "the answers are Hopper's, and this is " << first.at("device");
                compared += compare_with_hopper(run, select(hopper, {{"kernel", entry.path().stem()}}));
            }
            EXPECT_EQ(compared, rows);
        }
    }
};

TEST_P(ExactCases, GiveTheBitsAndTheFlagsRecordedOnHopper) { compare_folder("exact", 1088); }

TEST_P(ExactCases, GiveTheBitsOfHoppersTensorCores) { compare_folder("tensor", 128); }

ON_BOTH_BACKENDS(ExactCases);

}  // namespace
}  // namespace flagsweep::test

#pragma once

#include "support/environment.hpp"
#include "support/product.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {

using ::testing::HasSubstr;

/// One thread of kernel `k` in k.cu writes `y`, which must be `value`. `keys` are the kernel's further keys.
inline std::string config_expecting(const std::string& value, const std::string& keys,
                                    const std::string& variants = R"([""])") {
    return "variants = " + variants + R"(
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = 1
args = [{ name = "y", type = "f32", shape = 1, role = "out" }]
tolerance = { max_ulp = 0 }
reference = { output = "y", expr = ")" +
           value + "\" }\n" + keys + "\n";
}

inline void expect_all_ok(const SweepRun& run) {
    EXPECT_EQ(run.finished.status, 0) << run.finished.out << run.finished.err;
    EXPECT_FALSE(run.rows.empty());
    for (const Record& row : run.rows)
        EXPECT_EQ(row.at("status"), "ok") << row.at("variant") << ": " << row.at("message");
}

inline std::string result_of(const SweepRun& run, const std::string& variant) {
    return run.row({{"variant", variant}}).at("result_id");
}

}  // namespace flagsweep::test

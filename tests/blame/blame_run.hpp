#pragma once

#include "support/product.hpp"

namespace flagsweep::test {

struct BlameRun {
    Finished finished;
    std::vector<Record> rows;  // of blame.csv

    /// "k.cu:3 prec_div" for each row.
    std::vector<std::string> culprits() const {
        std::vector<std::string> names;
        names.reserve(rows.size());
        for (const Record& row : rows)
            names.push_back(std::filesystem::path(row.at("file")).filename().string() + ":" + row.at("line") +
                            " " + row.at("flag"));
        return names;
    }
};

class BlameTest : public OnBackend {
protected:
    BlameRun blame_config(const std::filesystem::path& config, std::vector<std::string> options) const {
        const auto table = files.path() / "out/blame.csv";
        options.insert(options.begin(),
                       {"blame", config, "--backend", GetParam(), "--out", table.parent_path()});
        BlameRun run{flagsweep(options)};
        if (std::filesystem::exists(table)) run.rows = read_csv(table);
        return run;
    }

    /// A kernel that has `a`, `b`, the outputs `y` and `z`, and `i`. The first line of `body` is line 2.
    static std::string kernel(const std::string& body) {
        return R"(extern "C" __global__ void k(const float* as, const float* bs, float* y, float* z) { )"
               "int i = threadIdx.x; float a = as[i], b = bs[i]; z[i] = 0;\n" +
               body + "\n}\n";
    }

    static std::string config(const std::string& baseline, const std::string& a,
                              const std::string& rest = "") {
        return "variants = [\"" + baseline + R"("]
[[kernel]]
name = "k"
source = "k.cu"
grid = 1
block = 256
args = [
  { name = "a", type = "f32", shape = 256, init = ")" +
               a + R"x(" },
  { name = "b", type = "f32", shape = 256, init = "uniform(1, 2)" },
  { name = "y", type = "f32", shape = 256, role = "out" },
  { name = "z", type = "f32", shape = 256, role = "out" },
]
)x" + rest;
    }

    BlameRun blame(const std::string& source, const std::string& config, const std::string& variant) const {
        files.write("k.cu", source);
        std::filesystem::remove(files.path() / "out/blame.csv");
        return blame_config(files.write("k.toml", config), {"--variant", variant});
    }
};

}  // namespace flagsweep::test

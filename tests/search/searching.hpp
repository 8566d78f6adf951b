#pragma once

#include <fmt/core.h>

#include "base/files.hpp"
#include "data/data_file.hpp"
#include "support/product.hpp"

namespace flagsweep::test {

using Words = std::vector<std::string>;

/// `flagsweep search` into a scratch folder.
class SearchRun {
public:
    SearchRun(const std::filesystem::path& config, std::string backend, const Words& options)
        : backend_(std::move(backend)) {
        Words words{"search", config, "--backend", backend_, "--out", folder()};
        words.insert(words.end(), options.begin(), options.end());
        finished = flagsweep(words);
        if (std::filesystem::exists(folder() / "search.csv")) lines = read_csv(folder() / "search.csv");
    }

    const std::filesystem::path& folder() const { return folder_.path(); }
    Record line(const Record& wanted = {}) const { return only(lines, wanted); }
    SweepRun run_worst() const { return {folder() / "worst.toml", backend_}; }

    std::vector<double> input(const std::string& name, ElementType type = ElementType::f32) const {
        const Array array =
            read_data_file({folder() / ("worst-" + name + ".npy"), {}, type}, Sharing::this_process);
        std::vector<double> values(array.size());
        array.widen(0, values);
        return values;
    }

    Finished finished;
    std::vector<Record> lines;

private:
    ScratchFolder folder_;
    std::string backend_;
};

/// A config for the kernel `k` of k.cu, in one block of 64 threads. `I` is the thread's index.
inline std::filesystem::path write_kernel(const ScratchFolder& files, const std::string& source,
                                          const std::string& variant, const std::string& rest) {
    files.write("k.cu", "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n" + source);
    return files.write(
        "k.toml",
        fmt::format(
            "variants = ['', '{}']\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 64\n{}",
            variant, rest));
}

}  // namespace flagsweep::test

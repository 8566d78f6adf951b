#pragma once

#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// The output of `nvcc -E`, in which the lines of the user's files are known.
class Preprocessed {
public:
    /// The user's files are those that the snapshot holds.
    Preprocessed(std::string_view text, const SourceFiles& snapshot);

    /// Every file that was included, as the preprocessor spells it.
    const NameSet& files_read() const { return files_read_; }

    /// The snapshot's paths of the user's files that were read, the main file first.
    const std::vector<std::string>& user_files() const { return user_files_; }

    /// The user's code, with `__global__` and its like as they were written.
    Unit unit() const;

    /// The whole text, with the math calls made fast or marked as the request asks.
    std::string text(const CompileRequest& request) const;

private:
    struct Line {
        std::string text;
        std::optional<std::size_t> user_file;  // none for a directive too
        int number = 0;
        bool enters_user_file = false;
    };

    std::optional<std::size_t> enter(const std::string& path, const SourceFiles& snapshot);

    /// A token's column is the index of its line here.
    Tokens user_tokens() const;

    std::vector<Line> lines_;
    NameSet files_read_;
    std::vector<std::string> user_files_;
};

/// The path under which the snapshot holds this file, or nothing.
std::optional<std::string> path_in_snapshot(const std::string& path, const SourceFiles& snapshot);

}  // namespace flagsweep

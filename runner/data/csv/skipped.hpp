#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

/// The rows of one kind that a reading left out.
class SkippedRows {
public:
    /// `text` is what the row starts with.
    void add(std::size_t line, std::string_view text = "");
    std::size_t count() const { return count_; }

    /// "the heading in rows 1 ('Run 3'), 2 ('x')", where `what` is "the heading in"; empty if there are none.
    std::string describe(std::string_view what) const;

private:
    std::vector<std::string> first_;
    std::size_t count_ = 0;
};

}  // namespace flagsweep

#include "data/csv/skipped.hpp"

#include <fmt/format.h>

#include "data/csv/cell.hpp"

namespace flagsweep {

void SkippedRows::add(std::size_t line, std::string_view text) {
    constexpr std::size_t most_named = 5;
    if (++count_ <= most_named)
        first_.push_back(std::to_string(line) + (text.empty() ? "" : " (" + quoted_cell(text) + ")"));
}

std::string SkippedRows::describe(std::string_view what) const {
    if (count_ == 0) return "";
    return fmt::format("{} row{} {}{}", what, count_ == 1 ? "" : "s", fmt::join(first_, ", "),
                       count_ > first_.size() ? fmt::format(" and {} more", count_ - first_.size()) : "");
}

}  // namespace flagsweep

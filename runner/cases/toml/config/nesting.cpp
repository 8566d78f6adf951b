#include "cases/toml/config/nesting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/errors.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t deepest_nesting = 256;

/// The index of the last character of the string that opens at `open`.
std::size_t end_of_string(std::string_view text, std::size_t open) {
    const char quote = text[open];
    const std::string triple(3, quote);
    const bool is_multiline = text.substr(open).starts_with(triple);
    for (std::size_t at = open + (is_multiline ? 3 : 1); at < text.size(); ++at) {
        if (quote == '"' && text[at] == '\\')
            ++at;
        else if (!is_multiline && (text[at] == quote || text[at] == '\n'))
            return at;
        else if (is_multiline && text.substr(at).starts_with(triple))
            return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
    return text.size();
}

/// Follows the depth of the value being read. It is exact up to the first mistake, where the parser stops.
class NestingTracker {
public:
    std::size_t depth() const { return depth_; }

    /// `letter` is in no string or comment.
    void read(char letter) {
        if (letter == '.') {
            ++dots_;
        } else if (letter == '=') {
            depth_ += std::exchange(dots_, 0) + 1;
            in_value_ = true;
        } else if (in_value_ && (letter == '[' || letter == '{')) {
            open_.push_back(letter == '[' ? ++depth_ : depth_);
        } else if (!open_.empty() && (letter == ']' || letter == '}')) {
            open_.pop_back();
        } else if (!open_.empty() && letter == ',') {
            start_item(open_.back());
        } else if (!in_value_ && letter == ']') {
            depth_ = heading_depth_ = dots_ + 1;
        } else if (open_.empty() && letter == '\n') {
            start_item(heading_depth_);
            in_value_ = false;
        }
    }

private:
    void start_item(std::size_t depth) {
        depth_ = depth;
        dots_ = 0;
    }

    std::vector<std::size_t> open_;  // the depth inside each open list or inline table
    std::size_t heading_depth_ = 0;
    std::size_t depth_ = 0;
    std::size_t dots_ = 0;
    bool in_value_ = false;
};

}  // namespace

void refuse_deep_nesting(std::string_view text, const std::string& file) {
    NestingTracker tracker;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"' || text[at] == '\'')
            at = end_of_string(text, at);
        else if (text[at] == '#')
            at = std::min(text.find('\n', at), text.size()) - 1;
        else
            tracker.read(text[at]);
        if (tracker.depth() <= deepest_nesting) continue;
        const auto line = static_cast<int>(std::count(text.begin(), text.begin() + at, '\n')) + 1;
        throw InputError({file, line}, fmt::format("keys, tables and lists may be nested at most {} deep",
                                                   deepest_nesting));
    }
}

}  // namespace flagsweep

#include "base/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace flagsweep {
namespace {

/// Edits between two words, ignoring case; exchanging neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
    std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const std::size_t replace = cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1);
            cost[i][j] = std::min({replace, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.size()][b.size()];
}

}  // namespace

std::string to_string(const SourcePosition& position) {
    std::string text = position.file;
    if (position.line > 0) text += fmt::format(":{}", position.line);
    if (position.line > 0 && position.column > 0) text += fmt::format(":{}", position.column);
    return text;
}

InputError::InputError(SourcePosition position, const std::string& cause)
    : std::runtime_error(
          fmt::format("{}{}error: {}", to_string(position), position.file.empty() ? "" : ": ", cause)),
      position_(std::move(position)),
      cause_(cause) {}

std::string spelling_hint(std::string_view word, const std::vector<std::string>& candidates) {
    constexpr std::size_t longest_word = 200;
    if (word.size() > longest_word) return "";
    std::size_t to_beat = (word.size() + 1) / 3 + 1;
    const std::string* nearest = nullptr;
    for (const auto& candidate : candidates) {
        const std::size_t distance = edit_distance(word, candidate);
        if (distance < to_beat) {
            to_beat = distance;
            nearest = &candidate;
        }
    }
    return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace flagsweep

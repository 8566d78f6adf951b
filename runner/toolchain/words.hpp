#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

using NameSet = std::set<std::string, std::less<>>;

/// The non-empty parts between any of the `separators`.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Whether `word` is in `list`, whose words are separated by single spaces.
bool is_one_of(std::string_view word, std::string_view list);

/// Whether `word` starts with one of the words in `list`.
bool starts_with_one_of(std::string_view word, std::string_view list);

/// Whether `word` has no lower-case letter.
bool looks_like_macro(std::string_view word);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

}  // namespace flagsweep
